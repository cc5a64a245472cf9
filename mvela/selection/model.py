"""A fitted cost model as plain data, and its file format."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from mvela.core import checks
from mvela.core.files import written_whole
from mvela.models.forest import Forest
from mvela.models.quantiles import finite_quantiles
from mvela.selection.familiarity import Familiarity

FORMAT_VERSION = 4
FLOAT32_LIMIT = 1e30  # trees split in single precision
_MAX_BYTES = 2_000_000_000


@dataclass(frozen=True, eq=False)
class CostModel:
    """Predicts how much more or less each solver costs than the single best one."""

    features: list[str]
    solvers: list[str]
    mean_costs: np.ndarray  # (solvers,) over the training cases
    ranges: np.ndarray  # (3, features): lowest, median and highest finite training value
    forest: Forest
    # (solvers,): the predicted gain that displaces each, where it is the single best of a portfolio
    margins: np.ndarray
    known: Familiarity
    radius: float  # the largest distance from the known cases at which predictions are used

    def extra_costs(self, X: np.ndarray) -> np.ndarray:
        return self.forest.predict_each(made_finite(X, self.ranges)).mean(axis=1)

    def is_familiar(self, X: np.ndarray) -> np.ndarray:
        return self.known.distances(made_finite(X, self.ranges)) <= self.radius

    def allowed(self, portfolio: Sequence[str] | None) -> list[int]:
        """The indices of a portfolio's solvers, and of the teams that they can form."""
        names = self.solvers if portfolio is None else checks.names("portfolio", portfolio)
        # A team that is not rated as such stands for its members.
        names = [
            part
            for name in names
            for part in (
                name.split("+") if name not in self.solvers and "+" in str(name) else [name]
            )
        ]
        for name in names:
            checks.one_of("solver in portfolio", name, self.solvers)
        usable = [name in names or set(name.split("+")) <= set(names) for name in self.solvers]
        return np.flatnonzero(usable).tolist()

    def choose(self, extra: np.ndarray, familiar: Any, allowed: Sequence[int]) -> np.ndarray:
        """Return a solver's index for each row of predictions."""
        columns = np.asarray(allowed)
        usual = self.mean_costs[columns].argmin()
        handicaps = np.where(np.arange(len(columns)) == usual, 0.0, self.margins[columns[usual]])
        promising = (extra[:, columns] + handicaps).argmin(axis=1)
        return columns[np.where(familiar, promising, usual)]


def ranges_of(X: np.ndarray) -> np.ndarray:
    """The lowest, median and highest finite value of each column, shape (3, columns)."""
    return finite_quantiles(X, [0, 0.5, 1]).T.clip(-FLOAT32_LIMIT, FLOAT32_LIMIT)


def made_finite(X: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Give an undefined feature its median, and hold the others within the training range."""
    lowest, median, highest = ranges
    return np.where(np.isnan(X), median, X.clip(lowest, highest))


def write(path: Path, model: CostModel, about: dict[str, Any]) -> None:
    """Write a NumPy archive whose JSON header includes `about`. It replaces `path` when whole."""
    header = {
        "format_version": FORMAT_VERSION,
        **about,
        "features": model.features,
        "solvers": model.solvers,
        "margins": model.margins.tolist(),
        "radius": model.radius,
    }
    arrays = {"mean_costs": model.mean_costs, "ranges": model.ranges, **vars(model.forest)}
    with written_whole(path) as file:
        np.savez_compressed(file, header=json.dumps(header), known=model.known.cases, **arrays)


def read(path: Path) -> tuple[CostModel, dict[str, Any]]:
    """Return the model and the header. Nothing in the file is unpickled or run."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
            raise ValueError(f"it unpacks to more than {_MAX_BYTES:,} bytes")
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        header = json.loads(str(arrays["header"]))
        if header["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"it has format version {header['format_version']}, from a newer mvela, and "
                f"this one reads up to {FORMAT_VERSION}; upgrade mvela"
            )
        known, radius = np.empty((0, len(header["features"]))), 0.0
        if header["format_version"] > 1:  # before that, every case was familiar
            known, radius = arrays["known"], float(header["radius"])
        if header["format_version"] < 4:  # one margin held for all portfolios
            header["margins"] = [header["margin"]] * len(header["solvers"])
        model = CostModel(
            features=list(header["features"]),
            solvers=list(header["solvers"]),
            mean_costs=arrays["mean_costs"],
            ranges=arrays["ranges"],
            forest=Forest(*(arrays[field.name] for field in fields(Forest))),
            margins=np.array(header["margins"], dtype=float),
            known=Familiarity(known),
            radius=radius,
        )
    inputs, outputs = len(model.features), len(model.solvers)
    shapes = (model.ranges.shape, model.mean_costs.shape, model.margins.shape, known.shape[1:])
    shapes_agree = shapes == ((3, inputs), (outputs,), (outputs,), (inputs,))
    numbers = (model.mean_costs, model.margins, model.ranges, known, *vars(model.forest).values())
    usable = all(a.dtype.char in "ilqfd" and np.isfinite(a).all() for a in numbers)
    if not (shapes_agree and usable and model.forest.is_sound(inputs, outputs)):
        raise ValueError("its arrays are damaged")
    if max(np.abs(a).max(initial=0) for a in (model.ranges, known)) > 2 * FLOAT32_LIMIT:
        raise ValueError("its features' values are damaged")
    if (len(set(model.features)), len(set(model.solvers))) != (inputs, outputs):
        raise ValueError("it names a feature or a solver twice")
    return model, header
