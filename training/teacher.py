"""A second opinion on every frame, from a network that hears far better than ours and is ten times too slow to ship.

It is a small head on Whisper's encoder, fitted to our labels. Unlike the pinned teacher, it can tell the baking
listener things about clean speech that it does not know already.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONES
from lipwright.speech.features import HOP
from lipwright.speech.listener import STRIDE
from training import label, whisper
from training.augment import QUIET, Source
from training.network import WIDTH, Block
from training.recipe import Recipe

Encode = Callable[[Floats], Floats]
MARGIN, LONGEST = 16, 600  # frames: heard around a stretch of speech, and in one
PEAK_RATE, CROPS, CROP = 0.002, 40, 24
SAY = 0.65  # the teacher's share of the opinion. With the rest from our own network, it is better than either


class Head(nn.Module):
    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.mean, self.scale = examples.mean(0).bfloat16(), 1 / examples.std(0).bfloat16()
        self.stem = nn.Linear(whisper.OUTPUTS, WIDTH)
        self.blocks = nn.ModuleList([Block((-1, 0, 1)), Block((-2, 0, 2))])
        self.head = Block((0,), WIDTH, STRIDE * len(PHONES))

    @torch.autocast("cpu", torch.bfloat16)
    def forward(self, encoded: Tensor) -> Tensor:
        x = self.stem((encoded - self.mean) * self.scale).float()
        for block in self.blocks:
            x = x + F.dropout(block(x), 0.1, self.training)
        return self.head(x).reshape(-1, len(PHONES))


def stretches(encode: Encode, sound: Floats, ours: Floats) -> Iterator[tuple[slice, Tensor]]:
    """The speech that our own network hears, in pieces: each one's frames, and its encoding."""
    if len(spoken := np.flatnonzero(ours[:, QUIET] < 0.5)):
        first, last = max(spoken[0] - MARGIN, 0) // STRIDE, min(spoken[-1] + MARGIN, len(ours)) // STRIDE
        edges = np.linspace(first, last, 2 + (last - first) * STRIDE // LONGEST).astype(int) * STRIDE
        for start, end in pairwise(edges.tolist()):
            before, after = max(start - MARGIN, edges[0]), min(end + MARGIN, edges[-1])
            encoded = encode(sound[before * HOP : after * HOP])[(start - before) // STRIDE :]
            yield slice(start, end), torch.tensor(encoded[: (end - start) // STRIDE]).bfloat16()


def fit_head(encode: Encode, lessons: list[tuple[Source, float]], steps: int) -> Head:
    """Each lesson is a source, and the hours of it to learn from."""
    rng, x, y = np.random.default_rng(0), [], []
    for source, hours in lessons:
        takes = [source.tape.takes[n] for n in rng.permutation(len(source.tape.takes))]
        for take in takes[: np.searchsorted(np.cumsum([take.end - take.start for take in takes]), hours * 360_000)]:
            sound = source.tape.sound(take.start, take.end)
            for frames, encoded in stretches(encode, sound, label.pinned_teacher(sound)):
                x.append(encoded)
                y.append(source.labels[take.start : take.end][frames])
    x, y = torch.cat(x), torch.tensor(np.concatenate(y)).long().view(-1, STRIDE)
    torch.manual_seed(0)
    head = Head(x[::20].float())
    adam = torch.optim.AdamW(head.parameters(), betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        some = torch.randint(len(x) - CROP, (CROPS, 1)) + torch.arange(CROP)
        adam.zero_grad()
        F.cross_entropy(head(x[some]), y[some].flatten()).backward()
        adam.step()
    return head.eval().requires_grad_(False)


def with_whisper(recipe: Recipe, sources: dict[str, Source], work: Path) -> label.Teacher:
    """A teacher that joins Whisper's opinion to the pinned one's. It is fitted when it is first asked."""

    @cache
    def fitted() -> tuple[Encode, Head]:
        encode = whisper.Encoder(work / "whisper.onnx")
        lessons = [(sources[name], corpus.lesson) for name, corpus in recipe.corpora.items() if corpus.lesson]
        return encode, fit_head(encode, lessons, recipe.whisper_steps)

    def teach(sound: Floats) -> Floats:
        (encode, head), chances = fitted(), label.pinned_teacher(sound)
        for frames, encoded in stretches(encode, sound, chances):
            logits = SAY * head(encoded[None]) + (1 - SAY) * torch.tensor(chances[frames] + 1e-7).log()
            chances[frames] = logits.softmax(1).numpy()
        return chances

    return teach
