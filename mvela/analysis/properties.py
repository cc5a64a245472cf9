"""High-level properties of a sample's landscape, from the model that ships with mvela."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mvela import features
from mvela.analysis.evenness import unevenly_sampled
from mvela.analysis.preprocessing import preprocess
from mvela.analysis.property_model import CONFIDENT, PropertyModel
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.features.landscape import number_rows

MODEL_FILE = Path(__file__).with_name("properties.npz")
# The samples that the model is trained and tested on.
MIN_ROWS, MAX_ROWS = 40, 1_000
MIN_COLUMNS, MAX_COLUMNS = 2, 20
MIN_DENSITY, _DENSE = 10, 30  # rows for each column
_MAX_CHOICES, _MAX_LEVELS = 8, 16  # a column with more levels counts as continuous
_MAX_FAILED = 0.05
_SETS = ("trend", "nbc", "disp.ratio_mean_*", "ela_distr", "ic.h_max", "ic.m0")

_shipped_model = cache(lambda: PropertyModel.load(MODEL_FILE))


class Answer(NamedTuple):
    """Whether a property holds, and the model's probability for that answer.

    `right` is how often this answer was right on unseen functions, in samples of the same kind.
    """

    holds: bool
    probability: float
    right: float


@dataclass(frozen=True)
class Properties:
    """The high-level properties that `predict_properties` has estimated for a sample.

    Attributes
    ----------
    probabilities : dict of float
        The probability of each of "multimodal", "global_structure", "funnel", "separable" and
        "scaling". The dict is empty if the trials do not differ.
    answers : dict of Answer
        The properties about which the model is confident, where such answers held up on unseen
        functions. Each says whether the property `holds`, the `probability` of that answer, and how
        often it was `right` on those functions.
    trials : int
        The number of trials used. They are from the space's most tried branch, and at most 1,000.
    untested : str or None
        How the sample differs from all that the model was tested on. It then gets no answers.

    Examples
    --------
    >>> import mvela
    >>> problem, _ = mvela.benchmarks.generated("slope", 3)
    >>> found = mvela.analysis.predict_properties(mvela.sample(problem, 20, seed=0))
    >>> found.answers, found.untested
    ({}, '3 parameters take 40 trials in one branch, and there are 20')
    """

    probabilities: dict[str, float]
    answers: dict[str, Answer]
    trials: int
    untested: str | None


class Branch:
    """The successful trials in which the same parameters are active, for the most common such."""

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        rows = np.flatnonzero(~sample.failed)
        if len(rows):
            patterns = number_rows(np.ascontiguousarray(np.isnan(sample.masked[rows])))
            rows = rows[patterns == np.bincount(patterns).argmax()]
        self.trials = sample.take(np.sort(np.random.default_rng(seed).permutation(rows)[:MAX_ROWS]))
        levels = np.array([len(np.unique(codes)) for codes in self.trials.masked.T])
        self.columns = np.flatnonzero(levels > 1)  # an inactive parameter has the one level NaN
        self.levels, self._seed = levels[self.columns], seed

    @property
    def kind(self) -> str:
        """Which of the tested kinds of sample this is."""
        space = "mixed" if (self.levels <= _MAX_LEVELS).any() else "continuous"
        return f"{space}, {'dense' if len(self.trials) >= _DENSE * len(self.columns) else 'sparse'}"

    def inputs(self) -> dict[str, float]:
        X, y = preprocess(self.trials, seed=self._seed)
        return {
            **features.compute(X[:, self.columns], y, _SETS, seed=self._seed),
            "columns": len(self.columns),
            "density": len(y) / len(self.columns),
            "discrete_share": float(np.mean(self.levels <= _MAX_LEVELS)),
        }


def predict_properties(sample: Sample, *, seed: int = 0) -> Properties:
    """Estimate a landscape's multimodality, global structure, funnel, separability and scaling.

    A model that ships with mvela does this from the sample's features. In a conditional space, the
    properties are those of the branch with the most trials.

    Parameters
    ----------
    sample : Sample
        Trials that are spread over the space as a design is. For answers it needs 2 to 20
        parameters, 10 trials for each of them, and at least 40 in all.
    seed : int
        It fixes the random parts of the features, and which trials are used if there are over
        1,000.

    Returns
    -------
    Properties
        The probability of each property, and an answer for those that can be trusted.

    Examples
    --------
    >>> import mvela
    >>> problem, truth = mvela.benchmarks.generated("slope", 3)
    >>> found = predict_properties(mvela.sample(problem, seed=0))
    >>> found.answers["separable"].holds, truth["separable"]
    (True, True)
    """
    checks.instance_of("sample", sample, Sample)
    sample = sample.without_penalties()
    branch = Branch(sample, checks.whole_number("seed", seed, 0))
    if len(branch.columns) == 0 or len(set(branch.trials.values.tolist())) < 2:
        return Properties({}, {}, len(branch.trials), "the successful trials do not differ")
    (model, trusted), inputs = _shipped_model(), branch.inputs()
    row = model.probabilities(np.array([[inputs[name] for name in model.features]]))[0]
    probabilities = dict(zip(model.properties.tolist(), row.tolist(), strict=True))
    answers, untested = {}, _why_untested(sample, branch, seed)
    for name, probability in probabilities.items():
        holds, confidence = probability > 0.5, max(probability, 1 - probability)
        right = trusted.get(answer_key(branch.kind, name, holds))
        if right and confidence >= CONFIDENT and not untested:
            answers[name] = Answer(holds, confidence, right)
    return Properties(probabilities, answers, len(branch.trials), untested)


def answer_key(kind: str, name: str, holds: bool) -> str:
    return f"{kind}: {name} is {holds}"


def _why_untested(sample: Sample, branch: Branch, seed: int) -> str | None:
    rows, columns = len(branch.trials), len(branch.columns)
    parameters = [sample.layout.parameters[column] for column in branch.columns]
    if not MIN_COLUMNS <= columns <= MAX_COLUMNS:
        return f"the parameters that vary are not {MIN_COLUMNS} to {MAX_COLUMNS}, but {columns}"
    if rows < (needed := max(MIN_ROWS, MIN_DENSITY * columns)):
        return f"{columns} parameters take {needed} trials in one branch, and there are {rows}"
    if branch.levels.max() <= _MAX_LEVELS:
        return "no parameter is continuous"
    if any(not parameter.ordered and parameter.size > _MAX_CHOICES for parameter in parameters):
        return f"a categorical has more than {_MAX_CHOICES} choices"
    if sample.failed.mean() > _MAX_FAILED:
        return f"more than {_MAX_FAILED:.0%} of the trials failed"
    if unevenly_sampled(sample, np.random.default_rng(seed)):
        return "the trials cluster"
    return None
