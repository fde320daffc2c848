"""Attachment timelines, added to a copy of the user's Spine skeleton (JSON, Spine 3.7 to 4.3)."""

import json
import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from lipwright.formats.options import Options
from lipwright.formats.tracks import distinct_names
from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.motion.cues import stand_ins
from lipwright.rigs.drawings import recognise_drawings

Json = dict[str, Any]

_MAX_BYTES = 200 * MEGABYTE
_TICKS = 10_000  # Spine's own files have four decimals
_EXPORT = "In Spine, choose Export, then JSON, and pass that file to --into."


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    if options.into is None:
        raise LipwrightError(f"A Spine animation lives inside a skeleton, and none was given. {_EXPORT}")
    distinct_names(clips, path)
    try:
        skeleton = json.loads(read_bytes(options.into, limit=_MAX_BYTES))
        attachments = _attachments(skeleton)
        slot = _mouth_slot(attachments, clips[0], options)
        for clip in clips:
            # An animation of that name keeps all else that it moves.
            animation = skeleton.setdefault("animations", {}).setdefault(clip.name, {})
            keys = _keys(clip, attachments[slot], f"The slot {slot!r} of {options.into}")
            animation.setdefault("slots", {}).setdefault(slot, {})["attachment"] = keys
            if clip.audio and not animation.get("events"):
                name, event = _sound_event(skeleton.setdefault("events", {}), clip.audio)
                skeleton["events"][name] = event
                # Spine 4.3's runtime takes a missing volume for 0, and a key's missing balance for the volume.
                sound = {"volume": event.get("volume", 1), "balance": event.get("balance", 0)}
                animation["events"] = [{"time": 0, "name": name, **sound}]
        return {path: json.dumps(skeleton, ensure_ascii=False).encode("utf-8", "backslashreplace")}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise LipwrightError(f"{options.into} is not a Spine skeleton in JSON. {_EXPORT}") from error


def _attachments(skeleton: Json) -> dict[str, set[str]]:
    """For each slot, the attachments that show under every skin that dresses it. Any other would hide the mouth."""
    skins = skeleton["skins"]
    if isinstance(skins, list):  # since Spine 3.8
        skins = {skin["name"]: skin.get("attachments", {}) for skin in skins}
    found = {}
    for slot in (slot["name"] for slot in skeleton["slots"]):
        dressed = [set(skin[slot].keys()) for name, skin in skins.items() if name != "default" and skin.get(slot)]
        found[slot] = set(skins.get("default", {}).get(slot, {}).keys()) | set.intersection(*dressed or [set()])
    return found


def _mouth_slot(attachments: dict[str, set[str]], clip: Clip, options: Options) -> str:
    if options.slot is None:
        slots = [slot for slot, names in attachments.items() if _names_of_drawings(clip, names)]
        # Eyes and hands come open and closed too, so without "mouth" in its name a slot needs a fuller set.
        named = [slot for slot in attachments if "mouth" in slot.lower()]
        full = [slot for slot in slots if len(set(_names_of_drawings(clip, attachments[slot]).values())) > 4]
        slots = [slot for slot in named if slot in slots] or full or named
    else:
        slots = [slot for slot in attachments if slot == options.slot]
        slots = slots or [slot for slot in attachments if slot.lower() == options.slot.lower()]
    if len(slots) != 1:
        problem = "does not show which slot is the mouth" if options.slot is None else f"has no slot {options.slot!r}"
        raise LipwrightError(
            f"{options.into} {problem}. Pass one of these to --slot: {', '.join(slots or attachments)}."
        )
    return slots[0]


def _names_of_drawings(clip: Clip, attachments: set[str]) -> dict[str, str]:
    """The attachment for each drawing of the clip's rig, or nothing if these attachments are no set of mouths."""
    drawings, theirs = clip.rig.drawings, recognise_drawings(attachments)
    if attachments.issuperset(drawings.values()):
        return {drawing: drawing for drawing in drawings.values()}
    shown = stand_ins(theirs) if theirs else {}
    return {drawings[shape]: theirs[shown[shape]] for shape in stand_ins(drawings).values() if shown}


def _keys(clip: Clip, attachments: set[str], slot: str) -> list[Json]:
    names = _names_of_drawings(clip, attachments)
    if not names:
        raise LipwrightError(
            f"{slot} has no set of mouths that all skins share (it has {', '.join(sorted(attachments)) or 'nothing'}). "
            "Name its attachments mouth_a to mouth_f or by Preston Blair's names, or list them in a rig file."
        )
    keys = [(next(cues).start, name) for name, cues in groupby(clip.cues, lambda cue: names[cue.drawing])]
    if clip.cues[-1].end > keys[-1][0] + 1 / _TICKS:  # an animation ends at its last key
        keys.append((clip.cues[-1].end, keys[-1][1]))
    # A hair early, so that a key is in effect on its own frame although the runtimes hold its time in 32 bits.
    return [{"time": max(math.floor(time * _TICKS - 0.5), 0) / _TICKS, "name": name} for time, name in keys]


def _sound_event(events: Json, audio: Path) -> tuple[str, Json]:
    """The event that plays this recording, with its name: the skeleton's own, or else a new one."""
    for name, event in events.items():
        if PurePosixPath(event.get("audio") or "").stem == audio.stem:
            return name, event
    name = audio.stem
    while name in events:
        name += " voice"
    return name, {"audio": audio.name, "volume": 1}
