"""Principal components: in how many directions do the rows, and y with them, spread?"""

import numpy as np

from mvela.features.declarations import SHARE, Family, Option
from mvela.features.landscape import Landscape
from mvela.features.result import Values

COST = "O(n d² + d³)"
_NEEDED = "Share of the components needed to explain 90 % of the"
_FIRST = "Share that the first component explains of the"
FEATURES = tuple(
    family
    for name, what in (("expl_var", _NEEDED), ("expl_var_PC1", _FIRST))
    for family in (
        Family(f"{name}.cov_x", f"{what} covariance of X.", "monotone", "uniform"),
        Family(f"{name}.cor_x", f"{what} correlation of X.", "monotone", "affine"),
        Family(f"{name}.cov_init", f"{what} covariance of X and y.", "shift", "shift"),
        Family(f"{name}.cor_init", f"{what} correlation of X and y."),
    )
)
OPTIONS = {"share": Option(0.9, "Of the variance, for `expl_var` to reach.", SHARE)}
_ROUNDING = 1e-12


def compute(landscape: Landscape, wanted: tuple[str, ...], share: float) -> Values:
    varying = np.append(landscape.varying, not landscape.flat)
    columns = np.vstack([landscape.columns, landscape.y])[varying]
    columns -= columns.mean(axis=1)[:, None]
    sizes = np.abs(columns).max(axis=1)
    columns /= sizes[:, None]  # so that no square underflows
    scatter = columns @ columns.T

    values: Values = {}
    for part, included in (("x", varying[:-1]), ("init", varying)):
        count = np.count_nonzero(included)
        for kind in ("cov", "cor"):
            needed, first = f"expl_var.{kind}_{part}", f"expl_var_PC1.{kind}_{part}"
            if count == 0:
                values[needed] = values[first] = "no column varies"
            elif needed in wanted or first in wanted:
                block = scatter[:count, :count]
                scales = sizes[:count] / sizes[:count].max()
                if kind == "cor":
                    scales = block.diagonal() ** -0.5
                explained = np.linalg.eigvalsh(block * scales * scales[:, None])[::-1].cumsum()
                explained /= explained[-1]
                components = np.count_nonzero(explained < share - _ROUNDING) + 1
                values[needed] = components / (count if kind == "cor" else len(included))
                values[first] = explained[0]
    return values
