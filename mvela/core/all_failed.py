"""The error of a run or a design in which nothing succeeded."""

from mvela.core.samples import Sample
from mvela.core.trials import UNUSABLE_RESULT


class AllFailedError(RuntimeError):
    """No evaluation succeeded, so there is nothing to optimise or to analyse.

    Parameters
    ----------
    history : Sample
        The failed trials, which the error keeps under this name.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: 1 / 0)
    >>> try:
    ...     mvela.optimize(problem, 3, solver="random")
    ... except AllFailedError as error:
    ...     print(error.history)
    Sample(3 trials, 3 failed, 1 parameters, minimize)
    """

    def __init__(self, history: Sample) -> None:
        super().__init__(history)
        self.history = history

    def __str__(self) -> str:
        errors = [error or "" for error in self.history.errors]
        unusable = [row for row, error in enumerate(errors) if UNUSABLE_RESULT in error]
        row = unusable[0] if unusable else int(self.history.failed.argmax())
        return (
            f"All {self.history.failed.sum()} evaluations failed. "
            f"One of them, at {self.history.configs[row]}:\n{errors[row]}"
        )
