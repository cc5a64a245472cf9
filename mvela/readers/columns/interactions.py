"""What clues are worth together: a small network that corrects the sum of their weights."""

from collections.abc import Mapping

import numpy as np

from mvela.readers.columns.interaction_weights import INPUTS, UNITS
from mvela.readers.columns.verdict import Verdict

ODDS_UNIT = 4  # brings the log odds to the size of the other inputs


def inputs_of(verdict: Verdict, circumstances: Mapping[str, float]) -> dict[str, float]:
    """The column's form, odds, clues and circumstances, by name. A missing input is 0."""
    clues = {clue.name: strength for clue, strength in verdict.strengths.items()}
    return {verdict.form: 1, "odds": verdict.odds / ODDS_UNIT, **clues, **circumstances}


def correction(inputs: Mapping[str, float]) -> float:
    """What to add to the log of the odds that a column is a setting."""
    sums = np.array([inputs.get(name, 0) for name in INPUTS]) @ np.array(list(INPUTS.values()))
    return float(sums[0] + np.tanh(sums[1:]) @ UNITS)
