"""A second opinion on every frame, from a network that hears far better than ours and is ten times too slow to ship.

It is a small head on Whisper's encoder, fitted to our labels. It corrects them where a transcript was misread, says
which phones are alike, and labels the takes that have no usable transcript.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONES
from lipwright.speech import features, languages, listener
from lipwright.speech.force import QUIET
from lipwright.speech.listener import STRIDE
from training import whisper
from training.network import WIDTH, Block
from training.recipe import held_aside
from training.tapes import UNLABELLED, Take, Tape, packed

Encode = Callable[[Floats], Floats]
MARGIN, LONGEST = 16, 600  # frames: heard around a stretch of speech, and in one
STEPS, PEAK_RATE, CROPS, CROP = 3000, 0.002, 40, 24
SAY = 0.65  # the teacher's share of the opinion. With the rest from our own network, it is better than either
# Added to the logit of silence. English labels still run on into a phrase's decay, and in other languages, which both
# networks know less well, faint sounds get lost. Tuned.
QUIET_IN_ENGLISH, QUIET_ELSEWHERE = 1.3, -0.7


class Teacher(nn.Module):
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


def stretches(encode: Encode, tape: Tape, take: Take) -> Iterator[tuple[slice, Tensor, Floats]]:
    """The take's speech in pieces: each one's frames on the tape, its encoding, and what our own network hears."""
    ours = listener.hear(features.mel_power(tape.sound(take.start, take.end)))
    if len(spoken := np.flatnonzero(ours[:, QUIET] < 0.5)):
        first, last = max(spoken[0] - MARGIN, 0) // STRIDE, min(spoken[-1] + MARGIN, len(ours)) // STRIDE
        edges = np.linspace(first, last, 2 + (last - first) * STRIDE // LONGEST).astype(int) * STRIDE
        for start, end in pairwise(edges.tolist()):
            before, after = max(start - MARGIN, edges[0]), min(end + MARGIN, edges[-1])
            encoded = encode(tape.sound(take.start + before, take.start + after))[(start - before) // STRIDE :]
            frames = slice(take.start + start, take.start + end)
            yield frames, torch.tensor(encoded[: (end - start) // STRIDE]).bfloat16(), ours[start:end]


def fit_teacher(encode: Encode, lessons: list[tuple[Tape, Ints, float]]) -> Teacher:
    """Each lesson is a tape, its labels, and the hours of it to learn from."""
    rng, x, y = np.random.default_rng(0), [], []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for tape, labels, hours in lessons:
            takes = [
                tape.takes[n] for n in rng.permutation(len(tape.takes)) if labels[tape.takes[n].start] != UNLABELLED
            ]
            count = np.searchsorted(np.cumsum([take.end - take.start for take in takes]), hours * 360_000)
            for pieces in pool.map(lambda take, tape=tape: list(stretches(encode, tape, take)), takes[:count]):
                x += (encoded for _, encoded, _ in pieces)
                y += (labels[frames] for frames, _, _ in pieces)
    x, y = torch.cat(x), torch.tensor(np.concatenate(y)).long().view(-1, STRIDE)
    torch.manual_seed(0)
    teacher = Teacher(x[::20].float())
    adam = torch.optim.AdamW(teacher.parameters(), betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    for step in range(STEPS):
        adam.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 50, 1 - step / STEPS)
        some = torch.randint(len(x) - CROP, (CROPS, 1)) + torch.arange(CROP)
        adam.zero_grad()
        F.cross_entropy(teacher(x[some]), y[some].flatten()).backward()
        adam.step()
    return teacher.eval().requires_grad_(False)


def opinions_of(encode: Encode, teacher: Teacher, tape: Tape) -> Ints:
    """`packed` probabilities, frames by PHONES. They are all zero for a speaker who is held aside."""
    opinions = np.zeros((len(tape.no_labels()), len(PHONES)), np.uint8)

    def judge(take: Take) -> None:
        english = languages.code_of(take.language) == languages.ENGLISH
        opinions[take.start : take.end, QUIET] = packed(1.0)
        for frames, encoded, ours in stretches(encode, tape, take):
            logits = SAY * teacher(encoded[None]) + (1 - SAY) * torch.tensor(ours + 1e-7).log()
            logits[:, QUIET] += QUIET_IN_ENGLISH if english else QUIET_ELSEWHERE
            opinions[frames] = packed(logits.softmax(1).numpy())

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(judge, (take for take in tape.takes if not held_aside(take.speaker, take.language))))
    return opinions
