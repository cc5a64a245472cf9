"""The streams of NumPy's `RandomState`, for compiled code.

SMAC's proposals depend on thousands of tiny draws, each of which costs microseconds from Python.
numba's own generator has the same streams, but one state for the whole thread, the user's code
included. A state here is the 624 words of the Mersenne Twister, and then the position in them.
"""

import math

import numba
import numpy as np

_WORDS = 624


@numba.njit(cache=True)
def seeded(seed: int) -> np.ndarray:
    state = np.empty(_WORDS + 1, np.int64)
    for place in range(_WORDS):
        state[place] = seed
        seed = (1812433253 * (seed ^ (seed >> 30)) + place + 1) & 0xFFFFFFFF
    state[_WORDS] = _WORDS
    return state


@numba.njit(cache=True)
def _twist(state: np.ndarray) -> None:
    for place in range(_WORDS):
        joined = (state[place] & 0x80000000) | (state[(place + 1) % _WORDS] & 0x7FFFFFFF)
        state[place] = state[(place + 397) % _WORDS] ^ (joined >> 1) ^ (joined & 1) * 0x9908B0DF
    state[_WORDS] = 0


@numba.njit(cache=True)
def _word(state: np.ndarray) -> int:
    if state[_WORDS] == _WORDS:
        _twist(state)
    word = state[state[_WORDS]]
    state[_WORDS] += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@numba.njit(cache=True)
def uniform(state: np.ndarray) -> float:
    high = _word(state) >> 5
    return ((high << 26) + (_word(state) >> 6)) / 2.0**53


@numba.njit(cache=True)
def below(state: np.ndarray, size: int) -> int:
    """A whole number in [0, size), for sizes up to 2**32."""
    mask = 0
    while mask < size - 1:
        mask = 2 * mask + 1
    number = size if mask else 0  # a single option uses up no word
    while number >= size:
        number = _word(state) & mask
    return number


@numba.njit(cache=True)
def normals(state: np.ndarray, count: int) -> np.ndarray:
    """An even count of standard normal numbers, by the polar method."""
    numbers, filled = np.empty(count), 0
    while filled < count:
        x = 2 * uniform(state) - 1
        y = 2 * uniform(state) - 1
        square = x * x + y * y
        if 0 < square < 1:
            factor = math.sqrt(-2 * math.log(square) / square)
            numbers[filled], numbers[filled + 1] = factor * y, factor * x
            filled += 2
    return numbers


@numba.njit(cache=True)
def shuffle(state: np.ndarray, values: np.ndarray) -> None:
    for place in range(len(values) - 1, 0, -1):
        other = below(state, place + 1)
        values[place], values[other] = values[other], values[place]
