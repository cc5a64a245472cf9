"""The training loop, and running a network in batches."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from mvela import checks
from mvela.nn.cases import Inputs
from mvela.nn.network import Network
from mvela.selection.folds import grouped_folds

_INNER_FOLDS = 8  # one of them is held back
_WEIGHT_DECAY = 0.05
_WARM_UP = 0.15  # the share of the steps in which the learning rate rises


class Goal(Protocol):
    """What a network is trained for. `targets` has one row a case."""

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        """What the gradient lowers."""

    def error(self, scores: Tensor, targets: Tensor) -> Tensor:
        """What the network's decisions cost."""


@dataclass(frozen=True)
class Settings:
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


def chosen_device(device: str | None) -> torch.device:
    """The named device, or else a CUDA GPU if there is one."""
    try:
        return torch.empty(
            0, device=device or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(f"Cannot use the device {device!r}: {error}") from None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the weights of new layers, and leave PyTorch's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def train(
    network: Network, goal: Goal, inputs: Inputs, targets: Tensor, groups: Any, settings: Settings
) -> None:
    """With groups, some are held back, and the epoch that does best on them is kept."""
    rows, held_back = np.arange(len(targets)), None
    if groups is not None:
        rows, held_back = grouped_folds(groups, len(rows), _INNER_FOLDS, settings.seed)[-1]
    if len(rows) < 2:
        raise ValueError(f"A network needs 2 cases to train on, got {len(rows)}.")

    epochs = _epochs(network, goal, inputs, targets, rows, settings)
    lowest, best = math.inf, None
    for _ in epochs:
        if held_back is not None:
            network.eval()
            scores = in_batches(network, inputs.take(held_back), settings.batch_size)
            if (error := float(goal.error(scores, targets[held_back]))) <= lowest:
                lowest, best = error, copy.deepcopy(network.state_dict())
    if best is not None:
        network.load_state_dict(best)
    network.eval()


def in_batches(forward: Callable[[Inputs], Tensor], inputs: Inputs, size: int) -> Tensor:
    batches = np.split(np.arange(len(inputs.features)), range(size, len(inputs.features), size))
    with torch.no_grad():
        return torch.cat([forward(inputs.take(rows)) for rows in batches])


def _epochs(
    network: Network,
    goal: Goal,
    inputs: Inputs,
    targets: Tensor,
    rows: np.ndarray,
    settings: Settings,
) -> Iterator[None]:
    """Train on `rows`, pausing before the first epoch and after each."""
    rng = np.random.default_rng(settings.seed)
    batches = max(len(rows) // settings.batch_size, 1)
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    steps = settings.epochs * batches
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP), steps) / steps,
    )
    yield
    for _ in range(settings.epochs):
        network.train()
        for batch in np.array_split(rng.permutation(rows), batches):
            optimizer.zero_grad()
            goal.loss(network(inputs.take(batch)), targets[batch]).backward()
            optimizer.step()
            schedule.step()
        yield
