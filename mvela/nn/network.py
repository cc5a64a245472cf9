"""The one network: a sample's encoding, features, or both, to a score for each outcome."""

import numpy as np
import torch
from torch import Tensor, nn

from mvela.models.quantiles import finite_quantiles
from mvela.nn.cases import Inputs
from mvela.nn.layers import perceptron
from mvela.nn.views import View

EMBEDDING = 128
_LEVELS = np.linspace(0, 1, 65)  # of the quantiles that turn a feature into its rank


class ScoringNetwork(nn.Module):
    quantiles: Tensor

    def __init__(self, view: View | None, features: int, outputs: int) -> None:
        super().__init__()
        self.encoder = None if view is None else view.encoder()
        encoded = getattr(self.encoder, "size", 0)
        self.register_buffer("quantiles", torch.zeros(features, len(_LEVELS), dtype=torch.float64))
        self.normalise = nn.BatchNorm1d(encoded + features)
        self.hidden = perceptron(encoded + features, EMBEDDING, EMBEDDING)
        self.output = nn.Linear(EMBEDDING, outputs)

    def initialise(self, features: np.ndarray, scores: np.ndarray) -> None:
        """Learn the features' scales, and give every case the same `scores`."""
        with torch.no_grad():
            self.quantiles.copy_(torch.as_tensor(finite_quantiles(features, _LEVELS)))
            self.output.weight.zero_()
            self.output.bias.copy_(torch.as_tensor(scores))

    def embed(self, inputs: Inputs) -> Tensor:
        parts = [self._ranks(inputs.features)]
        if self.encoder is not None:
            parts.append(self.encoder(inputs.samples))
        return self.hidden(self.normalise(torch.cat(parts, dim=1)))

    def forward(self, inputs: Inputs) -> Tensor:
        return self.output(self.embed(inputs))

    def _ranks(self, features: np.ndarray) -> Tensor:
        """From 0 to 1 over the training cases; a value beyond them counts as their nearest end.

        An undefined one counts as their median.
        """
        ranks = np.empty(features.shape, np.float32)
        for column, quantiles in enumerate(self.quantiles.cpu().numpy()):
            values = np.nan_to_num(features[:, column], nan=quantiles[len(_LEVELS) // 2])
            ranks[:, column] = np.interp(values.clip(min=quantiles[0]), quantiles, _LEVELS)
        return torch.as_tensor(ranks, device=self.quantiles.device)
