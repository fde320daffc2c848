"""A second opinion on every frame, from a network that hears better than ours and is thirty times too slow to ship.

It is a small head on Whisper's encoder, fitted to aligned transcripts. It labels the takes that have none, corrects
those that were misread, and says which phones are alike.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONES
from lipwright.speech.force import QUIET
from lipwright.speech.listener import STRIDE
from training.network import WIDTH, Block
from training.tapes import UNLABELLED, Tape, packed, unpacked

MARGIN, LONGEST = 14, 500  # frames: heard around a piece of speech, and in one
PEAK_RATE, CROPS, CROP = 0.002, 40, 24
SAY = 0.65  # the teacher's share of the opinion. With the rest from our own network, it is better than either


class Piece(NamedTuple):
    """Frames of a tape, and the wider ones that the encoder hears with them."""

    start: int
    end: int
    before: int
    after: int


def pieces_of(tape: Tape, heard: Ints, share: float) -> Iterator[Piece]:
    """The speech in a share of the takes. Each piece is a whole number of steps."""
    for take, lot in zip(tape.takes, np.random.default_rng(1).random(len(tape.takes)), strict=True):
        spoken = np.flatnonzero(unpacked(heard[take.start : take.end, QUIET]) < 0.5)
        if len(spoken) and lot < share:
            first, last = max(spoken[0] - MARGIN, 0), min(spoken[-1] + MARGIN, take.end - take.start)
            steps = np.linspace(0, (last - first) // STRIDE, 2 + (last - first) // LONGEST).astype(int)
            edges = (take.start + first + steps * STRIDE).tolist()
            for start, end in pairwise(edges):
                yield Piece(start, end, max(start - MARGIN, edges[0]), min(end + MARGIN, edges[-1]))


def encoded(encode: Callable[[Floats], Floats], tape: Tape, pieces: list[Piece], each: Callable) -> Floats:
    """A row for each step of the pieces, one after another."""

    def rows(piece: Piece) -> Floats:
        start, end, before, after = piece
        return encode(tape.sound(before, after))[(start - before) // STRIDE : (end - before) // STRIDE].astype("f2")

    return np.concatenate(list(each(rows, pieces)))


def frames_of(pieces: list[Piece]) -> Ints:
    return np.concatenate([np.arange(piece.start, piece.end) for piece in pieces])


class Lesson(NamedTuple):
    rows: Floats
    phones: Ints  # STRIDE for each row


class Teacher(nn.Module):
    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.mean, self.scale = examples.mean(0), 1 / examples.std(0)
        self.stem = nn.Linear(examples.shape[1], WIDTH)
        self.blocks = nn.ModuleList([Block((-1, 0, 1)), Block((-2, 0, 2))])
        self.head = Block((0,), WIDTH, STRIDE * len(PHONES))

    @torch.autocast("cpu", torch.bfloat16)
    def forward(self, rows: Tensor) -> Tensor:
        x = self.stem((rows - self.mean) * self.scale).float()
        for block in self.blocks:
            x = x + F.dropout(block(x), 0.1, self.training)
        return self.head(x).reshape(-1, len(PHONES))


def fit_teacher(lessons: list[Lesson], steps: int) -> Teacher:
    """The rows stay on the disk, since they are many times the size of the sound."""
    rng = np.random.default_rng(0)
    starts = [np.flatnonzero(lesson.phones[:-CROP, 0] != UNLABELLED) for lesson in lessons]
    shares = np.sqrt([len(its) for its in starts])  # so that the small corpora are heard too

    def crops() -> tuple[Tensor, Tensor]:
        chosen = [(lessons[n], rng.choice(starts[n])) for n in rng.choice(len(lessons), CROPS, p=shares / shares.sum())]
        rows, phones = (np.stack([lesson[part][at : at + CROP] for lesson, at in chosen]) for part in (0, 1))
        return torch.tensor(rows).float(), torch.tensor(phones).long().flatten()

    torch.manual_seed(0)
    teacher = Teacher(torch.cat([crops()[0] for _ in range(10)]).flatten(0, 1))
    adam = torch.optim.AdamW(teacher.parameters(), betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        rows, phones = crops()
        adam.zero_grad()
        F.cross_entropy(teacher(rows), phones, ignore_index=UNLABELLED).backward()
        adam.step()
    return teacher.eval().requires_grad_(False)


def opinions_of(teacher: Teacher, heard: Ints, pieces: list[Piece], rows: Floats) -> Ints:
    """What was `heard`, with the teacher's say in the pieces. Both are `packed` probabilities, frames by PHONES."""
    opinions, frames = heard.copy(), frames_of(pieces)
    for at in range(0, len(rows), 4096):
        logits = teacher(torch.tensor(rows[None, at : at + 4096]).float())
        some = frames[at * STRIDE :][: len(logits)]
        ours = torch.tensor(unpacked(heard[some]) + 1e-5).log()
        opinions[some] = packed((SAY * logits + (1 - SAY) * ours).softmax(1).numpy())
    return opinions
