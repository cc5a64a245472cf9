"""Optuna studies: objects, journal files and SQLite databases."""

import json
import math
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from mvela.core.trials import RUNNING, Trial
from mvela.readers.cells import plain
from mvela.readers.runs import Log, Request, check_size, choose, state_of

_METRIC_NAMES = "study:metric_names"
_OPERATION = re.compile(rb'{"op_code": ?(\d+)')
_NEW_STUDY, _NEW_TRIAL = b"0", b"4"


def log_from_study(study: Any, request: Request) -> Log:
    trials = study.get_trials(deepcopy=False)
    return _log_from_trials("Optuna study", trials, study.directions, study.metric_names, request)


def log_from_journal(path: Path, request: Request) -> Log:
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    # Replaying is slow, so first count the trials that a sole study has created.
    operations = Counter(_OPERATION.findall(path.read_bytes()))
    check_size(operations[_NEW_TRIAL] if operations[_NEW_STUDY] == 1 else 0)
    storage = JournalStorage(JournalFileBackend(str(path)))  # takes its lock only to write
    studies = {study.study_name: study for study in storage.get_all_studies()}
    name = choose("study", "study", request.study, studies)
    trials = storage.get_all_trials(storage.get_study_id_from_name(name), deepcopy=False)
    metrics = studies[name].system_attrs.get(_METRIC_NAMES)
    return _log_from_trials("Optuna journal", trials, studies[name].directions, metrics, request)


def log_from_database(path: Path, request: Request) -> Log:
    """Read with plain SQL: Optuna's own storage writes on opening, and refuses older schemas."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("BEGIN")  # one snapshot, also of a study that is still running
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not {"studies", "study_directions", "trial_values", "trial_params"} <= tables:
            raise ValueError("this database holds no study of Optuna 2.4 or later.")
        studies = dict(database.execute("SELECT study_name, study_id FROM studies"))
        study = studies[choose("study", "study", request.study, studies)]

        def select(columns: str, source: str, rest: str = "") -> sqlite3.Cursor:
            query = f"SELECT {columns} FROM {source} WHERE study_id = ? {rest}"
            return database.execute(query, (study,))

        check_size(*select("COUNT(*)", "trials").fetchone())
        directions = [d for (d,) in select("direction", "study_directions", "ORDER BY objective")]
        attributes = dict(select("key, value_json", "study_system_attributes"))
        metrics = json.loads(attributes.get(_METRIC_NAMES, "null"))
        index, log = _empty_log("Optuna database", directions, metrics, request)
        values = dict(
            select(
                "trial_id, value",
                "trial_values JOIN trials USING (trial_id)",
                f"AND objective = {index}",
            )
        )
        runs = {
            trial: _run(number, state, values.get(trial), {})
            for trial, number, state in select(
                "trial_id, number, state", "trials", "ORDER BY number"
            )
        }
        declared = cache(_distribution)
        texts: dict[str, dict[str, None]] = defaultdict(dict)
        for trial, name, code, text in select(
            "trial_id, param_name, param_value, distribution_json",
            "trial_params JOIN trials USING (trial_id)",
        ):
            texts[name][text] = None
            choices = declared(text).get("choices")
            runs[trial].config[name] = plain(choices[int(code)]) if choices else code
    log.runs = list(runs.values())
    log.declared = {name: list(map(declared, found)) for name, found in texts.items()}
    return log


def _log_from_trials(
    kind: str, trials: list[Any], directions: list[Any], metrics: list[str] | None, request: Request
) -> Log:
    check_size(len(trials))
    index, log = _empty_log(kind, [direction.name for direction in directions], metrics, request)
    for trial in trials:
        value = trial.values[index] if trial.values else None
        config = {name: plain(setting) for name, setting in trial.params.items()}
        log.runs.append(_run(trial.number, trial.state.name, value, config))
    log.declared = declared_ranges(trials)
    return log


def declared_ranges(trials: list[Any]) -> dict[str, list[dict[str, Any]]]:
    """Each different range that these trials declare for each parameter."""
    distributions: dict[str, dict[str, Any]] = defaultdict(dict)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            distributions[name][repr(distribution)] = distribution
    return {
        name: [_range(type(each).__name__, vars(each)) for each in found.values()]
        for name, found in distributions.items()
    }


def _empty_log(
    kind: str, directions: list[str], metrics: list[str] | None, request: Request
) -> tuple[int, Log]:
    """Return the index of the objective, and a log for it."""
    numbered = [f"values_{index}" for index in range(len(directions))]
    names = metrics or (numbered if len(directions) > 1 else ["value"])
    index = names.index(choose("objective", "objective", request.objective, names))
    return index, Log(kind, names[index], directions[index] == "MAXIMIZE", [])


def _run(number: int, state: str, value: float | None, config: dict[str, Any]) -> Trial:
    value = math.nan if value is None else value
    return Trial(number, config, state_of(state) or RUNNING, value, label=f"trial {number}")


def _distribution(text: str) -> dict[str, Any]:
    content = json.loads(text)
    return _range(content["name"], content["attributes"])


def _range(kind: str, attributes: dict[str, Any]) -> dict[str, Any]:
    """Describe a distribution of any Optuna version in the same words."""
    if "choices" in attributes:
        return {"choices": [plain(choice) for choice in attributes["choices"]]}
    integer = kind.startswith("Int")
    step = attributes.get("step", attributes.get("q"))
    return {
        "low": attributes["low"],
        "high": attributes["high"],
        "integer": integer,
        "log": attributes.get("log") or "Log" in kind,
        "step": None if integer and step == 1 else step,
    }
