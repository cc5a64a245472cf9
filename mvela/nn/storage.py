"""The file of a fitted network: its weights as safetensors, with a JSON header."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

FORMAT_VERSION = 1


def write(path: str | PathLike[str], kind: str, header: dict, weights: dict[str, Tensor]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **header})
    plain = {name: tensor.cpu().contiguous() for name, tensor in weights.items()}
    Path(path).write_bytes(save(plain, {"mvela": text}))


@contextmanager
def reading(
    path: str | PathLike[str], kind: str
) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """Give the header and the weights, and report what fails in using them as the file's fault.

    Nothing in the file is unpickled or run.
    """
    try:
        with safe_open(path, "pt") as file:
            if "mvela" not in (file.metadata() or {}):
                raise ValueError("mvela did not write it")
            header = json.loads(file.metadata()["mvela"])
            if header["format_version"] > FORMAT_VERSION:
                raise ValueError(
                    f"its format version is {header['format_version']}, and this mvela reads up "
                    f"to {FORMAT_VERSION}; upgrade mvela"
                )
            if header["kind"] != kind:
                raise ValueError(f"it holds a {header['kind']}")
            weights = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise ValueError("its weights are not finite")
        yield header, weights
    except (SafetensorError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot load {path} as a {kind}: {error}.") from error
