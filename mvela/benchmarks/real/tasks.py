"""A learner on a data set, as a problem to tune."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from mvela.benchmarks.real import boosting, network, scikit_learn
from mvela.benchmarks.real.data import DATA_SETS, Examples, splits_of
from mvela.benchmarks.real.learner import TrainedModel, choice_of
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.space import Config
from mvela.models.threads import one_blas_thread

LEARNERS = {
    "forest": scikit_learn.FOREST,
    "lightgbm": boosting.LIGHTGBM,
    "linear": scikit_learn.LINEAR,
    "mlp": scikit_learn.MLP,
    "neighbours": scikit_learn.NEIGHBOURS,
    "network": network.NETWORK,
    "nystroem": scikit_learn.NYSTROEM,
    "svm": scikit_learn.SVM,
    "tree": scikit_learn.TREE,
    "xgboost": boosting.XGBOOST,
    "pipeline_a": choice_of(
        lightgbm=boosting.LIGHTGBM, svm=scikit_learn.SVM, linear=scikit_learn.LINEAR
    ),
    "pipeline_b": choice_of(
        xgboost=boosting.XGBOOST, nystroem=scikit_learn.NYSTROEM, mlp=scikit_learn.MLP
    ),
}

_LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "error_rate": lambda y, p: np.mean(np.abs(np.round(p) - y)),
    "log_loss": lambda y, p: -np.mean(np.log(np.where(y, p, 1 - p).clip(1e-7))),
    "rmse": lambda y, p: np.sqrt(np.mean((p - y) ** 2)),
    "mae": lambda y, p: np.mean(np.abs(p - y)),
}


class RealTask:
    """A learner on a data set. Each call really trains it, which takes some 10 to 100 ms.

    Training is seeded, so a configuration always gives the same loss. One that diverges gives NaN
    or raises an error.

    Parameters
    ----------
    learner : str
        "forest", "lightgbm", "linear", "mlp", "neighbours", "network", "nystroem", "svm", "tree",
        "xgboost", or "pipeline_a" or "pipeline_b", which each choose among three of those.
    dataset : str
        One of 24 names, such as "abalone", "diamonds", "digits" or "mnist". It sets the loss.
    training_share : float
        The share of the training rows to use.

    Attributes
    ----------
    space : ConfigurationSpace
        The learner's parameters.
    in_steps : bool
        Whether its learning curve has 27 steps. Otherwise it has one.

    Examples
    --------
    >>> task = RealTask("svm", "digits")
    >>> config = {"kernel": "rbf", "C": 10.0, "gamma": 0.03}
    >>> task.validation_loss(config) < 0.3, task.test_loss(config) < 0.3
    (True, True)
    """

    def __init__(self, learner: str, dataset: str, training_share: float = 1.0) -> None:
        checks.one_of("learner", learner, LEARNERS)
        checks.one_of("dataset", dataset, DATA_SETS)
        if checks.positive_number("training_share", training_share) > 1:
            raise ValueError(f"training_share must be at most 1, got {training_share}.")
        self._learner, self._dataset, self._share = learner, dataset, training_share
        self.space, self.in_steps = LEARNERS[learner].space(), LEARNERS[learner].in_steps
        splits_of(dataset)  # so that a missing package is an error now, and not a failed trial

    def validation_loss(self, config: Config) -> float:
        """Train a model, and score it on the rows that tuning may see.

        Parameters
        ----------
        config : dict
            The values of the active parameters.

        Returns
        -------
        float
        """
        with _quietly():
            return self._loss(self._train(config), splits_of(self._dataset).validation)

    def test_loss(self, config: Config) -> float:
        """Train a model, and score it on the rows that tuning never sees.

        Parameters
        ----------
        config : dict
            The values of the active parameters.

        Returns
        -------
        float
        """
        with _quietly():
            return self._loss(self._train(config), splits_of(self._dataset).test)

    def loss_and_size(self, config: Config) -> dict[str, float]:
        """Train a model, and measure it in two ways that conflict.

        Parameters
        ----------
        config : dict
            The values of the active parameters.

        Returns
        -------
        dict
            The validation "loss", and the "size", which counts the model's weights or leaves.
        """
        with _quietly():
            model = self._train(config)
            loss = self._loss(model, splits_of(self._dataset).validation)
            return {"loss": loss, "size": int(model.size())}

    def learning_curve(self, config: Config) -> Iterator[float]:
        """Train a model step by step, for as long as the caller asks for more.

        Parameters
        ----------
        config : dict
            The values of the active parameters.

        Yields
        ------
        float
            The validation loss after each step.
        """
        models = LEARNERS[self._learner].train(config, *self._training())
        while True:
            with _quietly():  # not across the yield, where it would silence the caller
                if (model := next(models, None)) is None:
                    return
                loss = self._loss(model, splits_of(self._dataset).validation)
            yield loss

    def _training(self) -> tuple[Examples, bool]:
        X, y = splits_of(self._dataset).training
        count = round(self._share * len(y))
        return Examples(X[:count], y[:count]), DATA_SETS[self._dataset].classifies

    def _train(self, config: Config) -> TrainedModel:
        return LEARNERS[self._learner].final_model(config, *self._training())

    def _loss(self, model: TrainedModel, rows: Examples) -> float:
        predicted = np.asarray(model.predict(rows.X), dtype=float)
        return float(_LOSSES[DATA_SETS[self._dataset].loss](rows.y, predicted))


def real_task(learner: str, dataset: str) -> Problem:
    """Return the task of lowering a learner's validation loss on a real data set.

    Parameters
    ----------
    learner : str
        "forest", "lightgbm", "linear", "mlp", "neighbours", "network", "nystroem", "svm", "tree",
        "xgboost", or "pipeline_a" or "pipeline_b", which each choose among three of those.
    dataset : str
        One of 24 names, such as "abalone", "diamonds", "digits" or "mnist". It sets the loss.

    Returns
    -------
    Problem
        It is minimised. `RealTask` also gives test losses and learning curves.

    Examples
    --------
    >>> problem = real_task("svm", "digits")
    >>> problem.objective({"kernel": "rbf", "C": 10.0, "gamma": 0.03}) < 0.3
    True
    """
    task = RealTask(learner, dataset)
    return Problem(task.space, task.validation_loss, name=f"real/{learner}/{dataset}")


@contextmanager
def _quietly() -> Iterator[None]:
    """Bad settings are part of the task, so their warnings are not shown."""
    from sklearn import config_context

    with (
        config_context(skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore"),
        one_blas_thread(),
    ):
        yield
