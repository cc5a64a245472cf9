"""The output folder of a SMAC 2 run."""

import json
import math
from bisect import bisect
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from mvela.core.trials import FAILED, FINISHED, RUNNING, Trial, fail_trial
from mvela.readers.cells import is_number, plain
from mvela.readers.metrics import choose_objective, take_values_from
from mvela.readers.runs import Log, Request, check_size
from mvela.readers.spaces import read_space

HISTORY = "runhistory.json"
_FIELDS = ("config_id", "instance", "seed", "budget", "cost", "time", "status", "additional_info")
_FAILURES = {2: "The run crashed.", 3: "The run timed out.", 4: "The run was out of memory."}
_NO_COST = 2**31 - 1  # what SMAC writes where there is none, unless it writes infinity


def log_from_folder(folder: Path, request: Request) -> Log:
    check_size(size=(folder / HISTORY).stat().st_size)
    return log_from_smac(folder / HISTORY, request)


def log_from_smac(path: Path, request: Request) -> Log:
    history = json.loads(path.read_bytes())
    if not isinstance(history, dict) or not {"data", "configs", "stats"} <= history.keys():
        raise ValueError("of JSON files, only the run history of SMAC 2 holds trials.")
    check_size(len(history["data"]))
    scenario_file, space_file = path.with_name("scenario.json"), path.with_name("configspace.json")
    scenario = json.loads(scenario_file.read_bytes()) if scenario_file.exists() else {}
    rows = [row if isinstance(row, dict) else _named(row) for row in history["data"]]

    costs = max((len(row["cost"]) for row in rows if isinstance(row["cost"], list)), default=1)
    names = scenario.get("objectives") or (
        [f"cost_{i}" for i in range(costs)] if costs > 1 else "cost"
    )
    names = [names] if isinstance(names, str) else names
    runs = [_run(row, history["configs"], names) for row in rows]
    objective = choose_objective(request, names, runs)
    take_values_from(objective, runs)
    log = Log("SMAC run", objective, False if objective in names else None, runs, fidelity="budget")
    if request.space is None and request.parameters is None and space_file.exists():
        log.space = read_space(space_file)

    highest = max((run.fidelity for run in runs if run.state == FINISHED), default=math.nan)
    if highest < (scenario.get("max_budget") or 0):
        log.notes.append(
            f"No trial finished at the full budget of {scenario['max_budget']:g}; the highest is "
            f"{highest:.3g}."
        )
    has_instances = len({row["instance"] for row in rows} - {None}) > 1
    if objective in names:
        _count_penalties(runs, objective, has_instances)
    if has_instances:
        _average_instances(log, rows)
    else:
        _add_learning_curves(runs)
    if [objective] == names:
        for run in log.runs:
            run.metrics.pop(objective, None)
    return log


def _named(row: list[Any]) -> dict[str, Any]:
    """Earlier releases write lists; those with 11 items have the CPU time before the status."""
    return dict(zip(_FIELDS, [*row[:6], row[-4], row[-1]], strict=True))


def _run(row: dict[str, Any], configs: dict[str, Any], objectives: list[str]) -> Trial:
    number, status, cost = str(row["config_id"]), row["status"], row["cost"]
    state = {0: RUNNING, 1: FINISHED}.get(status, FAILED)
    metrics = dict(row.get("additional_info") or {})
    if state != RUNNING:
        costs = cost if isinstance(cost, list) else [cost] * len(objectives)
        metrics.update(zip(objectives, map(float, costs), strict=True))
    return Trial(
        int(number),
        {name: plain(value) for name, value in configs[number].items()},
        state,
        metrics=metrics,
        label=f"config {number}",
        fidelity=row["budget"] or math.nan,
        error=metrics.pop("traceback", None) or _FAILURES.get(status),
        seconds=row["time"],
        proposer="smac",
    )


def _count_penalties(runs: list[Trial], objective: str, has_instances: bool) -> None:
    """SMAC averages over all of a configuration's runs, and charges a failed one its penalty.

    So one time-out only raises the cost, but one run without a cost fails the configuration.
    """
    groups = defaultdict(list)
    for run in runs:
        if run.state != RUNNING:
            groups[run.id, None if has_instances else str(run.fidelity)].append(run)
    for group in groups.values():
        failed = [run for run in group if run.state == FAILED]
        if not 0 < len(failed) < len(group):
            continue
        if lost := [run for run in failed if not run.metrics[objective] < _NO_COST]:
            for run in group:
                fail_trial(run, run.error or f"Another run of it failed: {lost[0].error}")
        else:
            for run in failed:
                run.state, run.value = FINISHED, run.metrics[objective]


def _average_instances(log: Log, rows: list[dict[str, Any]]) -> None:
    """A configuration's cost is the mean of its runs, and its fidelity the number of instances."""
    groups, instances = defaultdict(list), defaultdict(set)
    for number, (run, row) in enumerate(zip(log.runs, rows, strict=True)):
        groups[run.id, run.state, number if run.state == RUNNING else None].append(run)
        if run.state == FINISHED:
            instances[run.id].add(row["instance"])
    runs = []
    for first, *others in groups.values():
        if first.state == FINISHED:
            group = [first, *others]
            first.metrics = {
                name: fmean(run.metrics[name] for run in group)
                for name in first.metrics
                if all(is_number(run.metrics.get(name)) for run in group)
            }
            first.value, first.seconds = fmean(run.value for run in group), math.nan
        first.fidelity = len(instances[first.id]) if first.state == FINISHED else math.nan
        runs.append(first)
    log.left_out["averaged over instances"] = len(log.runs) - len(runs)
    log.runs, log.fidelity = runs, "number of instances"


def _add_learning_curves(runs: list[Trial]) -> None:
    """A run's curve is its configuration's mean cost at each budget up to its own."""
    runs = [run for run in runs if run.state == FINISHED and not math.isnan(run.fidelity)]
    costs: dict[int, dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        costs[run.id][run.fidelity].append(run.value)
    curves = {
        config: tuple(
            sorted((budget, sum(values) / len(values)) for budget, values in found.items())
        )
        for config, found in costs.items()
    }
    lengths = [bisect(curves[run.id], (run.fidelity, math.inf)) for run in runs]
    check_size(1, sum(lengths))
    for run, length in zip(runs, lengths, strict=True):
        run.intermediate_values = curves[run.id][:length]
