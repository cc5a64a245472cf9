"""A space from ConfigSpace's serialised form, as any of its releases or a person has written it."""

import math
import reprlib
import warnings
from collections.abc import Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace
from ConfigSpace.read_and_write.dictionary import (
    CONDITION_DECODERS,
    FORBIDDEN_DECODERS,
    HYPERPARAMETER_DECODERS,
)

from mvela.core import checks
from mvela.core.space.typed_numbers import twins_in, typed
from mvela.readers.nesting import space_from_parts
from mvela.readers.ranges import MAX_CHOICES, steps_between
from mvela.readers.runs import MAX_BOUND

SECTIONS = ("hyperparameters", "conditions", "forbiddens")
LISTS = ("choices", "sequence", "weights")
NORMAL_REACH = 4  # standard deviations on either side, for a normal distribution without bounds
_DESCRIPTIVE = ("name", "python_module_version", "format_version", "json_format_version", "seed")
_RENAMED_KEYS = {"default": "default_value", "probabilities": "weights"}
_RENAMED_RELATIONS = {"LESS": "LT", "EQUALS": "EQ", "GREATER": "GT"}


def space_from_dict(content: Any) -> ConfigurationSpace:
    if not isinstance(content, dict) or not content.get("hyperparameters"):
        raise ValueError("there is no top-level entry 'hyperparameters' that lists parameters.")
    # A misspelt section would otherwise drop its rules without a word.
    if unknown := [key for key in content if key not in SECTIONS + _DESCRIPTIVE]:
        raise ValueError(f"unknown entry {unknown[0]!r}; expected {', '.join(SECTIONS)}.")
    entries = content["hyperparameters"]
    if isinstance(entries, dict):  # Hydra style
        entries = [{"name": name, **entry} for name, entry in entries.items()]
    is_old = "json_format_version" in content  # as releases before 1.0 call it
    entries = [_modernised(_checked(entry), is_old) for entry in entries]
    with warnings.catch_warnings(action="ignore"):
        parameters = [_decoded(entry, {}, HYPERPARAMETER_DECODERS) for entry in entries]
        named = {parameter.name: parameter for parameter in parameters}
        conditions, forbidden = (
            [_decoded(entry, named, decoders) for entry in content.get(section) or []]
            for section, decoders in (
                ("conditions", CONDITION_DECODERS),
                ("forbiddens", FORBIDDEN_DECODERS),
            )
        )
        return space_from_parts(parameters, conditions, forbidden, content.get("name"))


def _decoded(entry: dict[str, Any], parameters: Any, decoders: Mapping[str, Any]) -> Any:
    """Build a parameter or a rule. A decoder calls back for each part of a conjunction."""
    entry = dict(entry)
    kind = str(entry.pop("type")).strip()
    kind = kind if kind in decoders else kind.upper()
    checks.one_of("type of rule", kind, decoders)
    if "lambda" in entry:
        entry["lambda"] = _RENAMED_RELATIONS.get(entry["lambda"], entry["lambda"])
    return decoders[kind](entry, parameters, lambda part, *_: _decoded(part, parameters, decoders))


def _checked(entry: Any) -> dict[str, Any]:
    """Return a copy of a parameter's entry under today's keys, or name what is wrong with it."""
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise ValueError(f"each parameter needs a name as text, but one is {reprlib.repr(entry)}.")
    entry = {_RENAMED_KEYS.get(key, key): value for key, value in entry.items()}
    subject = f"parameter {entry['name']!r}"
    entry["type"] = str(entry.get("type")).strip().lower().replace("unparametrized", "constant")
    checks.one_of(f"type of {subject},", entry["type"], HYPERPARAMETER_DECODERS)
    for key in ("lower", "upper", "mu", "sigma", "q"):
        if (number := entry.get(key)) is None:
            entry.pop(key, None)
        elif not (isinstance(number, int | float) and abs(number) <= MAX_BOUND):
            raise ValueError(
                f"{subject} has {key}={reprlib.repr(number)}, not a number within ±{MAX_BOUND:g}."
            )
        elif key in ("lower", "upper") and entry["type"].endswith("_int") and number % 1:
            raise ValueError(
                f"{subject} is an integer, but has {key}={number}; write a whole number, or make "
                "it a float."
            )
    for key in LISTS:
        if isinstance(entry.get(key), str | dict):  # each letter or key would count as a choice
            raise ValueError(f"{subject} has {key}={entry[key]!r}; write a list, in brackets.")
    if entry.get("log") not in (None, True, False):  # the text "false" would count as true
        raise ValueError(f"{subject} has log={entry['log']!r}, not true or false.")
    return entry


def _modernised(entry: dict[str, Any], is_old: bool) -> dict[str, Any]:
    """Express what today's ConfigSpace has no words for in those that it has."""
    default = entry.get("default_value")
    if isinstance(default, str) and default.startswith("${"):  # left for Hydra to fill in
        del entry["default_value"]
    if entry.get("choices") and (twins := twins_in(entry["choices"])):
        entry["choices"] = [typed(choice, twins) for choice in entry["choices"]]
    if entry["type"].startswith("normal"):
        has_bounds = "lower" in entry or "upper" in entry
        entry = bounded_normal(entry, bool(entry.get("log")) and (is_old or not has_bounds))
    step = entry.pop("q", None)
    if step is None or (step == 1 and entry["type"].endswith("_int")):
        return entry
    return _as_ordinal(entry, step)


def bounded_normal(entry: dict[str, Any], of_logarithm: bool) -> dict[str, Any]:
    """Give a normal distribution the bounds that it lacks.

    ConfigSpace no longer takes the mean and deviation of a value's logarithm, so such a
    distribution becomes a plain range on a log scale.
    """
    reach = NORMAL_REACH * entry["sigma"]
    lower, upper = entry["mu"] - reach, entry["mu"] + reach
    if of_logarithm:
        lower, upper = math.exp(lower), math.exp(upper)
        entry = {key: value for key, value in entry.items() if key not in ("mu", "sigma")}
        entry["type"] = entry["type"].replace("normal", "uniform")
    if entry["type"].endswith("_int"):
        lower, upper = math.ceil(lower) if of_logarithm else math.floor(lower), math.ceil(upper)
    return {"lower": lower, "upper": upper} | entry


def _as_ordinal(entry: dict[str, Any], step: float) -> dict[str, Any]:
    whole = entry["type"].endswith("_int")
    levels = steps_between(entry["lower"], entry["upper"], step, whole, MAX_CHOICES)
    if levels is None:
        raise ValueError(
            f"parameter {entry['name']!r} has the step q={step}, which does not give 1 to "
            f"{MAX_CHOICES:,} values; change or remove q."
        )
    default = entry.get("default_value")
    nearest = levels[0] if default is None else min(levels, key=lambda level: abs(level - default))
    return {"name": entry["name"], "type": "ordinal", "sequence": levels, "default_value": nearest}
