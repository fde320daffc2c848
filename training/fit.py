"""One resumable round of training."""

import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F
from torch.optim.swa_utils import get_ema_multi_avg_fn

from training.augment import Scenery, Source, batch
from training.network import HEADS, LIVE_FRAMES, STRIDE, Listener
from training.tapes import UNLABELLED

CROPS = 32
PEAK_RATE = 0.004
WARM_UP = 60
LOSS_WEIGHTS = {"bake": 1.0, "live": 0.5}
SAVE_EVERY = 100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def mean_loss(model: Listener, heard: torch.Tensor, labels: torch.Tensor, heads: tuple[str, ...]) -> torch.Tensor:
    with torch.autocast(DEVICE, torch.bfloat16):
        logits = model(heard, heads)
    latest = F.pad(labels, (LIVE_FRAMES - STRIDE, 0), value=UNLABELLED).unfold(1, LIVE_FRAMES, STRIDE)
    wanted = {"bake": labels.flatten(), "live": latest.flatten()}
    losses = (
        LOSS_WEIGHTS[head] * F.cross_entropy(logits[head], wanted[head], ignore_index=UNLABELLED) for head in heads
    )
    return sum(losses) / sum(LOSS_WEIGHTS[head] for head in heads)


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal (Jordan and others, 2024). PyTorch's own takes seconds a step on Arm processors."""

    def __init__(self, matrices: list[torch.nn.Parameter]) -> None:
        super().__init__(matrices, {"lr": PEAK_RATE})

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weights in (weights for weights in self.param_groups[0]["params"] if weights.grad is not None):
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            x = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95)
            x = (x / (x.norm() + 1e-7)).bfloat16()  # no matrix here has more rows than columns
            for _ in range(4):
                gram = x @ x.T
                step = -4.775 * gram.float() + 2.0315 * (gram @ gram).float()
                step.diagonal().add_(3.4445)
                x = step.bfloat16() @ x
            weights.mul_(1 - 0.03 * rate).sub_(x.float(), alpha=0.2 * rate * x.shape[1] ** 0.5)


def optimisers(model: Listener) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, since it needs fewer steps than Adam; Adam for the rest."""
    inner = [p for blocks in (model.trunk, model.ahead) for p in blocks.parameters() if p.ndim == 2]
    rest = [p for p in model.parameters() if not any(p is q for q in inner)]
    return [Muon(inner), torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01)]


def fit(
    checkpoint: Path,
    sources: list[Source],
    scene: Scenery,
    *,
    until: int,
    rates: tuple[float, float],
    heads: tuple[str, ...] = HEADS,
) -> None:
    """Train up to step `until`, the learning rate going from one share of its peak to the other."""
    torch.manual_seed(0)
    model, average = Listener().to(DEVICE), Listener().to(DEVICE)
    parts = [model, average, *(steppers := optimisers(model))]
    saved = torch.load(checkpoint, DEVICE) if checkpoint.exists() else {"step": 0, "until": 0, "parts": []}
    for part, state in zip(parts, saved["parts"], strict=False):
        part.load_state_dict(state)
    first = saved["first"] if saved["until"] == until else saved["step"]
    recent, clock = [], time.time()
    for step in range(saved["step"] + 1, until + 1):
        heard, labels = (
            torch.tensor(a, device=DEVICE) for a in batch(np.random.default_rng(step), sources, scene, CROPS)
        )
        loss = mean_loss(model, heard.float(), labels.long(), heads)
        loss.backward()
        recent.append(loss.item())
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for stepper in steppers:
            stepper.param_groups[0]["lr"] = (
                PEAK_RATE * min(1, step / WARM_UP) * float(np.interp(step, (first, until), rates))
            )
            stepper.step()
            stepper.zero_grad()
        # A running average of the weights hears better than the weights while the rate is still high.
        get_ema_multi_avg_fn(min(0.995, 1 - 8 / (step + 8)))(list(average.parameters()), list(model.parameters()), None)
        if step % SAVE_EVERY == 0 or step == until:
            draft = checkpoint.with_suffix(".part")
            torch.save({"step": step, "first": first, "until": until, "parts": [p.state_dict() for p in parts]}, draft)
            draft.replace(checkpoint)
            print(f"step {step}: loss {np.mean(recent):.3f} in {time.time() - clock:.0f} s", flush=True)
            recent, clock = [], time.time()


def averaged(checkpoint: Path) -> Listener:
    model = Listener()
    model.load_state_dict(torch.load(checkpoint, "cpu")["parts"][1])
    return model.eval()


def start_from(weights: dict[str, torch.Tensor], checkpoint: Path) -> None:
    if not checkpoint.exists():
        torch.save({"step": 0, "first": 0, "until": 0, "parts": [Listener().state_dict() | weights] * 2}, checkpoint)
