"""Pairwise distances in bounded memory, with exact means and medians."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mvela.core.kernels import kernel

_BLOCK_PAIRS = 1 << 22  # 32 MB
_RADIX_BITS = 21  # three digits make up a non-negative float's 63 bits


@kernel()
def squared_distances(columns: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the squared distances from `point` to the first points of `columns` (d, n).

    Differences are taken directly: the dot-product shortcut would blur ties and close pairs.
    """
    out[:] = 0.0
    rest = len(point) % 4
    for axis in range(rest):
        a, pa = columns[axis], point[axis]
        for i in range(len(out)):
            out[i] += (a[i] - pa) * (a[i] - pa)
    for axis in range(rest, len(point), 4):  # four axes at once save loads and stores
        a, b, c, d = columns[axis], columns[axis + 1], columns[axis + 2], columns[axis + 3]
        pa, pb, pc, pd = point[axis], point[axis + 1], point[axis + 2], point[axis + 3]
        for i in range(len(out)):
            da, db, dc, dd = a[i] - pa, b[i] - pb, c[i] - pc, d[i] - pd
            out[i] += (da * da + db * db) + (dc * dc + dd * dd)


def mean_and_median_distance(X: np.ndarray, sizes: Sequence[int]) -> dict[int, tuple[float, float]]:
    """For each size of at least 2, summarise the distances among that many leading rows."""
    columns = np.ascontiguousarray(X.T)
    small = sorted({size for size in sizes if _pairs(size) <= _BLOCK_PAIRS})
    summaries = {size: _summarise_in_blocks(columns, size) for size in set(sizes) - set(small)}
    if small:
        distances = _lower_triangle(columns, 1, small[-1])
        for size in small:  # each is a prefix of the next, so reordering it does the next no harm
            among = distances[: _pairs(size)]
            summaries[size] = among.mean(), sum(_ranked(among, *_middle_ranks(len(among)))) / 2
    return summaries


def _pairs(rows: int) -> int:
    return rows * (rows - 1) // 2


def _middle_ranks(count: int) -> tuple[int, int]:
    return (count - 1) // 2, count // 2


def _ranked(values: np.ndarray, lower: int, upper: int) -> tuple[float, float]:
    """Return the values at two equal or consecutive ranks, reordering `values`."""
    values.partition(upper)
    return values[: lower + 1].max(), values[upper]


@kernel(steps=lambda columns, start, stop, out: len(columns) * len(out))
def _fill_lower_triangle(columns: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    filled = 0
    for row in range(start, stop):
        part = out[filled : filled + row]
        squared_distances(columns, columns[:, row].copy(), part)
        for i in range(row):
            part[i] = np.sqrt(part[i])
        filled += row


def _lower_triangle(columns: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The distances from each row in `start:stop` to all rows before it."""
    out = np.empty(_pairs(stop) - _pairs(start))
    _fill_lower_triangle(columns, start, stop, out)
    return out


def _summarise_in_blocks(columns: np.ndarray, size: int) -> tuple[float, float]:
    step = max(_BLOCK_PAIRS // 8 // size, 1)  # small enough to stay in the processor's cache
    sums: dict[int, float] = {}

    def blocks() -> Iterator[np.ndarray]:
        for start in range(1, size, step):
            block = _lower_triangle(columns, start, min(start + step, size))
            if start not in sums:
                sums[start] = block.sum()
            yield block.view(np.int64)

    middle = _select(blocks, *_middle_ranks(_pairs(size)), prefix=0, shift=63)
    return sum(sums.values()) / _pairs(size), sum(middle) / 2


def _select(
    blocks: Callable[[], Iterator[np.ndarray]], lower: int, upper: int, prefix: int, shift: int
) -> tuple[float, float]:
    """Radix selection of two ranks among the values whose bits above `shift` equal `prefix`.

    Non-negative floats sort as their bits do. Each pass over the blocks fixes one more digit,
    until the candidates fit in memory or are all equal.
    """
    if shift == 0:
        value = float(np.int64(prefix).view(np.float64))
        return value, value
    counts = np.zeros(1 << _RADIX_BITS, dtype=np.int64)
    for block in blocks():
        _count_digits(block, prefix, shift, counts)
    ends = np.cumsum(counts)

    def within(digit: int, lower: int, upper: int) -> tuple[float, float]:
        before = int(ends[digit] - counts[digit])
        longer, rest = (prefix << _RADIX_BITS) + digit, shift - _RADIX_BITS
        if counts[digit] > _BLOCK_PAIRS:
            return _select(blocks, lower - before, upper - before, longer, rest)
        candidates = np.concatenate([block[block >> rest == longer] for block in blocks()])
        return _ranked(candidates.view(np.float64), lower - before, upper - before)

    first, second = np.searchsorted(ends, [lower, upper], side="right").tolist()
    if first == second:
        return within(first, lower, upper)
    return within(first, lower, lower)[0], within(second, upper, upper)[0]


@kernel(steps=lambda bits, *_: len(bits))
def _count_digits(bits: np.ndarray, prefix: int, shift: int, counts: np.ndarray) -> None:
    for value in bits:
        if value >> shift == prefix:
            counts[(value >> (shift - _RADIX_BITS)) & (len(counts) - 1)] += 1
