"""The two tables that every learner takes, as checked arrays."""

import numpy as np
import pandas as pd

from mvela.core import checks


def training_arrays(features: pd.DataFrame, costs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    for name, table, columns in (("features", features, 1), ("costs", costs, 2)):
        checks.instance_of(name, table, pd.DataFrame)
        if len(table) == 0 or table.shape[1] < columns:
            raise ValueError(f"{name} needs a row and {columns} column(s), got {table.shape}.")
        check_names(name, table)
    if not features.index.equals(costs.index):
        raise ValueError("features and costs must have the same index, with one row a case.")
    C = numbers("costs", costs)
    if not np.isfinite(C).all():
        row, column = np.argwhere(~np.isfinite(C))[0]
        raise ValueError(
            f"costs has {C[row, column]} for {costs.columns[column]!r} in row "
            f"{costs.index[row]!r}; give a failed run a finite penalty."
        )
    return numbers("features", features), C


def check_names(name: str, table: pd.DataFrame) -> None:
    if table.columns.has_duplicates or not all(isinstance(c, str) for c in table.columns):
        raise ValueError(f"{name} needs distinct text column names, got {list(table.columns)}.")


def numbers(name: str, table: pd.DataFrame) -> np.ndarray:
    try:
        return table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only: {error}.") from None
