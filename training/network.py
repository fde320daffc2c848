"""The two listeners: one that hears a whole recording, and a causal one for live sound."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.model.phones import PHONES
from lipwright.speech.features import BANDS
from lipwright.speech.listener import LIVE_FRAMES, STRIDE

Taps = tuple[int, ...]  # the steps that a layer reads, counted from the present one


class Layout(NamedTuple):
    early: tuple[Taps, ...]
    late: tuple[Taps, ...]  # after the voice has been summed up, which takes sound from both sides
    frames: int  # judged at each step, up to the step's last


LAYOUTS = {
    "bake": Layout(
        early=((-1, 0), (-2, 0), (-4, 0), (-1, 0, 1), (-8, 0), (0, 2)),
        late=((-1, 0, 1), (-3, 0, 3), (-9, 0, 9), (-1, 0, 1)),
        frames=STRIDE,
    ),
    "live": Layout(early=((-1, 0), (-2, 0), (-4, 0), (-1, 0), (-8, 0), (-16, 0)), late=(), frames=LIVE_FRAMES),
}
WIDTH, HIDDEN = 192, 320
STEM_TAPS = (-2, -1, 0)
VOICE_REACH = 100  # steps on each side that are summed up as the sound of this voice and room


def gather(x: Tensor, taps: Taps) -> Tensor:
    """Shifted copies side by side: on a CPU, one matrix product over these beats a convolution."""
    steps, before = x.shape[1], -taps[0]
    padded = F.pad(
        x.to(torch.bfloat16 if torch.is_autocast_enabled(x.device.type) else x.dtype), (0, 0, before, taps[-1])
    )
    return torch.cat([padded[:, before + tap : before + tap + steps] for tap in taps], dim=2)


def summed_nearby(x: Tensor) -> Tensor:
    """A vowel is known by how it differs from the same speaker's other vowels."""
    steps = torch.arange(x.shape[1], device=x.device)
    return ((steps[:, None] - steps).abs() <= VOICE_REACH).float() @ F.layer_norm(x, (WIDTH,))


class Block(nn.Module):
    def __init__(self, taps: Taps, hidden: int = HIDDEN, outputs: int = WIDTH) -> None:
        super().__init__()
        self.taps = taps
        self.widen = nn.Linear(len(taps) * WIDTH, hidden)
        self.narrow = nn.Linear(hidden, outputs, bias=False)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.widen(gather(F.layer_norm(x, (WIDTH,)), self.taps)).relu()).float()


class Listener(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, (early, late, self.frames) = name, LAYOUTS[name]
        self.stem = nn.Linear(len(STEM_TAPS) * STRIDE * BANDS, WIDTH)
        self.early = nn.ModuleList(map(Block, early))
        self.voice = Block((0,), WIDTH // 2) if late else None
        self.late = nn.ModuleList(map(Block, late))
        self.head = Block((0,), WIDTH, self.frames * len(PHONES))

    def forward(self, features: Tensor) -> Tensor:
        """Logits, a row for each of the frames that each step judges."""
        x = self.stem(gather(features.reshape(len(features), -1, STRIDE * BANDS), STEM_TAPS)).float()
        for block in self.early:
            x = x + block(x)
        if self.voice:
            x = x + self.voice(summed_nearby(x).float())
        for block in self.late:
            x = x + block(x)
        return self.head(x).reshape(-1, len(PHONES))
