"""scikit-learn's `param_distributions` as two spaces: one to search, and one to show.

Solvers search the codes that `distributions.py` defines, and each dict of a list is a branch with
parameters of its own. Users see their own names and values, and so do later searches.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import Hyperparameter

from mvela.core.samples import Sample
from mvela.core.space import Config, Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.space.parameters import BOUND_DECIMALS, widened_bounds
from mvela.integrations.distributions import (
    Continuous,
    Domain,
    Listed,
    domain_of,
    index_parameter,
    label_of,
)

_BRANCH = "branch"
_BRANCH_SUFFIX = re.compile(r" \(branch \d+\)$")


class SearchSpace:
    """The `space` that solvers search, and the ways between its codes and the user's values."""

    def __init__(self, given: Any, rng: np.random.RandomState) -> None:
        dicts = [given] if isinstance(given, Mapping) else given
        if not dicts or not all(isinstance(entries, Mapping) for entries in dicts):
            raise TypeError(
                "param_distributions must be a dict, a list of dicts or a ConfigurationSpace, "
                f"got {given!r}."
            )
        self._branches = [
            {name: domain_of(name, values, rng) for name, values in entries.items()}
            for entries in dicts
        ]
        switch = index_parameter(_BRANCH, len(dicts), ordered=False)
        parameters, conditions = [switch], []
        for number, branch in enumerate(self._branches):
            for name, values in branch.items():
                parameters.append(values.coded(_coded_name(number, name)))
                if len(dicts) > 1:
                    conditions.append(cs.EqualsCondition(parameters[-1], switch, number))
        self.space = cs.ConfigurationSpace()
        self.space.add(parameters, conditions)

    def params(self, config: Config) -> dict[str, Any]:
        """The arguments for the estimator's `set_params`."""
        number = config[_BRANCH]
        entries = self._branches[number].items()
        return {name: values.value(config[_coded_name(number, name)]) for name, values in entries}

    def shown(self, history: Sample) -> Sample:
        """The trials of this space in the user's names and values."""
        shown = _ShownSpace(self._branches)
        configs = [shown.config(config[_BRANCH], self.params(config)) for config in history.configs]
        points = encode_configs(shown.layout, configs)
        return Sample.from_trials(shown.layout, points, history.records, history.maximize)

    def coded(self, earlier: Sample, settings: Mapping[str, Any]) -> Sample:
        """The trials of another search whose values lie in this space, as its codes.

        A parameter that the other search did not vary is taken to have had its value in
        `settings`, which are the estimator's own.
        """
        names = {name for branch in self._branches for name in branch}
        if names.isdisjoint(_BRANCH_SUFFIX.sub("", name) for name in earlier.layout.names):
            raise ValueError(
                f"An earlier search has none of the parameters {sorted(names)}, "
                f"but {earlier.layout.names}."
            )
        configs = [self._matching(config, settings) for config in earlier.configs]
        kept, layout = earlier.take([config is not None for config in configs]), Layout(self.space)
        points = encode_configs(layout, [config for config in configs if config is not None])
        return Sample(layout, points, kept.values, kept.records, kept.maximize)

    def _matching(self, trial: Config, settings: Mapping[str, Any]) -> Config | None:
        """The codes of a trial in the most alike branch that holds its values, if any does."""
        given = {_BRANCH_SUFFIX.sub("", name): value for name, value in trial.items()}
        differences = [len(branch.keys() ^ given.keys()) for branch in self._branches]
        for number in np.argsort(differences, kind="stable").tolist():
            branch = self._branches[number]
            codes = {name: branch[name].code(given[name]) for name in branch.keys() & given.keys()}
            if None in codes.values() or (branch and not codes):
                continue
            for name in branch.keys() - given.keys():
                code = branch[name].code(settings.get(name))
                codes[name] = branch[name].coded(name).default_value if code is None else code
            return {_BRANCH: number} | {_coded_name(number, n): code for n, code in codes.items()}
        return None


