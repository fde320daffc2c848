"""`lipwright live`."""

import sys
from pathlib import Path
from typing import Any

import click

from lipwright.cli.face_options import face_options
from lipwright.cli.options import Flag, fps_option, rig_option
from lipwright.live import MICROPHONE_GATE, Live
from lipwright.live.core import LOOKAHEAD, LOOKAHEAD_RANGE
from lipwright.live.gate import GATE_RANGE
from lipwright.live.samples import ENCODINGS, Pcm
from lipwright.media.audio import MAX_CHANNELS, MAX_RATE, MIN_RATE
from lipwright.motion.style import Style
from lipwright.rigs import load_rig
from lipwright.serve import senders, sources
from lipwright.serve.relay import relay
from lipwright.serve.senders import Address

_HERE = "127.0.0.1"


def _address_option(flag: str, port: int, receiver: str) -> Flag:
    def parse(context: click.Context, parameter: click.Parameter, text: str | None) -> Address | None:
        if text is None:
            return None
        host, colon, number = text.rpartition(":")
        if not colon and not text.isdecimal():
            host, number = text, str(port)
        if not number.isdecimal() or not 0 < int(number) < 65536 or Path(text).is_file():
            raise click.BadParameter(f"{text!r} is not HOST, PORT or HOST:PORT. INPUT goes before this option.")
        return host.strip("[]") or _HERE, int(number)

    usual = f"{_HERE}:{port}"
    described = f"Send to {receiver}, at {usual} unless another address follows."
    return click.option(flag, metavar="[HOST:PORT]", is_flag=False, flag_value=usual, callback=parse, help=described)


def _list_devices(context: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        lines = [
            f"{n:3}  {name} ({system}){', the default' * usual}" for n, name, system, usual in sources.microphones()
        ]
        click.echo("\n".join(lines) or "There is no microphone.")
        context.exit()


@click.command("live")
@click.argument("source", metavar="[INPUT]", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--device", metavar="NAME", help="The microphone's number, or a part of its name.")
@click.option("--list-devices", is_flag=True, expose_value=False, callback=_list_devices, help="List the microphones.")
@click.option("--sample-rate", metavar="HZ", type=click.IntRange(MIN_RATE, MAX_RATE), help="Of the PCM on stdin.")
@click.option("--encoding", type=click.Choice(list(ENCODINGS)), default="s16le", show_default=True, help="Likewise.")
@click.option(
    "--channels", metavar="N", type=click.IntRange(1, MAX_CHANNELS), default=1, help="Likewise.  [default: 1]"
)
@_address_option("--vmc", senders.VMC_PORT, "a VMC receiver")
@_address_option("--live-link", senders.LIVE_LINK_PORT, "Unreal's Live Link")
@click.option("--subject", metavar="NAME", default="Lipwright", show_default=True, help="The Live Link subject.")
@rig_option("arkit, or vrm for --vmc")
@fps_option(60)
@click.option(
    "--lookahead",
    metavar="SECONDS",
    type=click.FloatRange(*LOOKAHEAD_RANGE),
    default=LOOKAHEAD,
    show_default=True,
    help="How long a frame waits for the sound after it. More is later, and more exact.",
)
@click.option(
    "--gate",
    metavar="DB",
    type=click.FloatRange(*GATE_RANGE),
    help=f"Sound under this level does not move the mouth.  [default: {MICROPHONE_GATE:g} for a microphone, else none]",
)
@face_options
def command(
    vmc: Address | None,
    live_link: Address | None,
    subject: str,
    rig: str | None,
    fps: float,
    lookahead: float,
    gate: float | None,
    style: Style,
    **sound: Any,
) -> None:
    """Follow a microphone, a file or a stream as it plays.

    INPUT is an audio file, which is followed in real time, or - for raw PCM on stdin. Without it, the microphone is
    used until Ctrl+C. Frames go to stdout as lines of JSON, unless --vmc or --live-link is given.
    """
    face = load_rig(rig or ("vrm" if vmc and not live_link else "arkit"))
    face = senders.with_head_turns(face) if live_link else face
    for note in face.notes:
        click.echo(note, err=True)
    with senders.opened(face, vmc_at=vmc, live_link_at=live_link, fps=fps, subject=subject) as send:
        source = _open(**sound, real_time=bool(vmc or live_link))
        gate = source.gate if gate is None else gate
        relay(source, Live(face, source.rate, fps, style=style, lookahead=lookahead, gate=gate), send)


def _open(
    source: Path | None, device: str | None, sample_rate: int | None, encoding: str, channels: int, *, real_time: bool
) -> sources.Source:
    if source is None:
        return sources.microphone(device)
    if str(source) != "-":
        return sources.file(source)
    if sample_rate is None:
        raise click.UsageError("Raw PCM does not say its rate. Give --sample-rate.")
    return sources.pipe(sys.stdin.fileno(), sample_rate, Pcm(encoding, channels), real_time=real_time)
