"""The configurations and trials that a run is given, checked against its space."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs

if TYPE_CHECKING:
    from mvela.models.transfer import EarlierRuns

_MAX_EARLIER = 1000


def first_points(layout: Layout, first: Any) -> np.ndarray:
    """The configurations to try first, as points, with the space's defaults where they are open."""
    configs = [] if first is None else [first] if isinstance(first, Mapping) else first
    if not (isinstance(configs, Sequence) and all(isinstance(c, Mapping) for c in configs)):
        raise TypeError(f"first must be a list of dicts, got {first!r}.")
    defaults = {name: parameter.default_value for name, parameter in layout.space.items()}
    try:
        return encode_configs(layout, [defaults | dict(config) for config in configs])
    except ValueError as error:
        raise ValueError(f"first does not fit the space. {error}") from None


def warm_trials(layout: Layout, warm_start: Sample | None, maximize: bool | None) -> Sample:
    """Return the warm start, which may be empty, in the columns and codes of `layout`."""
    maximize = None if maximize is None else checks.flag("maximize", maximize)
    if warm_start is None:
        return Sample.from_trials(layout, [], [], bool(maximize))
    start = _in_layout("warm_start", warm_start, layout)
    if maximize is not None and maximize != warm_start.maximize:
        raise ValueError(
            f"warm_start has maximize={warm_start.maximize}, but this run has maximize={maximize}."
        )
    return start


def without(trials: Sample, others: Sample) -> Sample:
    """The trials that are not also among the others, with the same value."""
    own, known = ([row.tobytes() for row in np.c_[s.masked, s.values]] for s in (trials, others))
    repeated = set(known)
    return trials.take(np.flatnonzero([key not in repeated for key in own]))


def earlier_runs(layout: Layout, earlier: Sequence[Sample]) -> "EarlierRuns":
    from mvela.models.transfer import EarlierRuns

    runs = [earlier] if isinstance(earlier, Sample) else earlier
    if not isinstance(runs, Sequence):
        raise TypeError(f"earlier must be a list of Samples, got {type(earlier).__name__}.")
    checks.whole_number("The number of earlier runs", len(runs), 0, _MAX_EARLIER)
    return EarlierRuns(layout, [_in_layout(f"earlier[{n}]", r, layout) for n, r in enumerate(runs)])


def _in_layout(name: str, trials: Sample, layout: Layout) -> Sample:
    checks.instance_of(name, trials, Sample)
    try:
        return trials.in_layout(layout)
    except ValueError as error:
        raise ValueError(f"{name} does not fit the space. {error}") from None
