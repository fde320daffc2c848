"""`lipwright serve`."""

import click

from lipwright.cli.face_options import face_options
from lipwright.motion.style import Style
from lipwright.rigs import load_rig
from lipwright.serve import loopback
from lipwright.serve.server import PORT, Server


@click.command("serve")
@click.option("--rig", metavar="RIG", default="arkit", show_default=True, help="For clients that name no other.")
@click.option("--host", default=loopback.HOST, show_default=True, help="Anyone who can reach it can use the server.")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="0 takes any."
)
@click.option("--allow-origin", metavar="ORIGIN", multiple=True, help="Let in a page, as in http://localhost:5173.")
@click.option("--idle-exit", metavar="SECONDS", type=click.FloatRange(1), help="Stop after this long with no client.")
@face_options
def command(
    rig: str, host: str, port: int, allow_origin: tuple[str, ...], idle_exit: float | None, style: Style
) -> None:
    """Serve live lip sync to an engine.

    Clients stream sound to ws://HOST:PORT/stream and get frames back, or post a line to http://HOST:PORT/bake.
    """
    face = load_rig(rig)
    for note in face.notes:
        click.echo(note, err=True)
    Server(face, style, allow_origin).run(host, port, ready=_announce, idle_exit=idle_exit)


def _announce(address: str) -> None:
    click.echo(f"Serving ws://{address}/stream and http://{address}/bake", err=True)
