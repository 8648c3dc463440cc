"""The optimiser's loop: seeded, in mixed precision where that pays, with checkpoints."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from intently_models.errors import ModelError

WARM_UP_SHARE = 0.1

Progress = Callable[[str, int, int], None]  # the stage, its steps done, and all its steps


@dataclass(frozen=True)
class Run:
    seed: int = 0
    device: str = "cpu"
    progress: Progress = lambda stage, done, steps: None
    """May raise, to stop the run."""
    checkpoints: Path | None = None
    checkpoint_seconds: float = 60

    def random(self, purpose: str) -> Random:
        return Random(f"{self.seed} {purpose}")

    def has_bfloat16(self) -> bool:
        """It needs no loss scaling, and pays only where the hardware has it."""
        if torch.device(self.device).type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return self.device.startswith("cpu") and bool(torch.cpu._is_avx512_bf16_supported())

    def autocast(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=self.has_bfloat16())


def choose_device(wanted: str | None = None) -> str:
    """The best that this machine has, unless one is named."""
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in found.items() if there]
    numbered = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if wanted not in (None, *available, *numbered, *(f"{kind}:0" for kind in available)):
        choices = " or ".join([*available, *numbered])
        raise ModelError(f"PyTorch finds no device {wanted!r} here. Choose {choices}.")
    return wanted or available[0]


def optimise(
    stage: str,
    rates: Sequence[tuple[float, Sequence[Tensor]]],
    steps: int,
    loss_of: Callable[[Random], Tensor],
    run: Run,
) -> None:
    """Each step draws from a generator of its own, so a resumed run ends where an unbroken one would."""
    parameters = [parameter for _, group in rates for parameter in group]
    groups = [{"params": list(group), "lr": rate} for rate, group in rates]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.0, fused=run.device != "mps")
    checkpoint = run.checkpoints / f"{stage}.safetensors" if run.checkpoints else None
    first = _resume(checkpoint, parameters, optimiser) if checkpoint and checkpoint.is_file() else 0
    saved_at = time.monotonic()
    for step in range(first, steps):
        run.progress(stage, step, steps)
        random = run.random(f"{stage} {step}")
        torch.manual_seed(random.getrandbits(63))
        pace = min(
            (step + 1) / math.ceil(WARM_UP_SHARE * steps), (steps - step) / (1 - WARM_UP_SHARE) / steps
        )
        for group, (rate, _) in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * pace
        loss_of(random).backward()
        if not nn.utils.clip_grad_norm_(parameters, 1.0).isfinite():
            raise ModelError(f"Training diverged at step {step + 1} of the stage {stage!r}. Lower its rate.")
        optimiser.step()
        optimiser.zero_grad()
        if checkpoint and (step + 1 == steps or time.monotonic() - saved_at >= run.checkpoint_seconds):
            if step + 1 == steps:
                optimiser.state.clear()
            _save(checkpoint, step + 1, parameters, optimiser)
            saved_at = time.monotonic()
    run.progress(stage, steps, steps)


def average_rounds(
    parameters: Sequence[nn.Parameter], rounds: int, train: Callable[[int], None], keep: float = 1
) -> None:
    """Each round, numbered from 1, starts from the same weights. `keep` of their mean change is kept."""
    start = parameters_to_vector(parameters).detach()
    change = torch.zeros_like(start)
    for number in range(1, rounds + 1):
        train(number)
        change += (parameters_to_vector(parameters).detach() - start) / rounds
        vector_to_parameters(start.clone(), parameters)
    vector_to_parameters(start + keep * change, parameters)


def _save(path: Path, step: int, parameters: list[Tensor], optimiser: torch.optim.Optimizer) -> None:
    tensors = {"step": torch.tensor(step)}
    for index, parameter in enumerate(parameters):
        tensors[f"{index}"] = parameter.detach().clone()
        tensors |= {f"{index}.{name}": value for name, value in optimiser.state[parameter].items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file(tensors, partial)
    partial.replace(path)


def _resume(path: Path, parameters: list[Tensor], optimiser: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    step = int(tensors.pop("step"))
    state: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        index, _, name = key.partition(".")
        if name:
            state.setdefault(int(index), {})[name] = tensor
        else:
            parameters[int(index)].data.copy_(tensor)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return step
