"""The roles that a column can have, and the kinds of evidence for each."""

from enum import Enum

SETTING, OUTCOME, BOOKKEEPING, SEED = "setting", "outcomes", "bookkeeping", "seeds"
# What a column can be if it is no setting, each with its role. Clues add up only within one.
ALTERNATIVES = {
    "another score": OUTCOME,
    "a cost": OUTCOME,
    "a stopping point": OUTCOME,
    "an unrelated measurement": OUTCOME,
    "bookkeeping": BOOKKEEPING,
    "a seed": SEED,
}


class Clue(Enum):
    """One observation about a column: the role that it speaks for, and what it says of "it"."""

    SETTING_NAME = SETTING, "is named like a parameter"
    WORDS = SETTING, "holds words"
    ROUND = SETTING, "has a few round values"
    RECURRING = SETTING, "has recurring values"
    SMALL_INTEGERS = SETTING, "holds small integers"
    EVENLY_SPACED = SETTING, "has evenly spaced values"
    EVENLY_DRAWN = SETTING, "fills its range evenly"
    ROUND_BOUNDS = SETTING, "lies between round bounds"
    BOTH_SIGNS = SETTING, "lies on both sides of zero"
    ON_BOUNDS = SETTING, "has a round extreme among long numbers"
    WRITTEN_UNLIKE_OBJECTIVE = SETTING, "is not rounded as the objective is"
    WRITTEN_LIKE_SETTING = SETTING, "is rounded as a parameter is"
    SWITCHES_ANOTHER = SETTING, "switches a parameter on"
    CROWDED_BY_OPTIMISER = SETTING, "is crowded like the parameters"
    SAME_IN_LIKE_RUNS = SETTING, "stays the same in runs that are otherwise alike"
    SPANS_DECADES = SETTING, "spans orders of magnitude"
    CONDITIONAL = SETTING, "is switched on by a parameter"
    GRID_AXIS = SETTING, "forms a grid with other columns"
    SAME_IN_REPEATS = SETTING, "stays the same when a run is repeated"
    FILLED_WHEN_FAILED = SETTING, "is filled in for failed runs"
    AFFECTS_OBJECTIVE = SETTING, "helps to explain the objective"
    SOLE_CAUSE = SETTING, "explains what no parameter does of the objective"
    INDEPENDENT = SETTING, "is independent of the parameters"
    AMONG_SETTINGS = SETTING, "stands in a table that is mostly parameters"
    ONLY_CANDIDATE = SETTING, "is the likeliest parameter"

    RESULT_NAME = OUTCOME, "is named like a result"
    NAMED_LIKE_OBJECTIVE = OUTCOME, "is named like the objective"
    BELL_SHAPED = OUTCOME, "has values that cluster"
    ODD_BOUNDS = OUTCOME, "has no round bounds"
    LARGE = OUTCOME, "has large, irregular values"
    RATIOS = OUTCOME, "holds shares of a count"
    WRITTEN_LIKE_OBJECTIVE = OUTCOME, "is rounded as the objective is"
    MOVES_WITH_OBJECTIVE = OUTCOME, "moves with the objective"
    FOLLOWS_FROM_SETTINGS = OUTCOME, "follows from the parameters"
    RELATED_TO_RIVAL = OUTCOME, "is closely related to a column that looks as much like a parameter"
    OUTSIDE_GRID = OUTCOME, "is no part of the grid that the parameters form"
    DIFFERS_IN_REPEATS = OUTCOME, "differs when a run is repeated"
    BLANK_WHEN_FAILED = OUTCOME, "is blank for failed runs"
    BESIDE_DICT = OUTCOME, "stands outside the dict that holds the other parameters"
    COARSE = OUTCOME, "is coarsely rounded"
    SINGLE_PRECISION = OUTCOME, "has the digits of single precision"
    MIRRORS_OBJECTIVE = OUTCOME, "mirrors the objective"
    DIFFERS_IN_LIKE_RUNS = OUTCOME, "differs between runs that are otherwise alike"
    UNEVEN_IN_EVEN_SEARCH = OUTCOME, "is less evenly spread than the parameters"

    BOOKKEEPING_NAME = BOOKKEEPING, "is named like bookkeeping"
    DATES = BOOKKEEPING, "holds dates or times"
    LABELS = BOOKKEEPING, "labels the runs"
    NUMBERED_TEXT = BOOKKEEPING, "holds numbered names like those of machines"
    COUNTS_ROWS = BOOKKEEPING, "counts the rows"
    FOLLOWS_ORDER = BOOKKEEPING, "follows the order of the runs"
    IN_BLOCKS = BOOKKEEPING, "changes only from one block of runs to the next"
    SPARSE = BOOKKEEPING, "is mostly blank"
    RESTATES = BOOKKEEPING, "restates another column"
    COPIES_OBJECTIVE = BOOKKEEPING, "copies values of the objective"
    TELLS_FAILURE = BOOKKEEPING, "only tells which runs failed"
    NO_EFFECT = BOOKKEEPING, "shows no effect on the objective"

    NUMBERS_REPEATS = SEED, "numbers the repeats of a run"
    LIKE_SEEDS = SEED, "counts up like a seed for every setting"
    CROSSES_REPEATS = SEED, "takes each of its values for every setting"
    SEED_VALUES = SEED, "has consecutive values like those of seeds"

    def __init__(self, role: str, meaning: str) -> None:
        self.role, self.meaning = role, meaning


# How strongly each clue shows. A missing one, or a strength of 0 or less, was not observed.
Strengths = dict[Clue, float]
