"""`read_trials`: tell what kind a source is, and hand it to its reader."""

import re
from collections.abc import Mapping, Sequence
from json import JSONDecodeError
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.log_format import SIGNATURE
from mvela.core.samples import Sample
from mvela.readers import kerastuner, optuna, ray, smac, tables
from mvela.readers.assembly import assemble
from mvela.readers.exports import log_from_table
from mvela.readers.run_log import log_from_run
from mvela.readers.runs import Log, Request, check_size, quoted
from mvela.readers.spaces import read_space
from mvela.readers.sqlite import path_in

_REFUSED = {
    b"\x80": "this is a pickle, which could run code when opened; export the trials as CSV.",
    b"\xd0\xcf\x11\xe0": "this is an old or encrypted workbook; save it as xlsx or CSV.",
    b"\x1f\x8b": "this file is compressed; unpack it first.",
}
_SERVER = re.compile(r"(?!sqlite)[\w+]{2,}://", re.IGNORECASE)
# The files that tell each tool's folder, and its reader.
_FOLDERS = {
    smac.HISTORY: smac.log_from_folder,
    kerastuner.TRIAL_FILES: kerastuner.log_from_project,
    ray.TRIAL_FILES: ray.log_from_experiment,
}


def read_trials(
    source: Any,
    *,
    space: ConfigurationSpace | str | PathLike[str] | None = None,
    objective: str | None = None,
    maximize: bool | None = None,
    parameters: Sequence[str] | None = None,
    fidelity: float | str | None = None,
    study: str | None = None,
) -> Sample:
    """Read trials that another tool, or mvela, has run. The source is never altered.

    Parameters
    ----------
    source : path, DataFrame, Optuna study, fitted scikit-learn search or its `cv_results_`
        The path of an Optuna database or journal, of an output folder of SMAC, KerasTuner or Ray
        Tune, of a run log of mvela's, or of a CSV, TSV, xlsx or Parquet table.
    space : ConfigurationSpace or path, optional
        By default the one that the source stores, or else one inferred from the trials.
    objective : str, optional
        The column or metric. Needed unless the source has just one by its own convention.
    maximize : bool, optional
        Needed unless the source stores the direction or its convention fixes it.
    parameters : list of str, optional
        The parameters to use, where the columns taken by default are not the right ones.
    fidelity : float or "all", optional
        The level to use where there are several; by default the highest.
    study : str, optional
        The study of a database or journal, or the sheet of a workbook, that has several.

    Returns
    -------
    Sample
        Finished and failed trials in the order of evaluation, with repeats of a setting averaged.
        `left_out` counts the other rows, and `source` tells what was decided in reading.

    Examples
    --------
    >>> table = {"depth": [2, 5, 9], "loss": [0.4, None, 0.2]}
    >>> read_trials(table, objective="loss", maximize=False)
    Sample(3 trials, 1 failed, 1 parameters, minimize)
    """
    if isinstance(space, str | PathLike):
        space = read_space(space)
    for label, value, kind in (
        ("space", space, ConfigurationSpace),
        ("objective", objective, str),
        ("study", study, str),
    ):
        if value is not None:
            checks.instance_of(label, value, kind)
    if not (fidelity is None or fidelity == "all" or isinstance(fidelity, Real)):
        raise ValueError(f"fidelity must be a number or 'all', got {fidelity!r}.")
    maximize = None if maximize is None else checks.flag("maximize", maximize)
    names = None if parameters is None else checks.names("parameters", parameters)
    request = Request(space, objective, names, study, maximize, fidelity)
    is_file = isinstance(source, str | PathLike)
    name = str(source) if is_file else type(source).__name__
    if server := _SERVER.match(name):  # the rest of the address may hold a password
        raise ValueError(
            f"{server[0]} names no file; for a database server, pass the study that "
            "optuna.load_study returns."
        )
    try:
        log = _read_log(source, request)
        return assemble(log, request, name, _direction(log, maximize), fidelity)
    except UnicodeDecodeError:
        raise ValueError(f"{name}: it is not UTF-8 text; save it as UTF-8.") from None
    except ValueError as error:
        cause = _damaged(error) if isinstance(error, JSONDecodeError) else error
        raise ValueError(f"{name}: {cause}") from error
    except Exception as error:  # the libraries behind the readers raise all kinds
        if not is_file or (isinstance(error, OSError) and error.filename):
            raise
        raise ValueError(f"{name}: {_damaged(error)}") from error


