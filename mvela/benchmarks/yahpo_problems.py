"""YAHPO Gym's scenarios as problems (Pfisterer et al. 2022)."""

import json
from collections.abc import Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.benchmarks.yahpo_data import Folder, data_file
from mvela.benchmarks.yahpo_surrogate import YahpoSurrogate, metadata
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.space.parameters import parameter_from
from mvela.readers.serialised import space_from_dict

_DEFAULT_TARGETS = {
    "rbv2": "acc",
    "iaml": "mmce",
    "lcbench": "val_accuracy",
    "nb301": "val_accuracy",
}
_ONLY_INSTANCE = "CIFAR10"  # of nb301, whose network takes no instance

SpaceEntry = dict[str, Any]


def yahpo(
    scenario: str,
    instance: str | int,
    *,
    target: str | None = None,
    fixed: Mapping[str, Any] | None = None,
    data: Folder = None,
) -> Problem:
    """Return one problem of YAHPO Gym (Pfisterer et al. 2022).

    A network predicts the result of each configuration, so an evaluation is quick. This needs the
    extra `benchmarks`, and the data that `fetch_yahpo` downloads.

    Parameters
    ----------
    scenario : str
        The learner and its search space, such as "rbv2_xgboost" or "lcbench".
    instance : str or int
        The data set, which is one of `yahpo_instances(scenario)`.
    target : str, optional
        The metric to optimise. By default it is the accuracy, or the error rate `mmce` for the iaml
        scenarios.
    fixed : mapping, optional
        Values for fidelities, which are otherwise at their maximum, and for parameters that are
        not to be tuned. A fixed parameter keeps its conditions.
    data : path, optional
        The folder of the data. By default it is the one that `$MVELA_YAHPO_DATA` names, or else
        one in the user's data directory, which `mvela data fetch` fills.

    Returns
    -------
    Problem
        It knows which direction is better for the target.

    Examples
    --------
    >>> problem = yahpo("rbv2_xgboost", 3)  # doctest: +SKIP
    >>> problem.name, problem.maximize  # doctest: +SKIP
    ('rbv2_xgboost/3/acc', True)

    Without the data, the error says how to get them.

    >>> yahpo("rbv2_xgboost", 3, data="empty")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    FileNotFoundError: ... Run `mvela data fetch rbv2_xgboost --data empty` to download it, ...
    """
    instance = str(instance)
    checks.one_of(f"{scenario} instance", instance, yahpo_instances(scenario, data=data))
    info = metadata(scenario)
    target = target or _DEFAULT_TARGETS[scenario.partition("_")[0]]
    checks.one_of(f"{scenario} target", target, info["y_names"])
    # yahpo-gym wrongly lists the F1 score of the rbv2 scenarios as minimised.
    maximize = target == "f1" or not info["y_minimize"][info["y_names"].index(target)]

    space, constants = tuned_space(scenario, fixed or {}, data)
    if info["instance_names"]:
        constants[info["instance_names"]] = instance
    objective = YahpoSurrogate(scenario, target, constants, data)
    name = f"{scenario}/{instance}/{target}"
    return Problem(space, objective, name=name, maximize=maximize, vectorized=True)


def yahpo_instances(scenario: str, *, data: Folder = None) -> list[str]:
    """List the instances of a YAHPO Gym scenario, which are the data sets that it was run on.

    This needs the extra `benchmarks`, and the data that `fetch_yahpo` downloads.

    Parameters
    ----------
    scenario : str
        The learner and its search space, such as "rbv2_xgboost" or "lcbench".
    data : path, optional
        The folder of the data. By default it is the one that `$MVELA_YAHPO_DATA` names, or else
        one in the user's data directory, which `mvela data fetch` fills.

    Returns
    -------
    list of str
        The names that `yahpo` takes. Most are the ids of OpenML tasks or data sets.

    Examples
    --------
    >>> sorted(yahpo_instances("iaml_glmnet"))  # doctest: +SKIP
    ['1067', '1489', '40981', '41146']

    Without the data, the error says how to get them.

    >>> yahpo_instances("iaml_glmnet", data="empty")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    FileNotFoundError: ... Run `mvela data fetch iaml_glmnet --data empty` to download it, ...
    """
    entries = _description(scenario, data)["hyperparameters"]
    name = metadata(scenario)["instance_names"]
    return next((entry["choices"] for entry in entries if entry["name"] == name), [_ONLY_INSTANCE])


def tuned_space(
    scenario: str, fixed: Mapping[str, Any], data: Folder
) -> tuple[ConfigurationSpace, dict[str, Any]]:
    """Return the space without the instance and the fidelities, and the fidelities' values."""
    info, description = metadata(scenario), _description(scenario, data)
    entries = {entry["name"]: entry for entry in description["hyperparameters"]}
    entries.pop(info["instance_names"], None)
    values = {name: _legal_value(entries, name, value) for name, value in fixed.items()}
    fidelities = {
        name: values.pop(name, entries.pop(name)["upper"]) for name in info["fidelity_params"]
    }
    for name, value in values.items():
        entries[name] = {"name": name, "type": "constant", "value": value}

    # Drop the parameters that the fixed values switch off, and then their children.
    conditions = description["conditions"]
    while impossible := [c for c in conditions if not _can_hold(c, entries)]:
        conditions = [c for c in conditions if c not in impossible]
        for condition in impossible:
            del entries[condition["child"]]
    conditions = [_narrowed(condition, values) for condition in conditions]
    content = {"name": scenario, "hyperparameters": [*entries.values()], "conditions": conditions}
    return space_from_dict(content), fidelities


def _description(scenario: str, data: Folder) -> dict[str, Any]:
    return json.loads(data_file(scenario, "config_space.json", data).read_bytes())


def _legal_value(entries: dict[str, SpaceEntry], name: str, value: Any) -> Any:
    checks.one_of("parameter to fix", name, entries)
    parameter = parameter_from(space_from_dict({"hyperparameters": [entries[name]]})[name])
    try:
        return parameter.decode(parameter.encode(value))
    except ValueError as error:
        raise ValueError(f"Cannot fix {name!r}: {error}.") from None


def _accepted(condition: SpaceEntry) -> list[Any]:
    """YAHPO's conditions are "equals", "in", and conjunctions of those by "and"."""
    return condition["values"] if condition["type"] == "IN" else [condition["value"]]


def _can_hold(condition: SpaceEntry, entries: dict[str, SpaceEntry]) -> bool:
    if condition["type"] == "AND":
        return all(_can_hold(part, entries) for part in condition["conditions"])
    parent = entries.get(condition["parent"])
    return bool(
        parent and (parent["type"] != "constant" or parent["value"] in _accepted(condition))
    )


def _narrowed(condition: SpaceEntry, values: dict[str, Any]) -> SpaceEntry:
    """A condition may name only the one value that a fixed parent still has."""
    if condition["type"] == "AND":
        return {**condition, "conditions": [_narrowed(c, values) for c in condition["conditions"]]}
    if condition["parent"] in values:
        return {**condition, "type": "EQ", "value": values[condition["parent"]]}
    return condition
