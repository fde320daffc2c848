"""The two listeners: one that hears a whole recording, and a causal one for live sound."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.model.phones import PHONES
from lipwright.speech.features import BANDS
from lipwright.speech.listener import LIVE_FRAMES, STRIDE

TRAITS = ("effort", "speed")  # both from 0 to 1; see `lipwright.speech.listener.Guesses`
Taps = tuple[int, ...]  # the steps that a layer reads, counted from the present one


class Layout(NamedTuple):
    early: tuple[Taps, ...]
    late: tuple[Taps, ...]  # after the voice has been summed up, which takes sound from both sides
    frames: int  # judged at each step, up to the step's last
    traits: tuple[str, ...]  # of TRAITS: what it also tells about the voice


LAYOUTS = {
    "bake": Layout(
        early=((-1, 0), (-2, 0, 2), (-4, 0, 4), (-1, 0, 1), (-8, 0, 8), (0, 2)),
        late=((-1, 0, 1), (-3, 0, 3), (-9, 0, 9), (-1, 0, 1)),
        frames=STRIDE,
        traits=TRAITS,
    ),
    "live": Layout(
        early=((-1, 0), (-2, 0), (-4, 0), (-1, 0), (-8, 0), (-16, 0)), late=(), frames=LIVE_FRAMES, traits=TRAITS[:1]
    ),
}
WIDTH, HIDDEN = 192, 320
TRAIT_HIDDEN = 48
TRAITS_AFTER = 2  # traits are read after so many blocks, while the voice's colour is whole, and again at the end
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


def trait_head() -> nn.Sequential:
    return nn.Sequential(nn.Linear(2 * WIDTH, TRAIT_HIDDEN), nn.ReLU(), nn.Linear(TRAIT_HIDDEN, 1))


class Listener(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, (early, late, self.frames, traits) = name, LAYOUTS[name]
        self.stem = nn.Linear(len(STEM_TAPS) * STRIDE * BANDS, WIDTH)
        self.early = nn.ModuleList(map(Block, early))
        self.voice = Block((0,), WIDTH // 2) if late else None
        self.late = nn.ModuleList(map(Block, late))
        self.head = Block((0,), WIDTH, self.frames * len(PHONES))
        self.traits = nn.ModuleDict({trait: trait_head() for trait in traits})

    def trunk(self, features: Tensor) -> list[Tensor]:
        """The rows that the stem gives, and those after each block."""
        rows = [self.stem(gather(features.reshape(len(features), -1, STRIDE * BANDS), STEM_TAPS)).float()]
        for block in self.blocks():
            rows.append(rows[-1] + block(summed_nearby(rows[-1]).float() if block is self.voice else rows[-1]))
        return rows

    def blocks(self) -> list[Block]:
        return [block for block in (*self.early, self.voice, *self.late) if block]

    def forward(self, features: Tensor) -> Tensor:
        """Logits, a row for each of the frames that each step judges."""
        return self.head(self.trunk(features)[-1]).reshape(-1, len(PHONES))

    def trait_layers(self, features: Tensor) -> Tensor:
        """The input of the heads for traits, for each step."""
        rows = self.trunk(features)
        return torch.cat([F.layer_norm(rows[at], (WIDTH,)) for at in (TRAITS_AFTER, -1)], dim=2)


def load_listeners(path: Path) -> dict[str, Listener]:
    """The listeners of a file of weights. One that has no heads for traits gets untrained ones."""
    torch.manual_seed(0)
    models = {}
    for name, weights in torch.load(path).items():
        models[name] = Listener(name)
        models[name].load_state_dict(models[name].state_dict() | weights)
    return models


def save_listeners(models: list[Listener], path: Path) -> None:
    """In half precision, which is far finer than the 8 bits that ship."""
    torch.save(
        {model.name: {key: values.half() for key, values in model.state_dict().items()} for model in models}, path
    )
