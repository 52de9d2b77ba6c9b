"""Takes a network one step at a time."""

import ctypes
import math
import os
import platform
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from ysyry.core.errors import InputError
from ysyry.training.translator.batches import IGNORED, Batch
from ysyry.training.translator.recipe import Recipe

# From scratch, a rate is the share of its starting size by which a step moves a weight.
_RATE_FROM_SCRATCH, _RATE_FINE_TUNING = 0.04, 2e-4
_WARMING_STEPS = 100
# The rate holds until this share of the budget is left, and then falls to nothing.
_COOLING_SHARE = 0.6
_LABEL_SMOOTHING = 0.1


class Learner:
    def __init__(self, model: Any, recipe: Recipe, device: str) -> None:
        self.model, self._device = model.to(device).train(), device
        self._precision = _fastest_precision(device)
        if recipe.pretrained:
            rate = recipe.learning_rate or _RATE_FINE_TUNING
            self._optimizers = [torch.optim.AdamW(model.parameters(), rate, fused=True)]
        else:
            _tune_memory()
            self._optimizers = self._from_scratch(recipe.learning_rate or _RATE_FROM_SCRATCH)
        for group in self._groups():
            group["full_rate"] = group["lr"]

    def step(self, batches: Sequence[Batch], number: int, progress: float) -> float:
        """Returns the loss for a token. `progress` is the share of the budget that is spent."""
        tokens = sum(int((batch.targets != IGNORED).sum()) for batch in batches)
        loss = 0.0
        for batch in batches:
            share = self._loss(batch) / tokens
            torch.autograd.backward(share)
            loss += share.item()
        if not math.isfinite(loss):
            raise InputError(f"training broke down at step {number:,}; try a lower --learning-rate")
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        pace = min((number + 1) / _WARMING_STEPS, 1) * min((1 - progress) / _COOLING_SHARE, 1)
        for group in self._groups():
            group["lr"] = group["full_rate"] * pace
        for optimizer in self._optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return loss

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "chance": torch.get_rng_state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["weights"])
        for optimizer, saved in zip(self._optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        torch.set_rng_state(state["chance"])

    def _loss(self, batch: Batch) -> torch.Tensor:
        sources, targets = (side.to(self._device) for side in batch)
        config = self.model.config
        given = targets.roll(1, dims=1)
        given[:, 0] = config.decoder_start_token_id
        with torch.autocast(self._device, torch.bfloat16, self._precision == torch.bfloat16):
            logits = self.model(
                input_ids=sources.masked_fill(sources == IGNORED, config.pad_token_id),
                attention_mask=sources != IGNORED,
                decoder_input_ids=given.masked_fill(given == IGNORED, config.pad_token_id),
                use_cache=False,
            ).logits
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(),
            targets.flatten(),
            ignore_index=IGNORED,
            reduction="sum",
            label_smoothing=_LABEL_SMOOTHING,
        )

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self._optimizers for group in optimizer.param_groups]

    def _from_scratch(self, rate: float) -> list[Any]:
        matrices, others = [], []
        for name, weight in self.model.named_parameters():
            if weight.ndim == 2 and "shared" not in name and "bias" not in name:
                matrices.append({"params": [weight], "lr": rate * weight.std().item()})
            else:
                others.append({"params": [weight], "lr": rate * (0.1 if weight.ndim == 1 else 1)})
        return [
            Muon(matrices, self._precision),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal (Jordan et al., 2024).

    PyTorch's own always works in bfloat16, which most processors only emulate.
    """

    _MOMENTUM, _DECAY = 0.95, 0.02

    def __init__(self, groups: list[dict[str, Any]], precision: torch.dtype) -> None:
        super().__init__([each | {"size": each["params"][0].std().item()} for each in groups], {})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        by_shape = defaultdict(list)
        for group in self.param_groups:
            weight = group["params"][0]
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - self._MOMENTUM)
            ahead = weight.grad.lerp(momentum, self._MOMENTUM)
            by_shape[weight.shape].append((group, (ahead / (ahead.norm() + 1e-9))))
        for shape, members in by_shape.items():
            moves = _orthogonal(torch.stack([ahead for _, ahead in members]).to(self._precision))
            for (group, _), move in zip(members, moves, strict=True):
                weight = group["params"][0].mul_(1 - self._DECAY * group["lr"] / group["size"])
                weight.add_(move, alpha=-group["lr"] * max(shape) ** 0.5)


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """By Newton-Schulz steps, from matrices of norm 1."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT.contiguous() if is_tall else matrices
    for _ in range(5):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide.mT if is_tall else wide


def _tune_memory() -> None:
    # Nearly every batch has a new shape, and oneDNN's caches of those would grow to gigabytes.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "96")
    # glibc would hand each step's tensors back, and faulting them in again is a fifth of the time.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def _fastest_precision(device: str) -> torch.dtype:
    if device == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32
