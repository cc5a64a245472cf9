"""The file of a fitted network: its arrays as safetensors, with a JSON header."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mvela.core.files import written_whole

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


def write(path: str | PathLike[str], kind: str, header: dict, arrays: Arrays) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **header})
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with written_whole(Path(path)) as file:
        file.write(save(plain, {"mvela": text}))


@contextmanager
def reading(path: str | PathLike[str], kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Give the header and the arrays, and report what fails in using them as the file's fault.

    Nothing in the file is unpickled or run.
    """
    try:
        with safe_open(path, "numpy") as file:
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
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("its arrays are not finite")
        yield header, arrays
    except (SafetensorError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot load {path} as a {kind}: {error}.") from error
