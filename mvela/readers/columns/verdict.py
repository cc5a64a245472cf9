"""What the clues about one column add up to, and whether that is sure enough.

Each clue adds its weight times its strength to the log of the odds of each alternative against a
setting.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mvela.readers.columns.clues import ALTERNATIVES, SETTING, Clue, Strengths
from mvela.readers.columns.names import PLAIN_NAME
from mvela.readers.columns.weights import PRIORS, WEIGHTS

DOUBTFUL = 2.8  # log odds; nearer to 0 than this, a column is not decided
UNCERTAIN = 5.5  # and nearer than this, a refusal asks about it too
_SURE = 9.0  # log odds, which make a setting even of a column that mirrors the objective
_OVERWHELMING = -25.0  # log odds, which settle it even against a plain name


@dataclass(frozen=True)
class Verdict:
    """What a column most likely is, and why."""

    form: str
    strengths: Strengths
    correction: float = 0.0  # of the log odds, for what the clues are worth together
    inputs: dict[str, float] = field(default_factory=dict)  # from which the correction came
    is_typed: bool = False  # whether the table looks typed by hand

    @cached_property
    def alternatives(self) -> list[float]:
        """The log of the odds of each of `ALTERNATIVES` against a setting."""
        totals = PRIORS[self.form]
        for clue, strength in self.strengths.items():
            totals = [total + strength * w for total, w in zip(totals, WEIGHTS[clue], strict=True)]
        return totals

    @cached_property
    def odds(self) -> float:
        """The log of the odds that it is a setting."""
        return self.correction - float(np.logaddexp.reduce(self.alternatives))

    @property
    def role(self) -> str:
        return SETTING if self.odds > 0 else list(ALTERNATIVES.values())[self._likeliest]

    @property
    def _likeliest(self) -> int:
        return self.alternatives.index(max(self.alternatives))

    @property
    def is_doubtful(self) -> bool:
        if self._is_contested:
            return True
        return abs(self.odds) < DOUBTFUL and not self._is_presumed

    @property
    def _is_contested(self) -> bool:
        """Whether a clue contradicts the verdict so plainly that the user would be surprised."""
        strength, uncorrected = defaultdict(float, self.strengths), self.odds - self.correction
        if self.odds * uncorrected < 0 and abs(uncorrected) > DOUBTFUL and not self.is_typed:
            return True  # the correction alone never overturns what the clues decide
        if self.odds <= 0:
            return strength[Clue.SETTING_NAME] >= PLAIN_NAME and self.odds > _OVERWHELMING
        is_mirror = strength[Clue.MIRRORS_OBJECTIVE] > 0.5 and uncorrected < _SURE
        return bool(
            strength[Clue.BESIDE_DICT]
            or (strength[Clue.RESULT_NAME] >= PLAIN_NAME and self.form == "decimals")
            or (is_mirror and not (strength[Clue.SETTING_NAME] or strength[Clue.ONLY_CANDIDATE]))
        )

    @property
    def _is_presumed(self) -> bool:
        """Choices, and numbers with a parameter's name, are settings unless a clue objects.

        People seldom type a column that is no setting, so there the better odds are enough.
        """
        is_choice = self.form == "levels" and self.strengths.get(Clue.RECURRING, 0) > 0.3
        is_usual = is_choice or self.form == "text" or Clue.SETTING_NAME in self.strengths
        objections = (self.weight(clue) < -0.5 for clue in self.strengths if clue != Clue.NO_EFFECT)
        return self.odds > 0 and (self.is_typed or (is_usual and not any(objections)))

    @property
    def reasons(self) -> list[Clue]:
        """The clues that count, the weightiest first."""
        return sorted(filter(self.weight, self.strengths), key=lambda c: -abs(self.weight(c)))

    @property
    def grounds(self) -> tuple[str, ...]:
        """The names of the clues that speak for the verdict, the weightiest first."""
        return tuple(c.name.lower() for c in self.reasons if (c.role == SETTING) == (self.odds > 0))

    def weight(self, clue: Clue) -> float:
        """How much a clue speaks for a setting, against the likeliest alternative."""
        return -WEIGHTS[clue][self._likeliest] * self.strengths[clue]

    def with_clue(self, clue: Clue, strength: float) -> "Verdict":
        return replace(self, strengths=self.strengths | {clue: strength})
