"""One resumable round of training."""

import copy
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lipwright.media.files import replacing
from lipwright.model.phones import VISEMES
from lipwright.speech.decode import VISEME_INDEX
from lipwright.speech.listener import STRIDE
from training.augment import Scenery, Source, batch
from training.network import Listener
from training.recipe import Course

# A step's crops come in parts, each made and learnt by one thread. PyTorch's own threads would wait on each other at
# every operation, and stall whenever another program takes a core.
PARTS, CROPS = 6, 10
WARM_UP, SAVE_EVERY = 40, 50
COOLING = 0.75  # the last share of the steps, over which the rate falls to nothing
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Besides the phone, the loss counts its look, since p heard as b costs a viewer nothing; and whether the lips shut.
GROUPINGS = [
    (F.one_hot(torch.tensor(group, device=DEVICE).long()).float(), weight)
    for group, weight in ((VISEME_INDEX, 1), (VISEMES.index("PP") == VISEME_INDEX, 4))
]


def trained(model: Listener) -> list[Tensor]:
    """All but the heads for traits, which learn afterwards."""
    return [weights for name, weights in model.named_parameters() if not name.startswith("traits.")]


def mean_loss(model: Listener, heard: Tensor, wanted: Tensor) -> Tensor:
    with torch.autocast(DEVICE, torch.bfloat16):
        logs = model(heard).log_softmax(1)
    wanted = F.pad(wanted, (0, 0, model.frames - STRIDE, 0)).unfold(1, model.frames, STRIDE).mT.reshape(logs.shape)
    chances = logs.exp()
    groupings = sum((wanted @ groups * (chances @ groups + 1e-12).log() * weight).sum() for groups, weight in GROUPINGS)
    return -((wanted * logs).sum() + groupings) / (2 * wanted.sum())


def gradients(
    models: list[Listener], sources: list[Source], scene: Scenery, seed: int
) -> tuple[list[float], list[tuple[Tensor, ...]]]:
    """Each model's loss and gradients. All learn from the same crops, which take a fifth of the time to make."""
    crops = batch(np.random.default_rng(seed), sources, scene, CROPS)
    heard, wanted = (torch.tensor(array, device=DEVICE) for array in (crops.sound, crops.wanted))
    losses, found = [], []
    for model in models:
        loss = mean_loss(model, heard.float(), wanted)
        losses.append(loss.item())
        found.append(torch.autograd.grad(loss / PARTS, trained(model)))
    return losses, found


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal (Jordan and others, 2024). PyTorch's own takes seconds a step on Arm processors."""

    def __init__(self, matrices: list[Tensor], each: Callable) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self.each = each

    def step(self) -> None:
        list(self.each(self.move, self.param_groups[0]["params"]))

    @torch.no_grad()
    def move(self, weights: Tensor) -> None:
        rate = self.param_groups[0]["lr"]
        momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
        x = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95)
        x = (x / (x.norm() + 1e-7)).bfloat16()  # no matrix here has more rows than columns
        for _ in range(4):
            gram = x @ x.T
            step = -4.775 * gram.float() + 2.0315 * (gram @ gram).float()
            step.diagonal().add_(3.4445)
            x = step.bfloat16() @ x
        weights.mul_(1 - 0.03 * rate).sub_(x.float(), alpha=0.2 * rate * x.shape[1] ** 0.5)


def optimisers(model: Listener, each: Callable) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, since it needs fewer steps than Adam; Adam for the rest."""
    inner = [p for blocks in (model.early, model.late) for p in blocks.parameters() if p.ndim == 2]
    rest = [p for p in trained(model) if not any(p is q for q in inner)]
    return [Muon(inner, each), torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01)]


def fit(
    starts: list[Listener], course: Course, sources: list[Source], scene: Scenery, checkpoint: Path, threads: int
) -> list[Listener]:
    """The listeners after the course. Each step has its own seeds, so a stopped run ends as a whole one does."""
    pool = ThreadPoolExecutor(threads)
    models = [copy.deepcopy(start).to(DEVICE) for start in starts]
    steppers = [(stepper, course.rates[model.name]) for model in models for stepper in optimisers(model, pool.map)]
    parts = [*models, *(stepper for stepper, _ in steppers)]
    saved = torch.load(checkpoint, DEVICE) if checkpoint.exists() else {"step": 0, "parts": []}
    for part, state in zip(parts, saved["parts"], strict=False):
        part.load_state_dict(state)
    recent, clock = [], time.process_time()
    for step in range(saved["step"] + 1, course.steps + 1):
        seeds = range(step * PARTS, (step + 1) * PARTS)
        losses, by_part = zip(*pool.map(partial(gradients, models, sources, scene), seeds), strict=True)
        recent += losses
        for model, *its_parts in zip(models, *by_part, strict=True):
            for weights, *its_gradients in zip(trained(model), *its_parts, strict=True):
                weights.grad = sum(its_gradients[1:], its_gradients[0])
            torch.nn.utils.clip_grad_norm_(trained(model), 1.0)
        share = min(1, step / WARM_UP, (course.steps + 1 - step) / (COOLING * course.steps))
        for stepper, rate in steppers:
            stepper.param_groups[0]["lr"] = rate * share
            stepper.step()
        if step % SAVE_EVERY == 0 or step == course.steps:
            with replacing(checkpoint) as draft:
                torch.save({"step": step, "parts": [part.state_dict() for part in parts]}, draft)
            means = (f"{model.name} {loss:.3f}" for model, loss in zip(models, np.mean(recent, 0), strict=True))
            print(f"step {step}: loss {', '.join(means)}, in {time.process_time() - clock:.0f} CPU seconds", flush=True)
            recent, clock = [], time.process_time()
    return [model.cpu().eval() for model in models]
