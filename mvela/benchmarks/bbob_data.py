"""Published tables about the BBOB functions. They are read from a folder, and are not shipped."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from mvela.benchmarks.yahpo_data import Folder
from mvela.core import checks

_ORIGINS = {
    "high_level_properties.csv": "github.com/Reiyan/pflacco_experiment",
    "relert_12_solvers.csv": "github.com/BradWangW/GeoPAS",
    "feat_costs.csv": "github.com/kerschke/ssaad2023",
}
_CELL = ["function", "dimension"]
_PRICED_POINTS = 50  # for each dimension, in the column `initialization` of feat_costs.csv


@dataclass(frozen=True)
class SolverTable:
    """What solvers cost on BBOB, with one row for each function and dimension.

    Attributes
    ----------
    relative_ert : DataFrame
        Each solver's expected running time over the row's best; 36,690.3 means "never solved".
    best_ert : Series
        That best time, in evaluations.
    """

    relative_ert: pd.DataFrame
    best_ert: pd.Series

    def charged(self, points_per_dimension: int = 50) -> pd.DataFrame:
        """The relative ERT of a solver that starts after a design has been paid for."""
        checks.whole_number("points_per_dimension", points_per_dimension, 0)
        points = points_per_dimension * self.best_ert.index.get_level_values("dimension")
        return self.relative_ert.add(points.to_numpy() / self.best_ert, axis=0)


def bbob_properties(data: Folder = None) -> pd.DataFrame:
    """Return the high-level properties as Prager labels them, with one row a function.

    `data` is the folder of the file, by default `$MVELA_BBOB_DATA`.
    """
    table = _read("high_level_properties.csv", ["fid", "multimodality"], data)
    return table.set_index("fid").rename_axis("function")


def twelve_solvers(data: Folder = None) -> SolverTable:
    """Return the portfolio of Kerschke and Trautmann (2019) in 2, 3, 5 and 10 dimensions.

    `data` is the folder of the files, by default `$MVELA_BBOB_DATA`.
    """
    relative = _read("relert_12_solvers.csv", ["Problem", "Dim"], data)
    relative["Problem"] = relative["Problem"].str.removeprefix("f").astype(int)
    relative = relative.set_index(["Problem", "Dim"]).rename_axis(_CELL).sort_index()
    relative.columns = [name.partition("_")[0] for name in relative.rename(columns=_mended)]
    prices = _read("feat_costs.csv", ["fid", "dim", "initialization"], data)
    price = prices.set_index(["fid", "dim"])["initialization"].rename_axis(_CELL)
    points = _PRICED_POINTS * relative.index.get_level_values("dimension").to_numpy()
    return SolverTable(relative, (points / price.loc[relative.index]).rename("best_ert"))


def _mended(column: str) -> str:
    """A column is a solver, an underscore and its author, but one solver has an underscore too."""
    return column.replace("M_LSL", "MLSL")


def _read(name: str, columns: list[str], data: Folder) -> pd.DataFrame:
    folder = data or os.environ.get("MVELA_BBOB_DATA")
    if not folder or not (path := Path(folder).expanduser() / name).is_file():
        raise FileNotFoundError(
            f"{name} is not in {folder or 'any known folder'}. Copy it from {_ORIGINS[name]}, and "
            "name its folder with data= or MVELA_BBOB_DATA."
        )
    table = pd.read_csv(path)
    if missing := [column for column in columns if column not in table]:
        raise ValueError(f"{path} lacks the columns {missing}; copy it from {_ORIGINS[name]}.")
    return table
