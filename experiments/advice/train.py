"""Fit the shipped forecast to the training cases: python -m experiments.advice.train"""

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from experiments.advice.cases import gains_within, stored_cases
from mvela.analysis.shipped import FORMAT_VERSION
from mvela.selection.gain_model import LEVELS, SHIPPED, USUAL_BUDGET, GainModel, standardised

SHIPPED_GROUPS = ("progress", "search", "model", "local_model")
BUDGETS = (5, 10, 25, 50, 100, 200)
_UNITS, _EPOCHS, _BATCH = 32, 20, 256
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 6e-3, 3e-3, 0.1


def fitted(cases: pd.DataFrame, groups: tuple[str, ...], networks: int = 5) -> GainModel:
    """Maximise the likelihood of whether each level was passed, for each budget and scale."""
    cases = cases.dropna(subset="shown_spread")
    names = [name for name in cases if name.partition(".")[0] in groups]
    inputs = cases[names].replace([np.inf, -np.inf], np.nan)
    centres, widths = inputs.mean().to_numpy(), inputs.std().clip(lower=1e-6).to_numpy()
    X = standardised(inputs.to_numpy(), centres, widths)
    gains = np.stack([gains_within(cases, budget) for budget in BUDGETS], axis=1)
    gains = np.stack([gains / cases[["shown_spread"]].to_numpy(), gains], axis=2)[..., None]
    log_budgets = np.log(np.outer(cases["success_rate"], BUDGETS) / USUAL_BUDGET)[..., None, None]
    tensors = [torch.tensor(a).float() for a in (X, log_budgets, gains > LEVELS, ~np.isnan(gains))]
    hidden, output = zip(*(_network(*tensors, seed) for seed in range(networks)), strict=True)
    return GainModel(np.array(names), centres, widths, np.array(hidden), np.array(output))


def _network(
    X: torch.Tensor, log_budgets: torch.Tensor, passed: torch.Tensor, known: torch.Tensor, seed: int
) -> list[np.ndarray]:
    """Train one network of `GainModel`. The targets have the shape (cases, budgets, 2, levels)."""
    torch.manual_seed(seed)
    layers = torch.nn.Linear(X.shape[1], _UNITS), torch.nn.Linear(_UNITS, 2 * (1 + len(LEVELS)))
    weights = {"params": [layer.weight for layer in layers], "weight_decay": _WEIGHT_DECAY}
    biases = {"params": [layer.bias for layer in layers]}
    optimizer, steps = (
        torch.optim.Adam([weights, biases], _LEARNING_RATE),
        _EPOCHS * len(X) // _BATCH,
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    with torch.no_grad():  # the rate starts out nearly level, so that no chance is next to 0
        layers[1].bias.view(2, -1)[:, 2:] = -1.5
    for _ in range(steps):
        rows = torch.randint(len(X), (_BATCH,))
        units = functional.silu(layers[0](functional.dropout(X[rows], _DROPOUT)))
        outputs = layers[1](units).view(_BATCH, 1, 2, -1)
        power, first, drops = outputs.tensor_split([1, 2], dim=-1)
        log_rates = torch.cat([first, -functional.softplus(drops)], dim=-1).cumsum(dim=-1)
        rates = (log_rates + functional.softplus(power) * log_budgets[rows]).clamp(-15, 5).exp()
        losses = torch.where(passed[rows] > 0, -torch.log(-torch.expm1(-rates)), rates)
        optimizer.zero_grad()
        ((losses * known[rows]).sum() / known[rows].sum() / len(LEVELS)).backward()
        optimizer.step()
        schedule.step()
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]


if __name__ == "__main__":
    model = fitted(stored_cases("training"), SHIPPED_GROUPS)
    np.savez_compressed(SHIPPED, format_version=FORMAT_VERSION, **vars(model))
