"""How much some columns tell of another: small regressions that chance cannot flatter."""

import math

import numpy as np

from mvela.readers.columns.column import Column

_MOST_PREDICTORS = 8


def explained(
    target: np.ndarray, columns: list[Column], rows: np.ndarray
) -> tuple[float, np.ndarray]:
    """Regress the target on those columns that help. Return the information and the residuals."""
    target = rest = target[rows] - target[rows].mean()
    count = len(target)
    chosen: list[np.ndarray] = []
    bases = [column.basis_on(rows) for column in columns]
    bases.sort(key=lambda basis: -np.square(target @ basis).sum())
    for basis in bases[:_MOST_PREDICTORS]:
        # With few rows, only a straight line can be afforded.
        terms = max(basis[:, :1], basis, key=lambda terms: information_in(rest, terms))
        if (
            information_in(rest, terms) > 0
            and sum(len(each) for each in chosen) + terms.shape[1] + 3 <= count
        ):
            chosen.append(terms.T)
            rest = rest - terms @ (rest @ terms)
    if not chosen:
        return 0.0, target
    joint = np.linalg.qr(np.vstack(chosen).T)[0]
    return information_in(target, joint), target - joint @ (target @ joint)


def information_in(target: np.ndarray, basis: np.ndarray) -> float:
    """What an orthonormal basis tells of a centred target, in nats a row, beyond chance (BIC)."""
    rows, terms = basis.shape
    if rows < terms + 3 or not terms or (total := target @ target) < 1e-12:
        return 0.0
    along = target @ basis
    unexplained = max(1 - along @ along / total, 1e-3)
    return (-(rows - terms - 1) * math.log(unexplained) - terms * math.log(rows + 10)) / (2 * rows)
