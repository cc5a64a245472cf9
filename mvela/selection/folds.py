"""Folds that keep each group of cases on one side."""

from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks

Folds = list[tuple[np.ndarray, np.ndarray]]


def group_numbers(groups: Any, rows: int) -> np.ndarray:
    """Number the groups from 0, in the order in which they first appear."""
    numbers, _ = pd.factorize(pd.Series(list(groups)), use_na_sentinel=False)
    if len(numbers) != rows:
        raise ValueError(f"groups has {len(numbers)} entries for {rows} cases.")
    return numbers


def grouped_folds(groups: Any, rows: int, folds: int, seed: int) -> Folds:
    """Return the training and test rows of each fold; no group is on both sides."""
    numbers = group_numbers(groups, rows)
    distinct = numbers.max(initial=0) + 1
    if distinct < 2:
        raise ValueError("groups must name at least 2 groups, so that one can be held out.")
    count = min(checks.whole_number("folds", folds, 2), distinct)
    fold_of = np.random.default_rng(seed).permutation(distinct)[numbers] % count
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(count)]
