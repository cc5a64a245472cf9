"""Fit the network that corrects the sum of the clues, and write it to interaction_weights.py.

    python -m experiments.reading_columns.fit_interactions

Run it after `fit.py`, since it learns what that sum gets wrong. Its weights are drawn towards 0,
so the sum stands where the tables give no reason to correct it.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from experiments.reading_columns.fit import VARIANTS, fitting_tables, verdicts_on
from experiments.reading_columns.run import CACHE
from experiments.reading_columns.searches import Search
from experiments.reading_columns.tables import Generated, generate
from experiments.reading_columns.typed import typed_table
from mvela.readers.columns import interaction_weights
from mvela.readers.columns.interactions import ODDS_UNIT

TYPED, FURTHER = range(7000, 7800), range(20000, 21500)
UNITS, TOWARDS_ZERO = 8, 3.5


def tables() -> Iterator[Generated]:
    yield from fitting_tables()
    for seed in FURTHER:
        if Search(seed).method != "gp":  # which takes the longest
            yield from (generate(seed, variant, CACHE) for variant in range(VARIANTS))
    yield from map(typed_table, TYPED)


def fit(examples: list[tuple[dict[str, float], bool]]) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the weights of the inputs and of the units, from columns and their truths."""
    frame = pd.DataFrame([inputs for inputs, _ in examples], dtype=float).fillna(0)
    frame = frame.sort_index(axis=1)
    inputs, odds = frame.to_numpy(), ODDS_UNIT * frame["odds"].to_numpy()
    signs = np.array([1 if is_setting else -1 for _, is_setting in examples])

    def split(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[UNITS:].reshape(-1, 1 + UNITS), vector[:UNITS]

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        weights, units = split(vector)
        sums = inputs @ weights
        hidden = np.tanh(sums[:, 1:])
        margins = signs * (odds + sums[:, 0] + hidden @ units)
        slopes = -signs * expit(-margins)
        by_sum = slopes[:, None] * np.column_stack([np.ones(len(sums)), units * (1 - hidden**2)])
        gradient = np.append(slopes @ hidden, inputs.T @ by_sum) + 2 * TOWARDS_ZERO * vector
        return np.logaddexp(0, -margins).sum() + TOWARDS_ZERO * vector @ vector, gradient

    start = np.random.default_rng(0).normal(0, 0.1, UNITS + frame.shape[1] * (1 + UNITS))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}).x
    weights, units = split(found.round(2) + 0.0)
    return pd.DataFrame(weights, index=frame.columns), units


def write(weights: pd.DataFrame, units: np.ndarray) -> None:
    rows = [f'    "{name}": {row.tolist()},' for name, row in weights.iterrows()]
    lines = [f"UNITS = {units.tolist()}", "INPUTS = {", *rows, "}\n"]
    file = Path(interaction_weights.__file__)
    file.write_text(file.read_text().partition("UNITS =")[0] + "\n".join(lines))


if __name__ == "__main__":
    examples = [
        (verdict.inputs, name in table.parameters)
        for table in tables()
        for name, verdict in verdicts_on(table).items()
        if verdict.inputs
    ]
    write(*fit(examples))
