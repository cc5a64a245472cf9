"""The random points and neighbours that ConfigSpace would draw from a seed, in compiled code.

This covers spaces without priors and forbidden clauses. Values are ConfigSpace's vector entries:
an index for a choice, and a position from 0 to 1 for a number.
"""

import math
from typing import Any

import ConfigSpace as cs
import numba
import numpy as np

from mvela.solvers.smac import twister

FLOAT, INTEGER, LOG_INTEGER, CATEGORICAL, ORDINAL = range(5)
_NEIGHBOURS = 8  # of a number
_FLOAT_POOL = 5 * _NEIGHBOURS  # of which the last are used
_WIDENINGS = 8  # of the normal distribution, when it yields too few neighbours


def describe(space: cs.ConfigurationSpace) -> np.ndarray | None:
    """Return each parameter's kind, size and lower bound, or None if the space is not covered."""
    rows = []
    parameter: Any
    for parameter in space.values():
        kind = type(parameter)
        if kind is cs.UniformFloatHyperparameter:
            rows.append((FLOAT, 0, 0))
        elif kind is cs.UniformIntegerHyperparameter and parameter.size <= 2**32:
            rows.append(
                (LOG_INTEGER if parameter.log else INTEGER, parameter.size, parameter.lower)
            )
        elif kind is cs.CategoricalHyperparameter and parameter.weights is None:
            rows.append((CATEGORICAL, parameter.size, 0))
        elif kind is cs.OrdinalHyperparameter:
            rows.append((ORDINAL, parameter.size, 0))
        else:
            return None
    return None if space.forbidden_clauses else np.array(rows, np.int64)


def random_vectors(space: cs.ConfigurationSpace, kinds: np.ndarray, count: int) -> np.ndarray:
    """The vectors of `space.sample_configuration(count)`, with the same effect on its generator."""
    share = len(space.conditional_hyperparameters) / len(space)
    saved = space.random.get_state(legacy=False)
    state = np.append(saved["state"]["key"].astype(np.int64), saved["state"]["pos"])
    columns = _random_columns(state, kinds, count, share)
    space.random.set_state({**saved, "state": {"key": state[:-1], "pos": state[-1]}})
    for node in space._dag.minimum_conditions:
        inactive = ~node.condition.satisfied_by_vector_array(columns)
        columns[np.ix_(node.children_indices, inactive)] = np.nan
    return columns.T


@numba.njit(cache=True)
def _random_columns(state: np.ndarray, kinds: np.ndarray, count: int, share: float) -> np.ndarray:
    columns, start = np.empty((len(kinds), count + 5)), 0
    while start < count:
        end = start + max(int(share**2 * (count - start)), 5)  # ConfigSpace's batches
        for column in range(len(kinds)):
            kind, size, lower = kinds[column, 0], kinds[column, 1], kinds[column, 2]
            for row in range(start, end):
                if kind in (FLOAT, LOG_INTEGER):
                    value = _snapped(twister.uniform(state), kind, size, lower)
                else:
                    value = twister.below(state, size) / (size - 1 if kind == INTEGER else 1)
                columns[column, row] = value
        start = end
    return columns[:, :count]


