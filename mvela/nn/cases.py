"""What users give a network, as the arrays that it takes."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mvela.analysis.preprocessing import preprocess
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.nn.views import MAX_COLUMNS, View

SAMPLE = "sample"  # the column that holds the samples

CasesLike: TypeAlias = pd.DataFrame | Mapping[str, Any] | Sample | Iterable[Sample]

# Validation shows each sample to several networks. It is prepared once, for the latest view.
_prepared: WeakKeyDictionary[Sample, tuple[View, Any]] = WeakKeyDictionary()


class Inputs(NamedTuple):
    features: np.ndarray  # (cases, features), of which there may be none
    samples: list[Any]  # as the view prepares them; empty without a view

    def take(self, rows: np.ndarray) -> "Inputs":
        samples = [self.samples[row] for row in rows] if self.samples else []
        return Inputs(self.features[rows], samples)


def as_table(cases: CasesLike, index: pd.Index | None = None) -> pd.DataFrame:
    """One row a case. Cases that are no table yet get `index`, if that is as long."""
    if isinstance(cases, pd.DataFrame):
        return cases
    if isinstance(cases, pd.Series):
        return cases.to_frame(SAMPLE)
    if isinstance(cases, Mapping):
        table = pd.DataFrame([dict(cases)])
    elif isinstance(cases, Sample):
        table = pd.DataFrame({SAMPLE: [cases]})
    elif isinstance(cases, Iterable) and not isinstance(cases, str | np.ndarray):
        table = pd.DataFrame({SAMPLE: list(cases)})
    else:
        raise TypeError(f"cases must be a DataFrame or samples, got {type(cases).__name__}.")
    return table.set_axis(index) if index is not None and len(index) == len(table) else table


def prepared_samples(table: pd.DataFrame, view: View | None) -> list[Any]:
    if view is None:
        return []
    if SAMPLE not in table:
        raise ValueError(f"{type(view).__name__} need samples: a list, or a column {SAMPLE!r}.")
    return [_prepare(sample, view, label) for label, sample in table[SAMPLE].items()]


def _prepare(sample: Sample, view: View, label: Any) -> Any:
    try:
        checks.instance_of(SAMPLE, sample, Sample)
        if _prepared.get(sample, [None])[0] != view:
            X, y = preprocess(sample, encoding=view.encoding)
            if X.shape[1] > MAX_COLUMNS:
                raise ValueError(f"A network takes {MAX_COLUMNS} columns, got {X.shape[1]}.")
            _prepared[sample] = view, view.prepare(X, y)
    except (TypeError, ValueError) as error:
        error.add_note(f"This concerns the case {label!r}.")
        raise
    return _prepared[sample][1]
