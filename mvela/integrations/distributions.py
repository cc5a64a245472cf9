"""scikit-learn's `param_distributions` as a space, and its configurations as their parameters."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import Hyperparameter
from scipy import stats

from mvela.core.space import Config

_BRANCH = "branch"
_TAIL = 0.001  # what is cut off an unbounded distribution, at each open end
_DRAWS = 256  # that stand for a distribution which can only be drawn from

Decoder = Callable[[Any], Any]


class SearchSpace:
    """A list is searched by index, and a distribution by quantile, so any objects can be values.

    Each dict of a list of dicts is a branch of one conditional space.
    """

    def __init__(self, given: Any, rng: np.random.RandomState) -> None:
        self._decoders: dict[str, tuple[str, Decoder]] | None = None
        if isinstance(given, cs.ConfigurationSpace):
            self.space = given
            return
        branches = [given] if isinstance(given, Mapping) else given
        if not branches or not all(isinstance(branch, Mapping) for branch in branches):
            raise TypeError(
                "param_distributions must be a dict, a list of dicts or a ConfigurationSpace, "
                f"got {given!r}."
            )
        switch = _index_parameter(_BRANCH, len(branches), ordered=False)
        parameters, conditions, self._decoders = [switch], [], {}
        for number, branch in enumerate(branches):
            for name, values in branch.items():
                parameter, decoder = _as_parameter(f"{number}: {name}", name, values, rng)
                self._decoders[parameter.name] = name, decoder
                parameters.append(parameter)
                if len(branches) > 1:
                    conditions.append(cs.EqualsCondition(parameter, switch, number))
        self.space = cs.ConfigurationSpace()
        self.space.add(parameters, conditions)

    def params(self, config: Config) -> dict[str, Any]:
        """The arguments for the estimator's `set_params`."""
        if self._decoders is None:
            return dict(config)
        active = (key for key in self._decoders if key in config)
        return {self._decoders[key][0]: self._decoders[key][1](config[key]) for key in active}


def _as_parameter(
    key: str, name: str, values: Any, rng: np.random.RandomState
) -> tuple[Hyperparameter, Decoder]:
    if isinstance(getattr(values, "dist", None), stats.rv_continuous):
        bounded = np.isfinite(values.support())
        # Some estimators exclude a bound, as most do C = 0, and a draw would never hit it.
        margins = np.where(bounded, 1e-6, _TAIL)
        return cs.Float(key, (margins[0], 1 - margins[1])), lambda share: float(values.ppf(share))
    if isinstance(getattr(values, "dist", None), type(stats.randint)):
        lowest, highest = map(int, values.support())
        count = highest - lowest + 1
        return _index_parameter(key, count, ordered=True), lambda index: lowest + index
    if hasattr(values, "rvs"):
        draws = [values.rvs(random_state=rng) for _ in range(_DRAWS)]
        values = list({repr(draw): draw for draw in draws}.values())
    if isinstance(values, str) or not isinstance(values, Iterable) or not (items := list(values)):
        raise TypeError(
            f"The parameter {name!r} needs a list of values or a distribution, got {values!r}."
        )
    if ordered := all(isinstance(item, Real) and not isinstance(item, bool) for item in items):
        items.sort()
    return _index_parameter(key, len(items), ordered), items.__getitem__


def _index_parameter(key: str, count: int, ordered: bool) -> Hyperparameter:
    if count == 1:
        return cs.Constant(key, 0)
    return cs.Integer(key, (0, count - 1)) if ordered else cs.Categorical(key, range(count))