def _damaged(error: Exception) -> str:
    return f"it is damaged or incomplete ({type(error).__name__}: {error})."


def _read_log(source: Any, request: Request) -> Log:
    if isinstance(source, str | PathLike):
        return _log_from_path(path_in(str(source)), request)
    if hasattr(source, "get_trials"):
        return optuna.log_from_study(source, request)
    import pandas as pd

    source = getattr(source, "cv_results_", source)
    if isinstance(source, Mapping):
        source = pd.DataFrame({name: _unmasked(cells) for name, cells in source.items()})
    if not isinstance(source, pd.DataFrame):
        raise TypeError(
            "source must be a path, a DataFrame, an Optuna study, or a fitted scikit-learn search "
            f"or its cv_results_, got {type(source).__name__}."
        )
    return log_from_table(tables.table_from_frame(source), request)


def _unmasked(cells: Any) -> Any:
    return np.ma.filled(cells.astype(object), np.nan) if np.ma.isMaskedArray(cells) else cells


def _log_from_folder(folder: Path, request: Request) -> Log:
    """Tools write to <output>/<name>, and SMAC one level deeper. Any of those folders will do."""
    for depth in range(3):
        found = [
            (each, read)
            for each in sorted(folder.glob("*/" * depth) if depth else [folder])
            for pattern, read in _FOLDERS.items()
            if any(each.glob(pattern))
        ]
        if len(found) == 1:
            return found[0][1](found[0][0], request)
        if found:
            folders = quoted(str(each) for each, _ in found)
            raise ValueError(f"this folder holds several runs; name one of {folders}.")
    raise ValueError(
        "this folder holds no output of SMAC, KerasTuner or Ray Tune; name a file of trials."
    )


def _log_from_path(path: Path, request: Request) -> Log:
    if path.is_dir() or (path.name == "oracle.json" and path.exists()):
        return _log_from_folder(path if path.is_dir() else path.parent, request)
    with path.open("rb") as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf")
    if start.startswith(b"SQLite format 3"):  # only one of its studies is loaded
        return optuna.log_from_database(path, request)
    check_size(size=path.stat().st_size)
    for signature, cause in _REFUSED.items():
        if start.startswith(signature):
            raise ValueError(cause)
    if start.startswith(SIGNATURE):
        return log_from_run(path, request)
    if start.startswith(b'{"op_code"'):
        return optuna.log_from_journal(path, request)
    if path.suffix.lower() == ".jsonl":
        raise ValueError(
            "its first line is not that of a run log or an Optuna journal; save trials as CSV."
        )
    if path.suffix.lower() == ".json":
        return smac.log_from_smac(path, request)
    if start.startswith(b"PAR1") and path.suffix.lower() not in (".csv", ".tsv"):
        return log_from_table(tables.table_from_parquet(path), request)
    if start.startswith(b"PK\x03\x04"):
        return log_from_table(tables.table_from_workbook(path, request.study), request)
    if b"\x00" in start:
        raise ValueError("it is not UTF-8 text; save it as UTF-8.")
    return log_from_table(tables.table_from_text(path), request)


def _direction(log: Log, maximize: bool | None) -> bool:
    if log.maximize is None:
        if maximize is None:
            raise ValueError(
                f"it does not say whether a higher or a lower {log.objective!r} is better; pass "
                "maximize=True or False (--maximize or --minimize)."
            )
        return maximize
    if maximize not in (None, log.maximize):
        stored, asked = ("maximise", "minimise") if log.maximize else ("minimise", "maximise")
        raise ValueError(f"its direction is to {stored} {log.objective!r}, not to {asked} it.")
    return log.maximize
