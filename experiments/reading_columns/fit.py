"""Fit the weights of the clues, and write them to mvela/readers/columns/weights.py.

    python -m experiments.reading_columns.fit

This is a multinomial logistic regression. No weight may speak against its clue's side, and each is
drawn towards a first guess, which therefore stands where the tables seldom show a clue.
Some clues depend on which other columns look like settings, so the fit is repeated.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from experiments.reading_columns.run import CACHE, FITTING
from experiments.reading_columns.searches import Search
from experiments.reading_columns.tables import Generated, generate
from mvela.readers.columns import weights
from mvela.readers.columns.clues import ALTERNATIVES, SETTING, Clue
from mvela.readers.columns.column import FORMS
from mvela.readers.columns.verdict import Verdict
from mvela.readers.conventions import PLAIN
from mvela.readers.parameter_columns import weighed_parameters
from mvela.readers.sheet import Sheet
from mvela.readers.tables import table_from_frame

VARIANTS, ROUNDS, BY_HAND, SHORT = 2, 2, range(3000, 3200), range(4000, 6000)
TOWARDS_GUESS, TOWARDS_EACH_OTHER, TOWARDS_PRIOR, PRIOR = 0.15, 0.15, 0.02, -3.0
LEAST_PRIOR = -6.0  # no form rules an alternative out, though these tables have no integer scores
# The alternative that each kind of generated column is; the other kinds are bookkeeping.
TRUTHS = {
    "quality": "another score",
    "duration": "a cost",
    "size": "a cost",
    "stopped at": "a stopping point",
    "unrelated": "an unrelated measurement",
    "seed": "a seed",
}
GUESSES = {
    15: "DATES COPIES_OBJECTIVE",
    10: "RESTATES",
    8: "LABELS TELLS_FAILURE NUMBERS_REPEATS SEED_VALUES RATIOS",
    6: "ROUND CONDITIONAL NUMBERED_TEXT COUNTS_ROWS FOLLOWS_ORDER SPARSE SINGLE_PRECISION",
    4: "WORDS SETTING_NAME RESULT_NAME BOOKKEEPING_NAME",
    3: "GRID_AXIS OUTSIDE_GRID BLANK_WHEN_FAILED IN_BLOCKS ONLY_CANDIDATE DIFFERS_IN_REPEATS "
    "EVENLY_SPACED SWITCHES_ANOTHER LIKE_SEEDS LARGE AMONG_SETTINGS",
}  # and 1 for the others


def fitting_tables() -> Iterator[Generated]:
    for seed in FITTING:
        yield from (generate(seed, variant, CACHE) for variant in range(VARIANTS))
    yield from (generate(seed, by_hand=True) for seed in BY_HAND)
    for seed in SHORT:  # short searches cost little, and leave the most doubt
        if (search := Search(seed)).rows <= 30 and search.method != "gp":
            yield generate(seed, cache=CACHE)


def verdicts_on(table: Generated) -> dict[str, Verdict]:
    sheet = Sheet(table_from_frame(table.frame))
    free = [name for name in table.frame if name != table.objective]
    objective = (table.objective, sheet.numbers(table.objective))
    return weighed_parameters(sheet, PLAIN, free, objective, []).verdicts


def fit(strengths: np.ndarray, forms: np.ndarray, truths: np.ndarray) -> list[np.ndarray]:
    """Return the priors (forms, alternatives) and the weights (clues, alternatives).

    A truth is the index of an alternative, or -1 for a setting.
    """
    guess_of = {name: guess for guess, names in GUESSES.items() for name in names.split()}
    roles, count = np.array(list(ALTERNATIVES.values())), len(ALTERNATIVES)
    signs = [np.full(count, -1) if clue.role == SETTING else roles == clue.role for clue in Clue]
    guesses = np.array(signs) * np.array([[guess_of.get(clue.name, 1.0)] for clue in Clue])
    start = np.vstack([np.full((len(FORMS), count), PRIOR), guesses])
    is_weight = (np.arange(len(start)) >= len(FORMS))[:, None]
    design, wanted = np.hstack([np.eye(len(FORMS))[forms], strengths]), np.eye(count + 1)[truths]

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        table = vector.reshape(start.shape)
        logs = log_softmax(np.column_stack([design @ table, np.zeros(len(design))]), axis=1)
        off = table - start
        pull = np.where(is_weight, TOWARDS_GUESS, TOWARDS_PRIOR) * off
        pull += is_weight * TOWARDS_EACH_OTHER * (off - off.mean(axis=1, keepdims=True))
        gradient = design.T @ (np.exp(logs) - wanted)[:, :count] + 2 * pull
        return (pull * off).sum() - (logs * wanted).sum(), gradient.ravel()

    sides = [(None, 0) if clue.role == SETTING else (0, None) for clue in Clue]
    bounds = [side for side in [(LEAST_PRIOR, None)] * len(FORMS) + sides for _ in range(count)]
    found = minimize(loss, start.ravel(), jac=True, bounds=bounds, options={"maxiter": 400}).x
    return np.split(found.reshape(start.shape).round(1) + 0.0, [len(FORMS)])


def refit(tables: list[Generated]) -> None:
    judged = [(table, *entry) for table in tables for entry in verdicts_on(table).items()]
    truths = [
        -1
        if name in table.parameters
        else list(ALTERNATIVES).index(TRUTHS.get(table.kinds[name], "bookkeeping"))
        for table, name, _ in judged
    ]
    strengths = [[verdict.strengths.get(clue, 0) for clue in Clue] for *_, verdict in judged]
    forms = [FORMS.index(verdict.form) for *_, verdict in judged]
    adopt(*fit(np.array(strengths), np.array(forms), np.array(truths)))


def adopt(priors: np.ndarray, fitted: np.ndarray) -> None:
    """Replace the weights in use, and those in the file."""
    weights.PRIORS.update(zip(FORMS, priors.tolist(), strict=True))
    weights.WEIGHTS.update(zip(Clue, fitted.tolist(), strict=True))
    lines = ["PRIORS = {", *(f'    "{form}": {weights.PRIORS[form]},' for form in FORMS), "}"]
    lines += ["WEIGHTS = {", *(f"    {clue}: {weights.WEIGHTS[clue]}," for clue in Clue), "}\n"]
    file = Path(weights.__file__)
    file.write_text(file.read_text().partition("PRIORS =")[0] + "\n".join(lines))


if __name__ == "__main__":
    tables = list(fitting_tables())
    for _ in range(ROUNDS):
        refit(tables)
