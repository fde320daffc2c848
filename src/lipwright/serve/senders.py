"""Where `lipwright live` sends frames: a line of JSON, or a UDP packet of VMC or Live Link Face, for each."""

import json
import socket
import struct
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from lipwright.formats.curves import unreal, vrm_expressions
from lipwright.live import Frame
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import HEAD_TURNS, Rig
from lipwright.rigs.expressions import life_drives
from lipwright.rigs.names import ARKIT
from lipwright.rigs.roles import Cast

Address = tuple[str, int]
Sender = Callable[[Frame], None]
Encoder = Callable[[Frame], bytes]

VMC_PORT, LIVE_LINK_PORT = 39539, 11111
_LIVE_LINK_VERSION = 6
# The packet has left before right for these, where the app's CSV has right first.
_SWAPPED = {"JawLeft": "JawRight", "JawRight": "JawLeft", "MouthLeft": "MouthRight", "MouthRight": "MouthLeft"}
_SLOTS = [unreal.COLUMNS.index(_SWAPPED.get(name, name)) for name in unreal.COLUMNS]


@contextmanager
def opened(
    rig: Rig, *, vmc_at: Address | None, live_link_at: Address | None, fps: float, subject: str
) -> Iterator[list[Sender]]:
    """A sender for each address that is given, or else one for stdout."""
    with ExitStack() as stack:
        senders = [stack.enter_context(udp(*vmc_at, vmc(rig)))] if vmc_at else []
        if live_link_at:
            senders.append(stack.enter_context(udp(*live_link_at, live_link(rig, fps=fps, subject=subject))))
        yield senders or [to_stdout]


def json_line(frame: Frame) -> bytes:
    fields = {"time": round(frame.time, 6), "viseme": frame.viseme, "weights": frame.weights}
    return json.dumps(fields, separators=(",", ":")).encode("ascii") + b"\n"


def to_stdout(frame: Frame) -> None:
    sys.stdout.buffer.write(json_line(frame))
    sys.stdout.buffer.flush()


def vmc(rig: Rig) -> Encoder:
    shapes = (control for control in rig.controls if control not in (*rig.bone_poses, *HEAD_TURNS))
    names = {control: _vmc_name(rig, control) for control in shapes}
    if rig.drawings or not names:
        raise LipwrightError(f"VMC carries an avatar's expressions, and {rig.name} has none. Use --rig vrm.")

    def encode(frame: Frame) -> bytes:
        bundle = OscBundleBuilder(IMMEDIATELY)
        for control, name in names.items():
            bundle.add_content(build_msg("/VMC/Ext/Blend/Val", [name, frame.weights[control]]))
        bundle.add_content(build_msg("/VMC/Ext/Blend/Apply", []))
        return bundle.build().dgram

    return encode


def _vmc_name(rig: Rig, control: str) -> str:
    """Receivers take the presets by their VRM 0 names, whichever version the avatar has."""
    preset = vrm_expressions.SPELLINGS.get(control.lower()) or vrm_expressions.VOWELS.get(rig.roles.get(control, ""))
    if preset:
        return vrm_expressions.VRM0_NAMES.get(preset, _capital(preset))
    # Names are case-sensitive. An avatar's own are sent as they are, and ARKit's as avatars spell them: JawOpen.
    return _capital(control) if rig.path is None and control in ARKIT else control


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]


def with_head_turns(rig: Rig) -> Rig:
    """Live Link carries the head's angles, so a face that has no bone to turn gets controls for them."""
    if rig.drawings or set(HEAD_TURNS) & set(rig.roles.values()):
        return rig
    roles = dict(zip(HEAD_TURNS, HEAD_TURNS, strict=True))
    turns = life_drives(Cast(roles))
    return replace(
        rig,
        controls=(*rig.controls, *HEAD_TURNS),
        roles={**rig.roles, **roles},
        drives={**rig.drives, **{name: {**rig.drives.get(name, {}), **pose} for name, pose in turns.items()}},
        bounds={**rig.bounds, **dict.fromkeys(HEAD_TURNS, (-1.0, 1.0))},
        lips=rig.lips and replace(rig.lips, moves=np.pad(rig.lips.moves, ((0, len(HEAD_TURNS)), (0, 0)))),
    )


def live_link(rig: Rig, *, fps: float, subject: str) -> Encoder:
    unreal.places_of(rig)  # which refuses a rig that would lose its speech
    texts = (str(uuid.uuid5(uuid.NAMESPACE_OID, subject)).encode("ascii"), subject.encode("utf-8"))
    header = bytes([_LIVE_LINK_VERSION]) + b"".join(struct.pack("!i", len(text)) + text for text in texts)
    rate = Fraction(fps).limit_denominator(1001).as_integer_ratio()

    def encode(frame: Frame) -> bytes:
        values = unreal.table_of(rig, np.array([[*frame.weights.values()]]))[0, _SLOTS]
        return header + struct.pack(f"!ifiiB{len(values)}f", round(frame.time * fps), 0, *rate, len(values), *values)

    return encode


@contextmanager
def udp(host: str, port: int, encode: Encoder) -> Iterator[Sender]:
    try:
        # IPv4 first: "localhost" may also mean ::1, where few receivers listen.
        family, kind, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM))
    except (OSError, UnicodeError) as error:
        raise LipwrightError(f"Cannot find the host {host}. Check its name, or give its IP address.") from error

    def send(frame: Frame) -> None:
        try:
            with suppress(ConnectionError):  # the receiver may be started later
                sender.sendto(encode(frame), address)
        except OSError as error:
            raise LipwrightError(f"Cannot send to {host}:{port}: {error.strerror}. Check the address.") from error

    with socket.socket(family, kind) as sender:
        yield send
