"""What a column's own values suggest, before any other column is looked at."""

import math
import re

import numpy as np

from mvela.readers.cells import FEW_LEVELS
from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column
from mvela.readers.columns.draws import odds_of_draws

_DATE = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?([./-])\d\d?\1(\d{4}|\d\d\b)"
    r"|\b\d\d?:\d\d\b|\b[a-z]{3} \d\d?, \d{4}",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_COMPOSED = re.compile(r"[-_/=].*[-_/=]")
_DURATION = re.compile(r"([\d.]+ ?(ms|s|m|min|h|d) ?)+")
_WORDS = re.compile(r"[^\W\d] [^\W\d]")
_PATH = re.compile(r"(\.{0,2}|~|\w:)[/\\]|\w+://")
_MOST_DRAWS = 300
_UNIX_TIMES = (1.2e9, 2.5e9)  # in seconds


def is_identifier(levels: list[object], filled: int) -> bool:
    """Whether these are the dates, paths or names of single runs, whatever a tool calls them."""
    if not levels or not all(isinstance(level, str) for level in levels):
        return False
    texts = list(map(str, levels))
    is_unique = len(texts) > max(2, 0.9 * filled)
    is_label = is_unique and (len(texts) > FEW_LEVELS or all(map(_PATH.match, texts)))
    return is_label or all(map(_DATE.search, texts))


def value_clues(column: Column, objective: Column) -> Strengths:
    if not column.is_numeric:
        return _text_clues(column)
    if len(column.distinct) < 2:
        return {}
    found = _digit_clues(column, objective) | _range_clues(column.distinct)
    is_explained = any(map(found.get, (Clue.ROUND, Clue.EVENLY_SPACED, Clue.RATIOS)))
    if len(column.distinct) > 2 + 2 * found[Clue.SMALL_INTEGERS] and not is_explained:
        # Repeated runs are no new draws, but rounding makes draws coincide.
        are_repeated = found[Clue.RECURRING] > 0.2 or column.digits.length > 3
        draws = np.sort(column.distinct if are_repeated else column.observed)
        kept = np.linspace(0, len(draws) - 1, min(len(draws), _MOST_DRAWS)).round().astype(int)
        bounds, evenness = odds_of_draws(draws[kept])
        found[Clue.EVENLY_DRAWN] = math.log1p(min(max(evenness, 0), 10))
        found[Clue.BELL_SHAPED] = math.log1p(min(max(-evenness, 0), 10))
        found[Clue.ROUND_BOUNDS], found[Clue.ODD_BOUNDS] = min(bounds, 7), min(-bounds, 5)
    return found


def _text_clues(column: Column) -> Strengths:
    texts, filled = list(map(str, column.levels)), int(column.filled.sum())
    if all(map(_DATE.search, texts)):
        return {Clue.DATES: 1}
    has_digits = all(map(_DIGITS.search, texts))
    is_numbered = has_digits and len({_DIGITS.sub("", text) for text in texts}) == 1
    # "node01" and "node02" count machines; "resnet18" and "resnet50" do not count anything.
    numbers = [int(_DIGITS.findall(text)[-1][-9:]) for text in texts] if is_numbered else []
    is_timed = all(map(_DURATION.fullmatch, texts)) and any("." in text for text in texts)
    is_long = sum(map(len, texts)) >= 8 * len(texts)
    rarity = len(texts) / filled
    is_serial = has_digits and rarity > 0.9 and len(texts) > 3
    is_composed = is_long and len(texts) > 3 and all(map(_COMPOSED.search, texts))
    is_remark = is_long and all(map(_WORDS.search, texts)) and not column.filled.all()
    return {
        Clue.WORDS: (rarity < 0.9 or not has_digits) and not is_timed,
        Clue.DATES: is_timed / 2,
        Clue.NUMBERED_TEXT: is_numbered
        and np.ptp(numbers) < 2 * len(texts)
        and len(texts[0]) > 3
        and texts[0][0].isalpha(),
        Clue.LABELS: 3 * is_identifier(column.levels, filled) + is_serial + is_composed + is_remark,
    }