class _ShownSpace:
    """One parameter for each of the user's names, which is active in the branches that have it."""

    def __init__(self, branches: list[dict[str, Domain]]) -> None:
        by_name: dict[str, dict[int, Domain]] = defaultdict(dict)
        for number, branch in enumerate(branches):
            for name, values in branch.items():
                by_name[name][number] = values
        for name, entries in list(by_name.items()):
            if not _fit_one_parameter(list(entries.values())):
                del by_name[name]
                by_name |= {f"{name} (branch {n})": {n: values} for n, values in entries.items()}
        switch = next(
            (name for name in by_name if _tells_apart(by_name[name], len(branches))), None
        )
        self._counter = None  # the name of the branch's number, where nothing else tells it
        if switch is None and (len(branches) > 1 or not by_name):
            switch = self._counter = f"{_BRANCH} number" if _BRANCH in by_name else _BRANCH
            by_name[switch] = {number: Listed([number]) for number in range(len(branches))}

        parameters = {
            name: _shown_parameter(name, list(entries.values()), is_switch=name == switch)
            for name, entries in by_name.items()
        }
        space = cs.ConfigurationSpace()
        space.add(parameters.values())
        for name, entries in by_name.items():
            if switch is not None and len(entries) < len(branches):
                opening = [
                    label for number in entries for label in _labels(by_name[switch][number])
                ]
                space.add(_condition(parameters[name], parameters[switch], opening))
        self.layout = Layout(space)

    def config(self, number: int, params: Mapping[str, Any]) -> Config:
        config = {} if self._counter is None else {self._counter: number}
        for name, value in params.items():
            shown_name = name if name in self.layout.space else f"{name} (branch {number})"
            config[shown_name] = label_of(value)
        return config


def _coded_name(number: int, name: str) -> str:
    return f"{number}: {name}"


def _labels(values: Domain) -> list[Any]:
    return values.labels if isinstance(values, Listed) else []


def _fit_one_parameter(entries: list[Domain]) -> bool:
    """Whether they are all lists, or all finite numbers."""
    lists = [values for values in entries if isinstance(values, Listed)]
    return len(lists) == len(entries) or all(
        values.ordered and np.isfinite(values.labels).all() for values in lists
    )


def _tells_apart(entries: dict[int, Domain], branches: int) -> bool:
    """Whether each of several branches has a list of its own values, as for a kernel or a model."""
    labels = [label for values in entries.values() for label in _labels(values)]
    is_everywhere = len(entries) == branches > 1 and all(map(_labels, entries.values()))
    return is_everywhere and len(set(labels)) == len(labels)


def _condition(child: Hyperparameter, parent: Hyperparameter, values: list[Any]) -> Any:
    if len(values) == 1:
        return cs.EqualsCondition(child, parent, values[0])
    return cs.InCondition(child, parent, values)


def _shown_parameter(name: str, entries: list[Domain], is_switch: bool) -> Hyperparameter:
    labels = list({repr(label): label for values in entries for label in _labels(values)}.values())
    if ranges := [values for values in entries if not isinstance(values, Listed)]:
        ends = [*labels, *(end for values in ranges for end in (values.lowest, values.highest))]
        low, high = min(ends), max(ends)
        if not any(isinstance(values, Continuous) for values in ranges):
            if low == high:
                return cs.Constant(name, low)
            if all(isinstance(end, int) for end in ends):
                return cs.Integer(name, (low, high))
        low, high = widened_bounds(low, high)
        is_log = all(values.log for values in ranges) and round(low, BOUND_DECIMALS) > 0
        return cs.Float(name, (low, high), log=is_log)
    if len(set(labels)) < len(labels):  # such as 1 and 1.0, which a space cannot tell apart
        return cs.Categorical(name, [repr(label) for label in labels])
    if len(labels) == 1:
        return cs.Constant(name, labels[0])
    ordered = not is_switch and all(getattr(values, "ordered", False) for values in entries)
    return cs.Categorical(name, sorted(labels) if ordered else labels, ordered=ordered)
