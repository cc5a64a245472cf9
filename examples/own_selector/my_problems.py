"""The problems that a team meets: here, fitting a damped oscillation to measurements."""

from typing import Any

import ConfigSpace as cs
import numpy as np

import mvela


def oscillation(frequency: float, seconds: float) -> mvela.Problem:
    """The longer the recording, the more local optima the fit has."""
    times = np.linspace(0, seconds, 200)

    def signal(frequency: float, damping: float) -> np.ndarray:
        return np.exp(-damping * times) * np.sin(2 * np.pi * frequency * times)

    measured = signal(frequency, damping=0.2)

    def squared_error(config: dict[str, Any]) -> float:
        return float(np.mean((signal(**config) - measured) ** 2))

    space = cs.ConfigurationSpace({"frequency": (0.1, 5.0), "damping": (0.0, 2.0)})
    return mvela.Problem(space, squared_error)
