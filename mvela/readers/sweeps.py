"""The `parameters` of a W&B sweep file, as a space."""

import math
import reprlib
from collections.abc import Iterator
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.readers.cells import is_number, plain
from mvela.readers.ranges import MAX_CHOICES, steps_between
from mvela.readers.serialised import bounded_normal, space_from_dict

_RANGES = (
    "uniform",
    "int_uniform",
    "log_uniform",
    "log_uniform_values",
    "inv_log_uniform",
    "inv_log_uniform_values",
    "normal",
    "log_normal",
    "beta",
)
_KEYS = "distribution value values probabilities min max q mu sigma a b"


def space_from_sweep(content: dict[str, Any]) -> ConfigurationSpace:
    return space_from_dict({"hyperparameters": list(_entries(content["parameters"], ""))})


def _entries(parameters: dict[str, Any], prefix: str) -> Iterator[dict[str, Any]]:
    """Yield each parameter in ConfigSpace's form. Nested ones get dotted names, as in exports."""
    for short_name, settings in parameters.items():
        name = f"{prefix}{short_name}"
        if not isinstance(settings, dict):
            raise ValueError(
                f"parameter {name!r} is {reprlib.repr(settings)}; give it a value, values, or "
                "min and max."
            )
        if "parameters" in settings:
            yield from _entries(settings["parameters"], f"{name}.")
            continue
        for key in settings:
            checks.one_of(f"entry of parameter {name!r},", key, _KEYS.split())
        if "value" in settings:
            yield {"name": name, "type": "constant", "value": plain(settings["value"])}
        elif "values" in settings:
            yield {"name": name} | _listed(settings["values"], settings.get("probabilities"))
        else:
            yield {"name": name} | _drawn(name, settings)


def _listed(values: Any, weights: Any) -> dict[str, Any]:
    choices = list(map(plain, values)) if isinstance(values, list) else values
    if not weights and all(map(is_number, choices)) and len(set(choices)) == len(choices) > 1:
        return {"type": "ordinal", "sequence": sorted(choices)}
    return {"type": "categorical", "choices": choices, "weights": weights}


def _drawn(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    for key, number in settings.items():
        if key != "distribution" and not is_number(number):
            raise ValueError(f"parameter {name!r} has {key}={reprlib.repr(number)}, not a number.")
    has_whole_bounds = all(isinstance(settings.get(key), int) for key in ("min", "max"))
    stated = str(settings.get("distribution", "int_uniform" if has_whole_bounds else "uniform"))
    stated = stated.strip().lower()
    distribution = stated.removeprefix("q_")
    checks.one_of(f"distribution of parameter {name!r},", distribution, _RANGES)
    if distribution == "beta":
        shape = {"alpha": settings.get("a", 1), "beta": settings.get("b", 1)}
        entry = {"type": "beta_float", "lower": 0, "upper": 1} | shape
    elif distribution.endswith("normal"):
        log = distribution == "log_normal"
        shape = {"mu": settings.get("mu", 0), "sigma": settings.get("sigma", 1)}
        entry = bounded_normal({"type": "normal_float", "log": log} | shape, of_logarithm=log)
    else:
        entry = _uniform(distribution, settings["min"], settings["max"])
    return entry if stated == distribution else _rounded(entry, settings.get("q", 1))


def _uniform(distribution: str, lower: float, upper: float) -> dict[str, Any]:
    if distribution == "log_uniform":  # its bounds are those of the logarithm
        lower, upper = math.exp(lower), math.exp(upper)
    elif distribution == "inv_log_uniform":
        lower, upper = math.exp(-upper), math.exp(-lower)
    if lower == upper:
        return {"type": "constant", "value": lower}
    kind = "uniform_int" if distribution == "int_uniform" else "uniform_float"
    return {"type": kind, "lower": lower, "upper": upper, "log": "log" in distribution}


def _rounded(entry: dict[str, Any], step: float) -> dict[str, Any]:
    """W&B rounds a draw to a multiple of the step, which may lie outside the bounds."""
    if entry["type"] == "constant":
        return entry
    lower, upper = (round(entry[key] / step) * step for key in ("lower", "upper"))
    whole = step % 1 == 0
    levels = steps_between(lower, upper, step, whole, MAX_CHOICES)
    if levels and (step != 1 or len(levels) == 1):
        return {"type": "ordinal", "sequence": levels}
    kind = entry["type"].replace("_float", "_int") if whole else entry["type"]
    log = bool(entry.get("log")) and lower > 0
    return entry | {"type": kind, "lower": lower, "upper": upper, "log": log}
