"""Optuna studies: objects, journal files and SQLite databases."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mvela.core.trials import RUNNING, Trial, plain_metric
from mvela.readers.cells import plain
from mvela.readers.folders import read_json_lines
from mvela.readers.metrics import choose_objective, take_values_from
from mvela.readers.runs import Log, Request, check_size, choose, state_of
from mvela.readers.sqlite import snapshot_of

_METRIC_NAMES = "study:metric_names"
_CONSTRAINTS = "constraints"
_OPERATION = re.compile(rb'{"op_code": ?(\d+)')
_NEW_STUDY, _NEW_TRIAL = b"0", b"4"
_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf}  # stored beside an empty value


def log_from_study(study: Any, request: Request) -> Log:
    trials = study.get_trials(deepcopy=False)
    return _log_from_trials("Optuna study", trials, study.directions, study.metric_names, request)


def log_from_journal(path: Path, request: Request) -> Log:
    from optuna.storages.journal import BaseJournalBackend, JournalStorage

    class Snapshot(BaseJournalBackend):
        """Optuna's own file backend drops a last line without its end, and refuses blank ones."""

        def read_logs(self, log_number_from: int) -> Iterable[dict[str, Any]]:
            return () if log_number_from else read_json_lines(path)

        def append_logs(self, logs: list[dict[str, Any]]) -> None:
            raise OSError("The journal is open only for reading.")

    # Replaying is slow, so first count the trials that a sole study has created.
    operations = Counter(_OPERATION.findall(path.read_bytes()))
    check_size(operations[_NEW_TRIAL] if operations[_NEW_STUDY] == 1 else 0)
    storage = JournalStorage(Snapshot())
    studies = {study.study_name: study for study in storage.get_all_studies()}
    name = choose("study", "study", request.study, studies)
    trials = storage.get_all_trials(storage.get_study_id_from_name(name), deepcopy=False)
    metrics = studies[name].system_attrs.get(_METRIC_NAMES)
    return _log_from_trials("Optuna journal", trials, studies[name].directions, metrics, request)


def log_from_database(path: Path, request: Request) -> Log:
    """Read with plain SQL: Optuna's own storage writes on opening, and refuses older schemas."""
    with snapshot_of(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not {"studies", "study_directions", "trial_values", "trial_params"} <= tables:
            raise ValueError("this database holds no study of Optuna 2.4 or later.")
        studies = dict(database.execute("SELECT study_name, study_id FROM studies"))
        study = studies[choose("study", "study", request.study, studies)]

        def select(columns: str, table: str, rest: str = "") -> Any:
            join = " JOIN trials USING (trial_id)" * table.startswith("trial_")
            query = f"SELECT {columns} FROM {table}{join} WHERE study_id = ? {rest}"
            return database.execute(query, (study,))

        check_size(*select("COUNT(*)", "trials").fetchone())
        parts = ("trial_params", "trial_intermediate_values", "trial_user_attributes")
        check_size(1, sum(select("COUNT(*)", table).fetchone()[0] for table in parts))
        directions = [d for (d,) in select("direction", "study_directions", "ORDER BY objective")]
        attributes = dict(select("key, value_json", "study_system_attributes"))
        names = _objectives(directions, json.loads(attributes.get(_METRIC_NAMES, "null")))
        runs = {
            trial: _run(number, state, {})
            for trial, number, state in select(
                "trial_id, number, state", "trials", "ORDER BY number"
            )
        }
        declared = _select_parameters(select, runs)
        _select_results(select, runs, names)
    return _log("Optuna database", list(runs.values()), names, directions, declared, request)


def _select_parameters(select: Callable[..., Any], runs: dict[int, Trial]) -> dict[str, Any]:
    """Fill in the configurations, and return the ranges that were declared."""
    declared = cache(_distribution)
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    columns = "trial_id, param_name, param_value, distribution_json"
    for trial, name, code, text in select(columns, "trial_params"):
        texts[name][text] = None
        choices = declared(text).get("choices")
        runs[trial].config[name] = choices[int(code)] if choices else code
    return {name: list(map(declared, found)) for name, found in texts.items()}


def _select_results(select: Callable[..., Any], runs: dict[int, Trial], names: list[str]) -> None:
    """Fill in the metrics, values, learning curves and feasibility."""
    for trial, name, text in select("trial_id, key, value_json", "trial_user_attributes"):
        runs[trial].metrics[name] = json.loads(text)
    of_constraints = f"AND key LIKE '{_CONSTRAINTS}%'"
    for trial, name, text in select(
        "trial_id, key, value_json", "trial_system_attributes", of_constraints
    ):
        _add_constraints(runs[trial], {name: json.loads(text)})
    # Only databases of Optuna 3 and later have the last column, which tells why a value is empty.
    for _, trial, objective, value, *kind in select("trial_values.*", "trial_values"):
        runs[trial].metrics[names[objective]] = _stored_number(value, kind)
    curves = defaultdict(list)
    table = "trial_intermediate_values"
    for _, trial, step, value, *kind in select(f"{table}.*", table):
        curves[trial].append((step, _stored_number(value, kind)))
    for trial, curve in curves.items():
        runs[trial].intermediate_values = tuple(sorted(curve))


def _stored_number(value: float | None, kind: list[str]) -> float:
    return _NOT_FINITE.get("".join(kind), math.nan) if value is None else value


def _log_from_trials(
    kind: str, trials: list[Any], directions: list[Any], metrics: list[str] | None, request: Request
) -> Log:
    check_size(len(trials))
    directions = [direction.name for direction in directions]
    names, runs = _objectives(directions, metrics), []
    for trial in trials:
        config = {name: plain(setting) for name, setting in trial.params.items()}
        run = _run(trial.number, trial.state.name, config)
        for name, entry in trial.user_attrs.items():
            run.metrics[name] = plain_metric(entry)
        _add_constraints(run, trial.system_attrs)
        run.metrics.update(zip(names, trial.values or (), strict=False))
        run.intermediate_values = tuple(sorted(trial.intermediate_values.items()))
        runs.append(run)
    return _log(kind, runs, names, directions, declared_ranges(trials), request)


def _add_constraints(run: Trial, system_attributes: Mapping[str, Any]) -> None:
    """A sampler's `constraints_func` stores one list, and `set_constraint` an entry for each."""
    for name, entry in system_attributes.items():
        if name == _CONSTRAINTS:
            found = {f"{name}:{index}": value for index, value in enumerate(entry or ())}
        else:
            found = {name: entry} if name.startswith(f"{_CONSTRAINTS}:") else {}
        for constraint, value in found.items():
            run.metrics[constraint] = float(value)
            run.feasible &= float(value) <= 0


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


def _objectives(directions: list[str], names: list[str] | None) -> list[str]:
    """The objectives' names, as in `trials_dataframe`."""
    numbered = [f"values_{index}" for index in range(len(directions))]
    return names or (numbered if len(directions) > 1 else ["value"])


def _log(
    kind: str,
    runs: list[Trial],
    names: list[str],
    directions: list[str],
    declared: dict[str, Any],
    request: Request,
) -> Log:
    """Make the log of runs whose metrics include the study's objectives."""
    objective = choose_objective(request, names, runs)
    if [objective] == names:
        for run in runs:
            run.value = run.metrics.pop(objective, math.nan)
    else:
        take_values_from(objective, runs)
    maximize = directions[names.index(objective)] == "MAXIMIZE" if objective in names else None
    return Log(kind, objective, maximize, runs, declared=declared)


def _run(number: int, state: str, config: dict[str, Any]) -> Trial:
    return Trial(number, config, state_of(state) or RUNNING, label=f"trial {number}")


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
