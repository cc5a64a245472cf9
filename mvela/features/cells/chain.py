"""The compiled steps of the Markov chain over cells.

A cell without a better neighbour is *stuck*, and wanders among its equals. Touching stuck cells
form a plateau. One with no way down is an attractor. Every other move goes downhill, so the chances
of ending in each attractor follow exactly from one pass over the cells by rising value.
"""

import numpy as np

from mvela.core.kernels import compiled

_LEAST_CHANCE = 1e-24


@compiled()
def add_axis(starts: np.ndarray, targets: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The links of `size` layers of a grid."""
    cells = len(starts) - 1
    new_starts = np.zeros(size * cells + 1, np.int64)
    new_targets = np.empty((3 * size - 2) * len(targets), np.uint32)
    filled = 0
    for layer in range(size):
        for cell in range(cells):
            for other in range(max(layer - 1, 0), min(layer + 2, size)):
                for target in targets[starts[cell] : starts[cell + 1]]:
                    new_targets[filled] = other * cells + target
                    filled += 1
            new_starts[layer * cells + cell + 1] = filled
    return new_starts, new_targets


@compiled()
def find_plateaus(
    heights: np.ndarray, starts: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each stuck cell's plateau, named by its first cell, and which are closed."""
    cells = len(heights)
    stuck, closed = np.ones(cells, np.bool_), np.ones(cells, np.bool_)
    for cell in range(cells):
        for other in targets[starts[cell] : starts[cell + 1]]:
            if heights[other] < heights[cell]:
                stuck[cell] = False
                break
    plateau_of, waiting = np.full(cells, -1), np.empty(cells, np.int64)
    for first in range(cells):
        if not stuck[first] or plateau_of[first] >= 0:
            continue
        plateau_of[first], waiting[0], count = first, first, 1
        while count:
            count -= 1
            cell = waiting[count]
            for other in targets[starts[cell] : starts[cell + 1]]:
                if heights[other] == heights[first] and not stuck[other]:
                    closed[first] = False
                elif stuck[other] and plateau_of[other] < 0:
                    plateau_of[other], waiting[count] = first, other
                    count += 1
    return plateau_of, closed


@compiled()
def absorb(
    order: np.ndarray,
    heights: np.ndarray,
    plateau_of: np.ndarray,
    attractor_of: np.ndarray,
    attractors: int,
    starts: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """Each cell's chance to end in each attractor. `order` keeps a plateau's cells together."""
    chances = np.zeros((len(order), attractors))
    place = np.full(len(order), -1)
    position = 0
    while position < len(order):
        cell, end = order[position], position + 1
        if attractor_of[cell] >= 0:
            chances[cell, attractor_of[cell]] = 1.0
        elif plateau_of[cell] < 0:
            total = 0.0
            for other in targets[starts[cell] : starts[cell + 1]]:
                gain = heights[cell] - heights[other]
                if gain > 0:
                    total += gain
                    for attractor in range(attractors):
                        chances[cell, attractor] += gain * chances[other, attractor]
            for attractor in range(attractors):
                chances[cell, attractor] /= total
        else:
            while end < len(order) and plateau_of[order[end]] == plateau_of[cell]:
                end += 1
            _leave_plateau(order[position:end], heights, starts, targets, place, chances)
        position = end
    return chances


@compiled()
def _leave_plateau(
    cells: np.ndarray,
    heights: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    place: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Give each cell of an open plateau the mean of its equal neighbours' chances."""
    count, links = len(cells), 0
    for i in range(count):
        place[cells[i]] = i
        links += starts[cells[i] + 1] - starts[cells[i]]
    ends, inner = np.zeros(count + 1, np.int64), np.empty(links, np.uint32)
    degrees, exits = np.zeros(count), np.zeros((chances.shape[1], count))
    for i in range(count):
        ends[i + 1] = ends[i]
        for other in targets[starts[cells[i]] : starts[cells[i] + 1]]:
            if heights[other] != heights[cells[i]]:
                continue
            degrees[i] += 1
            if place[other] >= 0:  # an earlier plateau never touches this one
                inner[ends[i + 1]] = place[other]
                ends[i + 1] += 1
            else:
                for attractor in range(len(exits)):
                    exits[attractor, i] += chances[other, attractor]
    for attractor in range(len(exits)):
        size = exits[attractor].max()
        if size > 0:
            solution = _solve_laplacian(degrees, ends, inner, exits[attractor], size)
            for i in range(count):  # every cell reaches every exit, whatever the rounding
                chances[cells[i], attractor] = max(solution[i], _LEAST_CHANCE) * size


@compiled()
def _solve_laplacian(
    degrees: np.ndarray, ends: np.ndarray, inner: np.ndarray, right: np.ndarray, size: float
) -> np.ndarray:
    """Solve (degrees - adjacency) x = right / size to rounding, by conjugate gradients."""
    count = len(right)
    x, residual, direction, image = np.zeros(count), np.empty(count), np.zeros(count), right.copy()
    error, previous = 0.0, 1.0
    for i in range(count):
        residual[i] = right[i] / size
        error += residual[i] ** 2
    while error > 1e-28:
        for i in range(count):
            direction[i] = residual[i] + error / previous * direction[i]
        curvature = 0.0
        for i in range(count):
            total = 0.0
            for link in range(ends[i], ends[i + 1]):
                total += direction[inner[link]]
            image[i] = degrees[i] * direction[i] - total
            curvature += direction[i] * image[i]
        step, previous, error = error / curvature, error, 0.0
        for i in range(count):
            x[i] += step * direction[i]
            residual[i] -= step * image[i]
            error += residual[i] ** 2
    return x
