"""Keep the old trials of a space in which parameters have since been frozen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ConfigSpace import Constant

from mvela.core.samples import Sample
from mvela.core.space import Layout


class FrozenParameters:
    """Solvers search the space as it is given, and see every trial at the frozen values.

    The history and the log are in the `thawed` space, so each trial keeps the values that it really
    had. Both layouts have the same columns. Without frozen parameters they are the same object.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = self.thawed = layout
        if any(isinstance(p.source, Constant) and p.source.meta for p in layout.parameters):
            from mvela.readers.revision import thawed_space  # readers take long to import

            self.thawed = Layout(thawed_space(layout.space))
        pairs = enumerate(zip(layout.parameters, self.thawed.parameters, strict=True))
        codes = {
            column: before.encode(now.decode(0))
            for column, (now, before) in pairs
            if isinstance(now.source, Constant) and not isinstance(before.source, Constant)
        }
        self._columns, self._codes = list(codes), list(codes.values())

    def as_searched(self, trials: Sample) -> Sample:
        """Move trials of the thawed space to the frozen values."""
        if self.thawed is self._layout:
            return trials
        points = trials.points.copy()
        points[:, self._columns] = 0  # the code of a constant
        return replace(trials, layout=self._layout, points=points)

    def as_evaluated(self, history: Sample, given: Sequence[Sample]) -> Sample:
        """Place a run's history in the thawed space. It starts with the trials that were given."""
        if self.thawed is self._layout:
            return history
        points, true = history.points.copy(), np.vstack([sample.points for sample in given])
        points[:, self._columns] = self._codes
        points[: len(true)] = true
        return replace(history, layout=self.thawed, points=points)
