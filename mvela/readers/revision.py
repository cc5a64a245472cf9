"""A space with some ranges changed and some parameters frozen, and with all of its rules.

A frozen parameter is a constant that remembers what it was, under "frozen" in its `meta`. So the
trials that had other values of it can still be placed, in the *thawed* space.
"""

from collections.abc import Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace, Constant

from mvela.readers.serialised import space_from_dict

_FROZEN = "frozen"


def revised_space(
    space: ConfigurationSpace, ranges: Mapping[str, list[Any]], frozen: Mapping[str, Any]
) -> ConfigurationSpace:
    """`ranges` has the two bounds of a number, or all levels of an ordinal."""
    if not (ranges or frozen):
        return space
    content = space.to_serialized_dict()
    for entry in content["hyperparameters"]:
        name = entry["name"]
        if name in frozen:
            before = {key: value for key, value in entry.items() if value is not None}
            del before["name"], before["default_value"]
            entry.clear()
            entry.update(name=name, type="constant", value=frozen[name], meta={_FROZEN: before})
        elif name in ranges:
            values = ranges[name]
            entry["default_value"] = min(max(entry["default_value"], values[0]), values[-1])
            if "sequence" in entry:
                entry["sequence"] = values
            else:
                entry["lower"], entry["upper"] = values
    return space_from_dict(content)


def thawed_space(space: ConfigurationSpace) -> ConfigurationSpace:
    """The space with each frozen parameter as it was before; the same object if there is none."""
    if not any(map(_is_frozen, space.values())):
        return space
    content = space.to_serialized_dict()
    for entry in content["hyperparameters"]:
        if _is_frozen(space[entry["name"]]):
            constant = dict(entry)
            entry.clear()
            entry.update(constant["meta"][_FROZEN], name=constant["name"])
            _make_room(entry, constant["value"])
    return space_from_dict(content)


def _is_frozen(parameter: Any) -> bool:
    meta = parameter.meta if isinstance(parameter, Constant) else None
    return isinstance(meta, dict) and isinstance(meta.get(_FROZEN), dict)


def _make_room(entry: dict[str, Any], value: Any) -> None:
    """The user may have edited the frozen value to one that the old range does not hold."""
    entry["default_value"] = value
    if key := next((key for key in ("choices", "sequence") if key in entry), None):
        if value not in entry[key]:
            entry[key] = [*entry[key], value]
            entry.pop("weights", None)
    elif isinstance(value, int | float):
        entry["lower"], entry["upper"] = min(entry["lower"], value), max(entry["upper"], value)
    else:
        raise ValueError(
            f"{entry['name']!r} was a number, but is frozen at {value!r}; give a number, or "
            "remove its meta."
        )
