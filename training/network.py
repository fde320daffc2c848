"""The listener: a causal trunk, a live head on it, and blocks that look ahead for baking."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.phones import PHONES
from lipwright.speech.features import BANDS

HEADS = ("bake", "live")
WIDTH, HIDDEN = 192, 320
STRIDE = 2  # 10 ms frames per step of the network
LIVE_FRAMES = 8  # at each step the live head judges this many of the latest frames
# The steps that each layer reads, counted from the present one.
STEM_TAPS = (-2, -1, 0)
TRUNK_TAPS = ((-1, 0), (-2, 0), (-4, 0), (-1, 0), (-8, 0), (-16, 0))
AHEAD_TAPS = ((-1, 0, 1), (-3, 0, 3), (-9, 0, 9))
VOICE_REACH = 100  # steps on each side that are summed up as the sound of this voice and room


def gather(x: Tensor, taps: tuple[int, ...]) -> Tensor:
    """Shifted copies side by side: on a CPU, one matrix product over these beats a convolution."""
    steps, before = x.shape[1], -taps[0]
    padded = F.pad(
        x.to(torch.bfloat16 if torch.is_autocast_enabled(x.device.type) else x.dtype), (0, 0, before, taps[-1])
    )
    return torch.cat([padded[:, before + tap : before + tap + steps] for tap in taps], dim=2)


def summed_nearby(x: Tensor) -> Tensor:
    """A vowel is known by how it differs from the same speaker's other vowels."""
    span = 2 * VOICE_REACH + 1
    running = F.pad(F.layer_norm(x, (WIDTH,)), (0, 0, VOICE_REACH + 1, VOICE_REACH)).cumsum(1)
    return running[:, span:] - running[:, :-span]


class Block(nn.Module):
    def __init__(self, taps: tuple[int, ...], hidden: int = HIDDEN, outputs: int = WIDTH) -> None:
        super().__init__()
        self.taps = taps
        self.widen = nn.Linear(len(taps) * WIDTH, hidden)
        self.narrow = nn.Linear(hidden, outputs, bias=False)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.widen(gather(F.layer_norm(x, (WIDTH,)), self.taps)).relu()).float()


class Listener(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(len(STEM_TAPS) * STRIDE * BANDS, WIDTH)
        self.trunk = nn.ModuleList(map(Block, TRUNK_TAPS))
        self.ahead = nn.ModuleList(map(Block, AHEAD_TAPS))
        self.live = Block((0,), WIDTH, LIVE_FRAMES * len(PHONES))
        self.bake = Block((0,), WIDTH, STRIDE * len(PHONES))
        self.voice = Block((0,), WIDTH // 2)

    def forward(self, features: Tensor, heads: tuple[str, ...] = HEADS) -> dict[str, Tensor]:
        """Logits by head: "bake" for each frame, and "live" for the LIVE_FRAMES frames that end with each step."""
        x = self.stem(gather(features.reshape(len(features), -1, STRIDE * BANDS), STEM_TAPS)).float()
        for block in self.trunk:
            x = x + block(x)
        logits = {"live": self.live(x)} if "live" in heads else {}
        if "bake" in heads:
            x = x + self.voice(summed_nearby(x))
            for block in self.ahead:
                x = x + block(x)
            logits["bake"] = self.bake(x)
        return {head: values.reshape(-1, len(PHONES)) for head, values in logits.items()}

    def weights_of(self, head: str) -> dict[str, Tensor]:
        unused = ("live.",) if head == "bake" else ("voice.", "ahead.", "bake.")
        return {name: values for name, values in self.state_dict().items() if not name.startswith(unused)}
