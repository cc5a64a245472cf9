"""Fit the weights of the clues, and write them to mvela/readers/columns/weights.py.

    python -m experiments.reading_columns.fit

This is a logistic regression for each form of column. No weight may speak against its clue's role,
and each is drawn towards a first guess, which therefore stands where the tables seldom show a clue.
Some clues depend on which other columns look like settings, so the fit is repeated.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from experiments.reading_columns.run import CACHE, FITTING
from experiments.reading_columns.tables import generate
from mvela.readers.columns import weights
from mvela.readers.columns.clues import SETTING, Clue
from mvela.readers.columns.column import FORMS
from mvela.readers.conventions import PLAIN
from mvela.readers.parameter_columns import weighed_parameters
from mvela.readers.sheet import Sheet
from mvela.readers.tables import table_from_frame

VARIANTS, ROUNDS, BY_HAND = 3, 2, range(3000, 3300)
TOWARDS_GUESS, TOWARDS_OTHER_FORMS = 0.1, 0.3
GUESSES = {
    15: "DATES COPIES_OBJECTIVE",
    10: "RESTATES",
    8: "LABELS TELLS_FAILURE NUMBERS_REPEATS SEED_VALUES RATIOS",
    6: "ROUND CONDITIONAL NUMBERED_TEXT COUNTS_ROWS FOLLOWS_ORDER SPARSE SINGLE_PRECISION",
    4: "WORDS SETTING_NAME RESULT_NAME BOOKKEEPING_NAME",
    3: "GRID_AXIS OUTSIDE_GRID BLANK_WHEN_FAILED IN_BLOCKS ONLY_CANDIDATE DIFFERS_IN_REPEATS "
    "EVENLY_SPACED SWITCHES_ANOTHER LIKE_SEEDS LARGE",
}  # and 1 for the others
SIGNS = np.array([1 if clue.role == SETTING else -1 for clue in Clue])


def fitting_tables():
    for seed in FITTING:
        yield from (generate(seed, variant, CACHE) for variant in range(VARIANTS))
    yield from (generate(seed, by_hand=True) for seed in BY_HAND)


def verdicts_on(table):
    sheet = Sheet(table_from_frame(table.frame))
    free = [name for name in table.frame if name != table.objective]
    objective = (table.objective, sheet.numbers(table.objective))
    return weighed_parameters(sheet, PLAIN, free, objective, []).verdicts


def fit(strengths, forms, is_setting):
    """Return the priors, and the weights with shape (forms, clues)."""
    guess_of = {name: guess for guess, names in GUESSES.items() for name in names.split()}
    guesses = np.array([guess_of.get(clue.name, 1.0) for clue in Clue])
    signed, member, count = strengths * SIGNS, np.eye(len(FORMS))[forms], len(FORMS)

    def loss(vector):
        priors, sizes = vector[:count], vector[count:].reshape(count, -1)
        odds = (signed * sizes[forms]).sum(axis=1) + priors[forms]
        slopes = member * (expit(odds) - is_setting)[:, None]
        off, apart = sizes - guesses, sizes - sizes.mean(axis=0)
        value = np.logaddexp(0, np.where(is_setting, -odds, odds)).sum()
        value += TOWARDS_GUESS * (off**2).sum() + TOWARDS_OTHER_FORMS * (apart**2).sum()
        gradient = slopes.T @ signed + 2 * TOWARDS_GUESS * off + 2 * TOWARDS_OTHER_FORMS * apart
        return value, np.append(slopes.sum(axis=0), gradient)

    start = np.append(np.zeros(count), np.tile(guesses, count))
    bounds = [(None, None)] * count + [(0, None)] * (len(start) - count)
    found = minimize(loss, start, jac=True, bounds=bounds).x.round(1)
    return found[:count] + 0.0, found[count:].reshape(count, -1) * SIGNS + 0.0


def refit(tables):
    """Replace the weights in use, and those in the file."""
    judged = [(v, n in t.parameters) for t in tables for n, v in verdicts_on(t).items()]
    priors, fitted = fit(
        np.array([[verdict.strengths.get(clue, 0) for clue in Clue] for verdict, _ in judged]),
        np.array([FORMS.index(verdict.form) for verdict, _ in judged]),
        np.array([is_setting for _, is_setting in judged]),
    )
    weights.PRIORS[:] = priors.tolist()
    weights.WEIGHTS.update(zip(Clue, map(tuple, fitted.T.tolist()), strict=True))
    file = Path(weights.__file__)
    rows = "".join(f"    Clue.{clue.name}: {weights.WEIGHTS[clue]},\n" for clue in Clue)
    head = file.read_text().partition("PRIORS =")[0]
    file.write_text(f"{head}PRIORS = {weights.PRIORS}\nWEIGHTS = {{\n{rows}}}\n")


if __name__ == "__main__":
    tables = list(fitting_tables())
    for _ in range(ROUNDS):
        refit(tables)
