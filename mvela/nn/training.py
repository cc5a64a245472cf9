"""The training loop, and running a network in batches."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from mvela.core import checks
from mvela.nn.cases import Inputs
from mvela.nn.network import ScoringNetwork
from mvela.selection.folds import grouped_folds

_INNER_FOLDS = 8  # one of them is held back
_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.1  # of the running statistics in batch normalisation
_WARM_UP = 0.15  # the share of the steps in which the learning rate rises


LossFunction: TypeAlias = Callable[[Tensor, Tensor], Tensor]  # from scores and targets to a number


class EarlyStopping(NamedTuple):
    """Hold some groups back for validation, and keep the epoch with the least error on them."""

    groups: Any
    error: LossFunction


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int

    def __post_init__(self) -> None:
        for name, least in (("epochs", 1), ("batch_size", 2), ("seed", 0)):
            object.__setattr__(self, name, checks.whole_number(name, getattr(self, name), least))
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate <= 1):
            raise ValueError(f"learning_rate must be in (0, 1], got {self.learning_rate!r}.")
        object.__setattr__(self, "learning_rate", float(self.learning_rate))


def resolve_device(device: str | None) -> torch.device:
    """The named device, or else a CUDA GPU if there is one."""
    usual = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=device or usual).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(f"Cannot use the device {device!r}: {error}") from None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the weights of new layers, and leave PyTorch's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def train(
    network: ScoringNetwork,
    loss: LossFunction,
    inputs: Inputs,
    targets: Tensor,
    settings: TrainingSettings,
    stopping: EarlyStopping | None,
) -> None:
    """Lower the loss; `targets` has one row a case."""
    rows = np.arange(len(targets))
    if stopping:
        rows, held_out = grouped_folds(stopping.groups, len(rows), _INNER_FOLDS, settings.seed)[-1]
    if len(rows) < 2:
        raise ValueError(f"A network needs 2 cases to train on, got {len(rows)}.")

    rng = np.random.default_rng(settings.seed)
    batches = max(len(rows) // settings.batch_size, 1)
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    steps = settings.epochs * batches

    def learning_rate_factor(step: int) -> float:
        return min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP), steps) / steps

    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, learning_rate_factor)
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)]
    lowest, best = math.inf, network.state_dict()  # these tensors follow the training
    for epoch in range(settings.epochs + 1):
        if epoch > 0:  # the untrained network is judged too
            network.train()
            for batch in np.array_split(rng.permutation(rows), batches):
                for norm in norms:  # or a short training would end with the initial statistics
                    norm.momentum = max(1 / (schedule.last_epoch + 1), _MOMENTUM)
                optimizer.zero_grad()
                loss(network(inputs.take(batch)), targets[batch]).backward()
                optimizer.step()
                schedule.step()
        network.eval()
        if stopping:
            scores = in_batches(network, inputs.take(held_out), settings.batch_size)
            if (error := float(stopping.error(scores, targets[held_out]))) <= lowest:
                lowest, best = error, copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    if not all(tensor.isfinite().all() for tensor in best.values()):
        raise ValueError(f"Training diverged; lower learning_rate from {settings.learning_rate}.")


def in_batches(forward: Callable[[Inputs], Tensor], inputs: Inputs, size: int) -> Tensor:
    batches = np.split(np.arange(len(inputs.features)), range(size, len(inputs.features), size))
    with torch.no_grad():
        return torch.cat([forward(inputs.take(rows)) for rows in batches])
