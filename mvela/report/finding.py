"""What a report says on one topic."""

from dataclasses import dataclass

from mvela.analysis.evidence import Measure


@dataclass(frozen=True)
class Finding:
    """What the trials say on one topic, in words and in numbers.

    Attributes
    ----------
    topic : str
        Such as "Smoothness" or "Noise". It is the finding's key in `Report.findings`.
    verdict : str
        The answer in a word or two.
    text : str
        The answer in full sentences.
    evidence : tuple of Measure
        The numbers that the answer rests on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> mvela.explain(sample).findings["Smoothness"].verdict
    'smooth'
    """

    topic: str
    verdict: str
    text: str
    evidence: tuple[Measure, ...] = ()
