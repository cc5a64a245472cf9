"""What the neural selector and classifier share: inputs, fitting, embeddings and the file."""

from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mvela.nn import storage, training
from mvela.nn.cases import SAMPLE, CasesLike, Inputs, as_table, prepared_samples
from mvela.nn.network import EMBEDDING, ScoringNetwork
from mvela.nn.views import Clouds, Maps, View
from mvela.selection.tables import check_names, numbers

_VIEWS = {view.__name__: view for view in (Maps, Clouds)}


class NeuralModel:
    """A network on samples, on features, or on both.

    It holds the methods that `NeuralSelector` and `NeuralClassifier` share.
    """

    def __init__(
        self,
        view: View | None = None,
        *,
        epochs: int = 50,
        batch_size: int = 64,
        learning_rate: float = 0.005,
        seed: int = 0,
        device: str | None = None,
    ) -> None:
        if not isinstance(view, Maps | Clouds | None):
            raise TypeError(f"view must be Maps(...), Clouds(...) or None, got {view!r}.")
        self.view = view
        self.settings = training.TrainingSettings(epochs, batch_size, learning_rate, seed)
        self.device = training.resolve_device(device)
        self.features: list[str] = []
        self._output_names: Any = None  # the names of the network's outputs, as JSON holds them
        self._network: ScoringNetwork | None = None

    @property
    def network(self) -> ScoringNetwork:
        """The fitted PyTorch module."""
        if self._network is None:
            raise ValueError(f"This {type(self).__name__} is not fitted; call fit or load.")
        return self._network

    def embed(self, cases: CasesLike) -> pd.DataFrame:
        """Return the network's last hidden layer, as learned features that other models can use.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.

        Returns
        -------
        DataFrame
            It has a row for each case, and the columns `embedding.0` to `embedding.127`.
        """
        names = [f"embedding.{unit}" for unit in range(EMBEDDING)]
        return self._run(self.network.embed, cases).set_axis(names, axis=1)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the weights and the settings as a safetensors file, which `load` reads.

        Parameters
        ----------
        path : str or path
            The file. An existing one is replaced.
        """
        header = {
            "view": self.view and [type(self.view).__name__, asdict(self.view)],
            "settings": asdict(self.settings),
            "features": self.features,
            "outcomes": self._output_names,
        }
        weights = {name: w.cpu().numpy() for name, w in self.network.state_dict().items()}
        storage.write(path, type(self).__name__, header, weights)

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: str | None = None) -> Self:
        """Read a saved model. Nothing in the file is run, and one from a newer mvela is refused.

        Parameters
        ----------
        path : str or path
            A file that `save` of the same class has written.
        device : str, optional
            A device as PyTorch names it. By default it is a CUDA GPU if there is one.

        Returns
        -------
        NeuralModel
            The fitted model, of the class on which this was called.
        """
        training.resolve_device(device)
        with storage.reading(path, cls.__name__) as (header, weights):
            view = header["view"] and _VIEWS[header["view"][0]](**header["view"][1])
            model = cls(view, **header["settings"], device=device)
            model.features, model._output_names = list(header["features"]), header["outcomes"]
            network = model._new_network(model.features, cls._output_count(model._output_names))
            network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        model._network = network.eval()
        return model

    @staticmethod
    def _output_count(outcomes: Any) -> int:
        """The number of the network's outputs: here one for each name."""
        return len(outcomes)

    def _fit(
        self,
        table: pd.DataFrame,
        outcomes: Any,
        loss: training.LossFunction,
        targets: Tensor,
        initial_scores: np.ndarray,
        stopping: training.EarlyStopping | None = None,
    ) -> Self:
        features = [name for name in table.columns if name != SAMPLE]
        check_names("cases", table)
        if self.view is None and not features:
            raise ValueError(
                "cases has no features; to learn from samples, give Clouds() or Maps()."
            )
        inputs = self._inputs(table, features)
        network = self._new_network(features, len(initial_scores))
        network.initialise(inputs.features, initial_scores)
        training.train(network, loss, inputs, targets.to(self.device), self.settings, stopping)
        self.features, self._output_names, self._network = features, outcomes, network
        return self

    def _new_network(self, features: list[str], outputs: int) -> ScoringNetwork:
        with training.seeded(self.settings.seed):
            return ScoringNetwork(self.view, len(features), outputs).to(self.device)

    def _inputs(self, table: pd.DataFrame, features: list[str]) -> Inputs:
        if len(table) == 0:
            raise ValueError("cases is empty.")
        if missing := [name for name in features if name not in table]:
            raise ValueError(f"cases lacks features that the network was fitted on: {missing}.")
        return Inputs(numbers("features", table[features]), prepared_samples(table, self.view))

    def _run(self, forward: Callable[[Inputs], Tensor], cases: CasesLike) -> pd.DataFrame:
        table = as_table(cases)
        inputs = self._inputs(table, self.features)
        found = training.in_batches(forward, inputs, self.settings.batch_size)
        return pd.DataFrame(found.to("cpu", torch.float64).numpy(), table.index)
