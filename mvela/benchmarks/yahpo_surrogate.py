"""YAHPO Gym's surrogate networks, run in batches."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mvela.benchmarks.extra import import_extra
from mvela.benchmarks.yahpo_data import Folder, data_file

_INACTIVE = "#na#"


def metadata(scenario: str) -> Mapping[str, Any]:
    """yahpo-gym's description of a scenario. Its evaluation code fails on ConfigSpace 1.x."""
    return import_extra("yahpo_gym.configuration").config_dict.configs[scenario]


@cache
def _session(model: Path) -> Any:
    onnxruntime = import_extra("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Encoder:
    """From configurations to the two inputs of a scenario's network."""

    def __init__(self, scenario: str, data: Folder) -> None:
        codes = json.loads(data_file(scenario, "encoding.json", data).read_bytes())
        self._numbers = metadata(scenario)["cont_names"]
        self._categories = {name: codes[name] for name in metadata(scenario)["cat_names"]}

    def __call__(self, configs: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
        categories = [
            [codes[config.get(name, _INACTIVE)] for name, codes in self._categories.items()]
            for config in configs
        ]
        numbers = [[config.get(name, 0) for name in self._numbers] for config in configs]
        return {"x_cat": np.array(categories, np.int32), "x_cont": np.array(numbers, np.float32)}


class YahpoSurrogate:
    """A vectorized objective: one output of a network, with some of its inputs held fixed."""

    def __init__(
        self, scenario: str, target: str, constants: Mapping[str, Any], data: Folder
    ) -> None:
        self._model = data_file(scenario, "model.onnx", data)
        self._encode = Encoder(scenario, data)
        self.output = metadata(scenario)["y_names"].index(target)
        self._constants = constants
        try:
            _session(self._model)
        except ImportError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no closer base class
            raise ValueError(
                f"{self._model} is damaged. Run `mvela data fetch {scenario}` to replace it."
            ) from error

    def __call__(self, configs: Sequence[Mapping[str, Any]]) -> np.ndarray:
        return self.all_targets(configs)[:, self.output]

    def all_targets(self, configs: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """A column for each target. A fidelity in a configuration overrides the constant."""
        inputs = self._encode([{**self._constants, **config} for config in configs])
        return _session(self._model).run(None, inputs)[0].astype(float)