def _digit_clues(column: Column, objective: Column) -> Strengths:
    distinct, count, digits = column.distinct, len(column.observed), column.digits
    are_small = column.is_whole and np.abs(distinct).max() <= FEW_LEVELS
    # As many different values as chance would give, with this many decimals.
    possible = min(np.ptp(distinct) * 10.0 ** min(digits.decimals, 20) + 1, 1e9)
    expected = -possible * math.expm1(-count / possible)
    is_round = not are_small and column.has_few_levels and all(map(is_round_number, distinct))
    # Tenths are round whether they were chosen or measured, unless they recur.
    is_chance = digits.decimals == 1 and possible < 20 and count < 2 * len(distinct)
    found: Strengths = {
        Clue.ROUND: is_round and not is_chance,
        Clue.SMALL_INTEGERS: are_small,
        Clue.SEED_VALUES: column.form == "levels" and distinct[0] > 20 and column.is_consecutive,
        Clue.BOTH_SIGNS: distinct[0] < 0 < distinct[-1] and objective.distinct[0] >= 0,
        Clue.RECURRING: (digits.length <= 3) * min(math.log(expected / len(distinct)), 1.5),
        Clue.EVENLY_SPACED: possible > 2 * len(distinct) and is_evenly_spaced(distinct),
    }
    if column.is_whole or is_round:
        return found
    is_alike, shown = digits.are_like(objective.digits), digits.numbers
    are_ratios = not digits.is_rounded and _are_ratios(shown)
    extremes = [number for number in distinct[[0, -1]] if is_round_number(number)]
    return found | {
        Clue.ON_BOUNDS: (possible > 300 and not are_ratios) * len(extremes),
        Clue.COARSE: (2.5 - digits.decimals) * (digits.length > 2 or possible < 200),
        Clue.RATIOS: are_ratios,
        Clue.SINGLE_PRECISION: not digits.is_rounded and (shown.astype("f4") == shown).all(),
        Clue.WRITTEN_LIKE_OBJECTIVE: is_alike and digits.is_rounded,
        Clue.WRITTEN_UNLIKE_OBJECTIVE: not is_alike and digits.decimals > 2,
    }


def is_round_number(number: float) -> bool:
    """Such as 0.003, 250, 0.999, 64 and 96."""
    digits = f"{abs(number):.6e}".partition("e")[0].replace(".", "").rstrip("0")
    is_binary = number >= 1 and math.frexp(number)[0] in (0.5, 0.75)
    return is_binary or bool(re.fullmatch(r"\d?5?|9+\d", digits))


def is_evenly_spaced(distinct: np.ndarray) -> bool:
    scales = [distinct, np.log(distinct)] if distinct[0] > 0 else [distinct]
    return len(distinct) > 2 and any(np.ptp(g) < 0.08 * g.mean() for g in map(np.diff, scales))


def _are_ratios(numbers: np.ndarray) -> bool:
    """Long numbers that are counts over a total, such as 43/45 or a mean over 360 cases."""
    if numbers.min() < 0.01 or numbers.max() > 100 or is_evenly_spaced(numbers):
        return False
    multiples = numbers[:6, None] * np.arange(3, 2000)
    is_whole = np.abs(multiples - multiples.round()) < 1e-8
    return bool(is_whole.any(axis=1).all())


def _range_clues(distinct: np.ndarray) -> Strengths:
    low, high = distinct[0], distinct[-1]
    small = distinct[len(distinct) // 4] if low >= 0 else 0  # the lowest may be near 0 by chance
    first, last = _UNIX_TIMES
    is_clock = any(first * unit < low and high < last * unit for unit in (1, 1e3, 1e6, 1e9))
    return {
        Clue.DATES: is_clock and high < 1.2 * low,
        Clue.SPANS_DECADES: min(math.log10(high / small) - 0.8, 2) if 0 < small < 1 else 0,
        Clue.LARGE: not all(map(is_round_number, distinct))
        and (high > 20_000 or (high > 20 and low > 1 and (distinct % 1).any()))
        and (high < 100 * low),
    }