@numba.njit(cache=True)
def neighbourhood(
    vector: np.ndarray, kinds: np.ndarray, seed: int, spread: float
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return the column and new value of each one-exchange neighbour, in ConfigSpace's order.

    The flag says that it gave up early, on an integer with too few values in reach.
    """
    state = twister.seeded(seed)
    movable, left = np.empty(len(vector), np.int64), np.empty(len(vector), np.int64)
    count = total = block = widest = 0
    for column in range(len(vector)):
        kind, size = kinds[column, 0], kinds[column, 1]
        if size != 1 and not math.isnan(vector[column]):
            if kind == ORDINAL:
                wanted = 2 if 0 < vector[column] < size - 1 else 1
            else:
                wanted = size - 1 if kind == CATEGORICAL else _NEIGHBOURS
            movable[count], left[count] = column, min(wanted, size - 1) if size else wanted
            total, block, widest = total + left[count], block + wanted, max(widest, wanted)
            count += 1

    pools, filled = np.empty((count, widest)), np.zeros(count, np.bool_)
    columns, values, made = np.empty(total, np.int64), np.empty(total), 0
    while made < total:
        turns = np.empty(block, np.int64)
        for place in range(block):
            turns[place] = twister.below(state, count)
        block = 2 * count * count
        for turn in turns:
            if left[turn] == 0:
                continue
            column = movable[turn]
            if not filled[turn]:
                pool, filled[turn] = pools[turn, : left[turn]], True
                if not _fill(pool, state, vector[column], kinds[column], spread):
                    return columns[:made], values[:made], True
            left[turn] -= 1
            columns[made], values[made] = column, pools[turn, left[turn]]
            made += 1
    return columns, values, False


@numba.njit(cache=True)
def _fill(pool: np.ndarray, state: np.ndarray, at: float, about: np.ndarray, spread: float) -> bool:
    """Fill the pool with one parameter's neighbours, and say whether there were enough."""
    kind, size, lower = about[0], about[1], about[2]
    if kind == FLOAT:
        return _fill_near_float(pool, state, at, spread)
    if kind == ORDINAL:
        pool[0], pool[-1] = (at - 1 if at > 0 else 1), (at + 1 if at < size - 1 else at - 1)
    elif kind == CATEGORICAL:
        for place in range(size - 1):
            pool[place] = place + (place >= at)
        twister.shuffle(state, pool)
    elif size - 1 <= _NEIGHBOURS:
        level = _level(at, kind, size, lower)
        for place in range(size - 1):
            pool[place] = _position(place + (place >= level), kind, size, lower)
    elif not _fill_near_integer(pool, state, _snapped(at, kind, size, lower), about, spread):
        return False
    twister.shuffle(state, pool)
    return True


@numba.njit(cache=True)
def _fill_near_float(pool: np.ndarray, state: np.ndarray, at: float, spread: float) -> bool:
    found = 0
    for widening in range(_WIDENINGS + 1):
        for normal in twister.normals(state, 4 * _FLOAT_POOL):
            value = at + _widened(spread, widening) * normal
            if 0 <= value <= 1:
                pool[found % _NEIGHBOURS] = value
                found += 1
                if found == _FLOAT_POOL:
                    return True
    return False


@numba.njit(cache=True)
def _fill_near_integer(
    pool: np.ndarray, state: np.ndarray, at: float, about: np.ndarray, spread: float
) -> bool:
    known, count = np.empty(5 * _NEIGHBOURS + 1), 1
    known[0] = at
    for widening in range(_WIDENINGS + 1):
        first = count
        for normal in twister.normals(state, 4 * _NEIGHBOURS):
            value = at + _widened(spread, widening) * normal
            if 0 <= value <= 1:
                count = _insert(known, first, count, _snapped(value, about[0], about[1], about[2]))
        twister.shuffle(state, known[first:count])
        if count > _NEIGHBOURS:
            for place in range(_NEIGHBOURS):
                pool[place] = known[place + 1]
            return True
    return False


@numba.njit(cache=True)
def _insert(known: np.ndarray, first: int, count: int, value: float) -> int:
    """Add a value unless it is known, keeping the entries from `first` on sorted."""
    for place in range(count):
        if known[place] == value:
            return count
    place = count
    while place > first and known[place - 1] > value:
        known[place] = known[place - 1]
        place -= 1
    known[place] = value
    return count + 1


@numba.njit(cache=True)
def _widened(spread: float, widening: int) -> float:
    return widening * ((1 - spread) / _WIDENINGS) + spread


@numba.njit(cache=True)
def _snapped(position: float, kind: int, size: int, lower: int) -> float:
    if kind == FLOAT:
        return position
    return _position(_level(position, kind, size, lower), kind, size, lower)


@numba.njit(cache=True)
def _level(position: float, kind: int, size: int, lower: int) -> int:
    """Which of an integer's values, from 0, has the position in its bin."""
    if kind == LOG_INTEGER:
        start, end = math.log(lower), math.log(lower + size - 1)
        position = (math.exp(position * (end - start) + start) - lower) / (size - 1)
    return min(max(int(position * size), 0), size - 1)


@numba.njit(cache=True)
def _position(level: int, kind: int, size: int, lower: int) -> float:
    if kind == LOG_INTEGER:
        start, end = math.log(lower), math.log(lower + size - 1)
        return (math.log(lower + level) - start) / (end - start)
    return level / (size - 1)
