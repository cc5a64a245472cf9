"""From users' configurations to points, with errors that name the row and the parameter."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mvela.core.space.layout import Layout
from mvela.core.space.parameters import Choice, Parameter


def encode_config(layout: Layout, config: Mapping[str, Any]) -> np.ndarray:
    """Return the point of one configuration, which may be forbidden. It is quick for a solver."""
    if not isinstance(config, Mapping):
        raise TypeError("A configuration must be a dict.")
    codes, faults = [], {}
    for column, parameter in enumerate(layout.parameters):
        try:
            codes.append(parameter.encode(config[parameter.name]))
        except (KeyError, ValueError) as error:
            codes.append(math.nan)
            faults[column] = str(error) if parameter.name in config else "it has no value"
    point = np.array(codes)
    masked = layout.mask(point) if faults else point
    for column, cause in faults.items():
        if layout.is_active(column, masked):
            raise ValueError(f"The parameter {layout.names[column]!r} is active, but {cause}.")
    if unknown := config.keys() - layout.names:
        raise ValueError(f"The space has no parameter {min(unknown, key=str)!r}.")
    return point


def encode_configs(layout: Layout, configs: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Return one point a configuration.

    A legal value of an inactive parameter is kept as its relaxed value; any other becomes NaN.
    """
    known = set(layout.names)
    for row, config in enumerate(configs):
        if not isinstance(config, Mapping):
            raise TypeError(f"Row {row}: a configuration must be a dict, got {config!r}.")
        if unknown := [name for name in config if name not in known]:
            raise ValueError(f"Row {row}: the space has no parameter {unknown[0]!r}.")
    points, faults = points_and_faults(layout, configs)
    if faults:
        raise ValueError(f"Row {min(faults)}{faults[min(faults)]}")
    return points


def points_and_faults(
    layout: Layout, configs: Sequence[Mapping[str, Any]]
) -> tuple[np.ndarray, dict[int, str]]:
    """Return the points, and for each row outside the space the words that follow its name."""
    faults: dict[int, str] = {}
    points = np.full((len(configs), len(layout.names)), np.nan)
    masked = points.copy()
    for column, parameter in enumerate(layout.parameters):
        active = np.broadcast_to(layout.is_active(column, masked), len(configs))
        for row, (config, needed) in enumerate(zip(configs, active.tolist(), strict=True)):
            try:
                points[row, column] = _encode(parameter, config, needed)
            except ValueError as error:
                if needed:
                    faults.setdefault(row, f", parameter {parameter.name!r}: {error}.")
        masked[active, column] = points[active, column]

    for clause, source in zip(layout.forbidden, layout.space.forbidden_clauses, strict=True):
        for row in np.flatnonzero(clause.holds(masked.T)).tolist():
            faults.setdefault(row, f" is ruled out by the space: {source}.")
    return points, faults


def _encode(parameter: Parameter, config: Mapping[str, Any], active: bool) -> float:
    if parameter.name in config and not _is_blank(value := config[parameter.name]):
        return parameter.encode(value)
    if not active:
        return math.nan
    if isinstance(parameter, Choice):
        if parameter.size == 1:
            return 0.0
        # Tables store the choice None as a blank; that the parameter is active tells them apart.
        if parameter.name in config and any(c is None or c == "None" for c in parameter.choices):
            return parameter.encode(None)
    raise ValueError("it is active but has no value")


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))
