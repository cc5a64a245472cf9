"""A Ray Tune experiment folder: for each trial `params.json`, and its reports in `result.json`.

The last reports make up the table that Ray Tune exports, so the folder is read as that table is.
The folder's pickles are never opened.
"""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from mvela.core.trials import FAILED, FINISHED, RUNNING, plain_metric
from mvela.readers.cells import BLANK, is_number
from mvela.readers.exports import log_from_table
from mvela.readers.folders import check_json_size, read_json, read_json_lines, trial_files
from mvela.readers.runs import Log, Request, check_size, choose, find
from mvela.readers.tables import Table

TRIAL_FILES = "*/params.json"
_STEP = "training_iteration"
_STATES = {"TERMINATED": FINISHED, "ERROR": FAILED}
# What Ray Tune adds to each report, and is no metric of the user's.
_ADDED = re.compile(
    "checkpoint_dir_name|date|done|experiment_(id|tag)|hostname|node_ip|pid|should_checkpoint"
    r"|time_(this_iter|total)_s|timestamp|training_iteration|trial_id|warmup_time|\w+_since_restore"
)
_LONGEST_NAME = 300
_LONGEST_ERROR = 10_000  # bytes from the end of a traceback


def log_from_experiment(folder: Path, request: Request) -> Log:
    trial_folders = [file.parent for file in trial_files(folder, TRIAL_FILES)]
    state_files = sorted(folder.glob("experiment_state*.json"))[-1:]
    files = [each / name for each in trial_folders for name in ("params.json", "result.json")]
    check_json_size([file for file in files + state_files if file.exists()])
    states = _stored_states(state_files[0]) if state_files else {}

    rows, reports, curves, names = {}, {}, {}, set[str]()
    for each in trial_folders:
        report, curves[each.name] = _reports(each / "result.json", request.objective)
        row = _flat({"config": read_json(each / "params.json")}) | report
        crashed = FAILED if (each / "error.txt").exists() else None
        row["state"] = states.get(each.name) or crashed or (FINISHED if report else RUNNING)
        rows[each.name], reports[each.name] = row, report
        names.update(row)
        check_size(len(trial_folders), len(names))
    numeric = dict.fromkeys(n for each in reports.values() for n in each if is_number(each[n]))
    own = {name for name in names if not _ADDED.fullmatch(name)}
    offered = [name for name in numeric if name in own or request.objective]
    objective = choose("objective", "objective", request.objective, offered)

    used = sorted(
        n for n in names if n.startswith("config/") or n in (objective, _STEP, "timestamp")
    )
    columns = {name: [row.get(name, BLANK) for row in rows.values()] for name in [*used, "state"]}
    log = log_from_table(Table(columns, list(rows)), replace(request, objective=objective))
    log.kind = "Ray Tune experiment"
    for trial in log.runs:
        report = reports[trial.label]
        trial.metrics = {n: plain_metric(entry) for n, entry in report.items() if n in own}
        trial.intermediate_values = curves[trial.label]
        trial.seconds, trial.proposer = float(report.get("time_total_s", math.nan)), "ray"
        if trial.state == FAILED:
            trial.error = _traceback(folder / trial.label / "error.txt")
    return log


def _reports(file: Path, metric: str | None) -> tuple[dict[str, Any], tuple[Any, ...]]:
    """Return a trial's last report, and the learning curve of one metric."""
    report: dict[str, Any] = {}
    curve, name = {}, None
    for number, line in enumerate(read_json_lines(file) if file.exists() else (), start=1):
        line.pop("config", None)
        report = _flat(line)
        name = name or _name_of(metric, report)
        if name is not None and is_number(report.get(name)):
            # A trial that was restored from a checkpoint reports some steps again.
            curve[float(report.get(_STEP, number))] = float(report[name])
    return report, tuple(curve.items())


def _name_of(metric: str | None, report: dict[str, Any]) -> str | None:
    """The report's name for the metric that was asked for, or else for its first own one."""
    if metric is not None:
        return find(metric, report)
    return next((n for n in report if is_number(report[n]) and not _ADDED.fullmatch(n)), None)


def _flat(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Join the keys of nested dicts with slashes, as Ray Tune does."""
    if len(prefix) > _LONGEST_NAME:  # it would be copied for each entry
        raise ValueError(f"the name {prefix[:40]!r}... has over {_LONGEST_NAME:,} characters.")
    flat: dict[str, Any] = {}
    for name, entry in nested.items():
        if isinstance(entry, dict):
            flat |= _flat(entry, f"{prefix}{name}/")
        else:
            flat[prefix + name] = entry
    return flat


def _stored_states(file: Path) -> dict[str, str]:
    """Each trial's state by its folder. No other file tells that a trial is still running."""
    experiment, states = json.loads(file.read_bytes()), {}
    for entry in experiment.get("trial_data") or experiment.get("checkpoints") or ():
        trial = entry[0] if isinstance(entry, list) else entry
        trial = json.loads(trial) if isinstance(trial, str) else trial
        name = Path(trial.get("relative_logdir") or trial.get("logdir") or "").name
        states[name] = _STATES.get(trial["status"], RUNNING)
    return states


def _traceback(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as content:
        content.seek(max(file.stat().st_size - _LONGEST_ERROR, 0))
        return content.read().decode(errors="replace")
