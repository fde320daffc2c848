"""A face that follows a stream of sound."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lipwright.live.drawings import Flipbook
from lipwright.live.puppet import Frame, Puppet
from lipwright.live.samples import BLOCK, Downmix, Resampler, checked
from lipwright.live.visemes import REST, Visemes
from lipwright.media.audio import MAX_RATE, MIN_RATE
from lipwright.media.files import PathLike
from lipwright.model.arrays import Floats
from lipwright.model.errors import check_range
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.model.rig import Rig
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion.channels import CONTACT_COLUMNS, MOUTH
from lipwright.motion.expressions import FADE
from lipwright.motion.performer import Performer
from lipwright.motion.style import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import MAX_FPS, MIN_FPS, settle
from lipwright.speech.features import FLOOR_DB, HOP, MARGIN
from lipwright.speech.listener import LIVE_FRAMES, STRIDE, Ear
from lipwright.speech.prosody import levels

LOOKAHEAD, LOOKAHEAD_RANGE = 0.05, (0.01, 0.5)  # seconds
# Beliefs about the newest sound change from step to step, so the mouth trails them: for the least and the most of
# these look-aheads, by so many seconds. Tuned.
_TRAIL = ((0.05, 0.12), (0.02, 0.005))
_MOUTH = slice(len(MOUTH))
_ROOM_POWER = 1e-4  # -40 dB of full scale
_SLACK = 1e-6  # of a frame or a row, for times that fall on one


class Live:
    """Push sound as it comes, and get the frames that it completes. They do not depend on how the sound is cut.

    A frame is made once `lookahead` seconds past it have been heard. With chunks of 20 ms, or of a part of that, it
    comes within 30 ms more. Use each Live from one thread at a time.
    """

    def __init__(
        self,
        rig: PathLike | Rig = "arkit",
        sample_rate: int = 16_000,
        fps: float = 60,
        *,
        style: Style | None = None,
        lookahead: float = LOOKAHEAD,
    ) -> None:
        check_range("sample_rate", sample_rate, MIN_RATE, MAX_RATE, whole=True)
        check_range("fps", fps, MIN_FPS, MAX_FPS)
        check_range("lookahead", lookahead, *LOOKAHEAD_RANGE)
        self.rig, self.sample_rate, self.fps = load_rig(rig), int(sample_rate), float(fps)
        self._style, self._lookahead = style or Style(), lookahead
        self._puppet = Puppet(self.rig, self._style)
        self._kept = math.exp(-1 / (fps * np.interp(lookahead, *_TRAIL))) if self._style.driver == "phones" else 0.0
        self.reset()

    def push(self, samples: ArrayLike) -> list[Frame]:
        """The frames that these samples complete: float32 or int16, with a column for each channel if several."""
        sound = self._downmix.push(checked(samples))
        self._samples += len(sound)
        return self._follow(sound, math.inf)

    def flush(self) -> list[Frame]:
        """The remaining frames, ending with the mouth at rest. Time goes on from there if more is pushed."""
        if self._samples == self._flushed:
            return []
        last = math.ceil((self._samples / self.sample_rate + max(self._style.offset, 0)) * self.fps - _SLACK)
        frames: list[Frame] = []
        while self._made <= last:
            frames += self._follow(np.zeros(self.sample_rate // 50, np.float32), last)
        self._begin()
        return frames

    def reset(self) -> None:
        """At rest at once, and time starts again from 0. The expression stays."""
        self._samples = self._made = 0
        self._downmix = Downmix(self.sample_rate)
        self._puppet.rewind()
        self._begin()

    def express(self, name: str, intensity: float = 1.0) -> None:
        """Fade to an expression from the next frame on, and hold it until another is asked for."""
        self._puppet.express(name, intensity, at=max(self._made - 1, 0) / self.fps)

    def _begin(self) -> None:
        """Start to listen afresh, from rest."""
        self._flushed = self._samples
        self._start = self._samples / self.sample_rate
        # The listener's steps begin one row early. Each is then complete just before a chunk of 20 ms ends, not just
        # after, which would leave it waiting for the next chunk.
        self._origin = self._start - 1 / FRAME_RATE
        self._resampler, self._ear = Resampler(self.sample_rate, BLOCK - HOP - MARGIN), Ear()
        self._ear.push(np.zeros(MARGIN, np.float32))
        self._rows = 0
        self._mouth: Floats = np.zeros(len(MOUTH), np.float32)
        self._levels = np.full((2, LIVE_FRAMES), FLOOR_DB, np.float32)
        self._visemes = Visemes(int(self._lookahead * FRAME_RATE + _SLACK))
        self._flipbook = Flipbook(self.rig) if self.rig.drawings else None
        self._performer = Performer(self._style, fps=self.fps, smoothing=self.rig.smoothing, take=self._samples)

    def _follow(self, sound: Floats, last: float) -> list[Frame]:
        """Frames are made after every step, from what is believed then, so later sound cannot change them."""
        frames: list[Frame] = []
        wait = self._lookahead + max(-self._style.offset, 0)
        for block in self._resampler.push(sound):
            self._hear(block)
            due = int(min((self._origin + self._rows / FRAME_RATE - wait) * self.fps + _SLACK, last) // 1) + 1
            if due > self._made:
                frames += self._perform(np.arange(self._made, due) / self.fps, end=last / self.fps)
                self._made = due
        return frames

    def _hear(self, block: Floats) -> None:
        ((beliefs, power),) = self._ear.push(block)
        self._levels[:, :-STRIDE] = self._levels[:, STRIDE:]
        self._levels[0, -STRIDE:], self._levels[1, -STRIDE:] = levels(power)
        # Levels count from the loudest sound lately, and while nobody speaks that is the room's own noise.
        if self._style.driver != "phones" and _is_room(block, beliefs):
            self._levels[:, -STRIDE:] = FLOOR_DB
        self._rows += STRIDE
        known = min(self._rows, LIVE_FRAMES)
        self._performer.hear(
            beliefs[-known:], self._levels[0, -known:], self._levels[1, -known:], revises=known - STRIDE
        )
        self._visemes.hear(beliefs)

    def _perform(self, times: Floats, *, end: float) -> list[Frame]:
        delay, moments = self._origin + self._style.offset, times.tolist()
        visemes = [self._visemes.at(int((t - delay) * FRAME_RATE + _SLACK)) if t < end else REST for t in moments]
        performance = self._performer.perform(times - delay)
        if self._flipbook:
            return self._puppet.frames(moments, self._flipbook.show(moments, visemes, end=end), visemes)
        self._steady(performance)
        if end < math.inf or moments[0] < self._start + FADE:
            settle(performance, np.minimum(times - self._start, end - times))
        return self._puppet.frames(moments, self._puppet.pose(times, performance), visemes)

    def _steady(self, performance: Floats) -> None:
        """Mix each frame's mouth with the one before, except where the lips touch, which must be whole."""
        for mouth, contacts in zip(performance[:, _MOUTH], performance[:, CONTACT_COLUMNS].tolist(), strict=True):
            mouth += (self._mouth - mouth) * (self._kept * (1 - max(contacts) ** 4))
            self._mouth = mouth + 1e-9  # a copy, which never decays to the subnormal numbers that slow x86 down


def _is_room(block: Floats, beliefs: Floats) -> bool:
    return bool(block.var() < _ROOM_POWER and beliefs[-1, PHONE_INDEX[SILENCE]] > 0.5)
