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
        """Return the relative ERT of each solver if it starts only after a design is paid for.

        Parameters
        ----------
        points_per_dimension : int
            The size of the design, divided by the dimension of the function.

        Returns
        -------
        DataFrame
            It has the rows and columns of `relative_ert`.
        """
        checks.whole_number("points_per_dimension", points_per_dimension, 0)
        points = points_per_dimension * self.best_ert.index.get_level_values("dimension")
        return self.relative_ert.add(points.to_numpy() / self.best_ert, axis=0)


def bbob_properties(data: Folder = None) -> pd.DataFrame:
    """Read the high-level properties of the 24 BBOB functions as Prager labels them.

    The file `high_level_properties.csv` is not shipped with mvela. Copy it from
    github.com/Reiyan/pflacco_experiment.

    Parameters
    ----------
    data : path, optional
        The folder that holds the data. By default it is the one that `$MVELA_BBOB_DATA` names.

    Returns
    -------
    DataFrame
        It has a row for each function and a column for each property.

    Examples
    --------
    A file with two made-up rows stands in for the published one here.

    >>> from pathlib import Path
    >>> _ = Path("high_level_properties.csv").write_text("fid,multimodality\\n1,none\\n3,high")
    >>> bbob_properties(".").loc[3, "multimodality"]
    'high'
    """
    table = _read("high_level_properties.csv", ["fid", "multimodality"], data)
    return table.set_index("fid").rename_axis("function")


def twelve_solvers(data: Folder = None) -> SolverTable:
    """Read what the twelve solvers of Kerschke and Trautmann (2019) cost on BBOB.

    The two files are not shipped with mvela. Copy `relert_12_solvers.csv` from
    github.com/BradWangW/GeoPAS, and `feat_costs.csv` from github.com/kerschke/ssaad2023.

    Parameters
    ----------
    data : path, optional
        The folder that holds the data. By default it is the one that `$MVELA_BBOB_DATA` names.

    Returns
    -------
    SolverTable
        Its `relative_ert` has a row for each function in 2, 3, 5 and 10 dimensions, with each
        solver's expected running time (ERT) divided by the best one. `best_ert` is that best time,
        and `charged()` adds the price of a design to the table.

    Examples
    --------
    Files with one made-up row stand in for the published ones here.

    >>> from pathlib import Path
    >>> _ = Path("relert_12_solvers.csv").write_text("Problem,Dim,HCMA,MCS\\nf1,2,1.0,4.0")
    >>> _ = Path("feat_costs.csv").write_text("fid,dim,initialization\\n1,2,2.0")
    >>> twelve_solvers(".").charged(points_per_dimension=50).loc[1, 2].to_dict()
    {'HCMA': 3.0, 'MCS': 6.0}
    """
    relative = _read("relert_12_solvers.csv", ["Problem", "Dim"], data)
    relative["Problem"] = relative["Problem"].str.removeprefix("f").astype(int)
    relative = relative.set_index(["Problem", "Dim"]).rename_axis(_CELL).sort_index()
    # A column is a solver, an underscore and its author, but one solver has an underscore too.
    relative.columns = [name.replace("M_LSL", "MLSL").partition("_")[0] for name in relative]
    prices = _read("feat_costs.csv", ["fid", "dim", "initialization"], data)
    price = prices.set_index(["fid", "dim"])["initialization"].rename_axis(_CELL)
    points = _PRICED_POINTS * relative.index.get_level_values("dimension").to_numpy()
    return SolverTable(relative, (points / price.loc[relative.index]).rename("best_ert"))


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
