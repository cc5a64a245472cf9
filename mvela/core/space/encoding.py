"""From users' configurations to points, with errors that name the row and the parameter."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any

import numpy as np

from mvela.core.space.layout import Layout
from mvela.core.space.parameters import Choice, Number, Parameter

_FEW_VALUES = 8  # up to which encoding them singly is quicker than as an array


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
    layout: Layout,
    configs: Sequence[Mapping[str, Any]],
    known_codes: Mapping[str, np.ndarray] | None = None,
) -> tuple[np.ndarray, dict[int, str]]:
    """Return the points, and for each row outside the space the words that follow its name.

    A caller that has encoded the values already passes each parameter's column of codes.
    """
    faults: dict[int, str] = {}
    points = np.full((len(layout.names), len(configs)), np.nan).T  # with each column in one piece
    masked = points.copy(order="F")
    columns = {} if known_codes else columns_of(configs)
    for column, parameter in enumerate(layout.parameters):
        codes, active = points[:, column], layout.is_active(column, masked)
        if known_codes:
            codes[:] = known_codes[parameter.name]
        elif parameter.name in columns:
            rows, values = columns[parameter.name]
            codes[rows] = encode_values(parameter, values)
        for row in np.flatnonzero(np.isnan(codes) & active).tolist():
            try:
                codes[row] = _encode_active(parameter, configs[row])
            except ValueError as error:
                faults.setdefault(row, f", parameter {parameter.name!r}: {error}.")
        np.copyto(masked[:, column], codes, where=active)

    for clause, source in zip(layout.forbidden, layout.space.forbidden_clauses, strict=True):
        for row in np.flatnonzero(clause.holds(masked.T)).tolist():
            faults.setdefault(row, f" is ruled out by the space: {source}.")
    return np.ascontiguousarray(points), faults


def columns_of(configs: Sequence[Mapping[str, Any]]) -> dict[str, tuple[np.ndarray, list[Any]]]:
    """For each name in the configurations, the rows that have it and its values there."""
    # The length of one of ConfigSpace's configurations also counts its inactive parameters.
    configs = [config if type(config) is dict else dict(config) for config in configs]
    # Going through the dicts once, row by row, is several times quicker than once for each name.
    names: dict[str, int] = defaultdict(count().__next__)
    lengths = list(map(len, configs))
    places = np.fromiter(map(names.__getitem__, chain(*configs)), np.uint32, sum(lengths))
    values = np.fromiter(chain(*(config.values() for config in configs)), object, len(places))
    rows = np.repeat(np.arange(len(configs)), lengths)
    order = np.argsort(places.astype(np.min_scalar_type(len(names))), kind="stable")
    ends = np.bincount(places).cumsum().tolist()
    return {
        name: (rows[order[start:end]], values[order[start:end]].tolist())
        for name, start, end in zip(names, [0, *ends], ends, strict=False)
    }


def encode_values(parameter: Parameter, values: list[Any]) -> np.ndarray:
    """Return the code of each value, and NaN for one that is blank or not the parameter's."""
    encode = partial(_code_or_nan, parameter)
    if len(values) > _FEW_VALUES:
        types = set(map(type, values))
        if isinstance(parameter, Number) and types <= {int, float}:
            with suppress(OverflowError):
                return _encode_numbers(parameter, values)
        with suppress(TypeError):  # of a value that cannot be hashed
            remembered = lru_cache(maxsize=None, typed=len(types) > 1)(encode)
            return np.fromiter(map(remembered, values), float, len(values))
    return np.fromiter(map(encode, values), float, len(values))


def _encode_numbers(parameter: Number, values: list[float]) -> np.ndarray:
    codes = np.array(values, dtype=float)
    is_exact = (parameter.lower <= codes) & (codes <= parameter.upper)
    if parameter.integer:
        is_exact &= codes == np.rint(codes)
    for row in np.flatnonzero(~is_exact).tolist():
        codes[row] = _code_or_nan(parameter, values[row])
    return codes


def _code_or_nan(parameter: Parameter, value: Any) -> float:
    try:
        return math.nan if _is_blank(value) else parameter.encode(value)
    except ValueError:
        return math.nan


def _encode_active(parameter: Parameter, config: Mapping[str, Any]) -> float:
    if parameter.name in config and not _is_blank(value := config[parameter.name]):
        return parameter.encode(value)
    if isinstance(parameter, Choice):
        if parameter.size == 1:
            return 0.0
        # Tables store the choice None as a blank; that the parameter is active tells them apart.
        if parameter.name in config and any(c is None or c == "None" for c in parameter.choices):
            return parameter.encode(None)
    raise ValueError("it is active but has no value")


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))
