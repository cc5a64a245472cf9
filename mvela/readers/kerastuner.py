"""A KerasTuner project folder: `oracle.json`, and `trial_<id>/trial.json` for each trial."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import ConfigSpace as cs

from mvela.core.text import counted
from mvela.core.trials import FAILED, FINISHED, RUNNING, Trial
from mvela.readers.cells import plain
from mvela.readers.folders import check_json_size, read_json, trial_files
from mvela.readers.metrics import choose_objective, take_values_from
from mvela.readers.nesting import space_from_parts
from mvela.readers.ranges import MAX_CHOICES, declared_parameter
from mvela.readers.runs import Log, Request, check_size

TRIAL_FILES = "trial_*/trial.json"
_EPOCHS = "tuner/epochs"  # Hyperband adds this and other entries of its own to a trial's values
_STATES = {"COMPLETED": FINISHED, "FAILED": FAILED, "INVALID": FAILED}

Curve = tuple[tuple[float, float], ...]


def log_from_project(folder: Path, request: Request) -> Log:
    files, oracle_file = trial_files(folder, TRIAL_FILES), folder / "oracle.json"
    check_json_size(files + [oracle_file] * oracle_file.exists())
    oracle = read_json(oracle_file) if oracle_file.exists() else {}
    declarations: dict[str, list[dict[str, Any]]] = defaultdict(list)
    trials: list[Trial] = []
    curves: dict[int, dict[str, Curve]] = {}
    directions: dict[str, str] = {}
    for file in files:
        state = read_json(file)
        _collect(state["hyperparameters"]["space"], declarations)
        trial = _trial(state, len(trials))
        histories = state["metrics"]["metrics"]
        curves[trial.id] = {name: _curve(history) for name, history in histories.items()}
        trial.metrics = _at_step(curves[trial.id], state.get("best_step"))
        directions.update((name, history["direction"]) for name, history in histories.items())
        trials.append(trial)
    check_size(len(trials), len(declarations))
    started = {f"trial {name}": place for place, name in enumerate(oracle.get("start_order", ()))}
    trials.sort(key=lambda t: (started.get(t.label, len(started)), len(t.label), t.label))

    scored = _metrics_behind_score(trials, curves, directions)
    optimised = scored[0] if scored else "score"
    is_score = request.objective == "score" and "score" not in directions
    objective = optimised if is_score else choose_objective(request, [optimised], trials)
    if objective != optimised:
        take_values_from(objective, trials)
    for trial in trials:
        trial.intermediate_values = curves[trial.id].get(objective, ())
    # KerasTuner only guesses the directions of other metrics, from their names.
    is_known = objective == optimised and len({directions[name] for name in scored}) == 1
    maximize = directions[objective] == "max" if is_known else None
    log = Log("KerasTuner project", objective, maximize, trials, fidelity=_EPOCHS)
    _add_space(log, declarations, request)
    return log


def _collect(space: list[dict[str, Any]], declarations: dict[str, list[dict[str, Any]]]) -> None:
    """Add what is new in a trial's space. A name is declared anew in each conditional scope."""
    for entry in space:
        declaration = entry["config"] | {"kind": entry["class_name"]}
        if declaration not in (known := declarations[declaration["name"]]):
            known.append(declaration)
            if len(known) > MAX_CHOICES:
                raise ValueError(
                    f"{declaration['name']!r} is declared in over {MAX_CHOICES:,} ways."
                )
            check_size(parameters=len(declarations))


def _trial(state: dict[str, Any], number: int) -> Trial:
    values, score = state["hyperparameters"]["values"], state.get("score")
    return Trial(
        number,
        {name: plain(value) for name, value in values.items() if not name.startswith("tuner/")},
        _STATES.get(state["status"], RUNNING),
        math.nan if score is None else float(score),
        fidelity=float(values.get(_EPOCHS, math.nan)),
        error=state.get("message") and str(state["message"]),
        proposer="kerastuner",
        label=f"trial {state['trial_id']}",
    )


def _curve(history: dict[str, Any]) -> Curve:
    """A step has one value for each execution of the trial."""
    steps = history["observations"]
    return tuple((float(each["step"]), sum(each["value"]) / len(each["value"])) for each in steps)


def _at_step(curves: dict[str, Curve], step: Any) -> dict[str, Any]:
    """Each metric at the step that gave the trial its score, or else at its last."""
    return {name: dict(curve).get(step, curve[-1][1]) for name, curve in curves.items() if curve}


def _metrics_behind_score(
    trials: list[Trial], curves: dict[int, dict[str, Curve]], directions: dict[str, str]
) -> list[str]:
    """The files do not name the objective, but each score is that metric's best value."""
    finished = [t for t in trials if t.state == FINISHED and math.isfinite(t.value)]

    def is_score(name: str, trial: Trial) -> bool:
        values = [value for _, value in curves[trial.id].get(name, ()) if not math.isnan(value)]
        best = (max if directions[name] == "max" else min)(values, default=math.nan)
        return math.isclose(best, trial.value)

    return [name for name in directions if all(is_score(name, trial) for trial in finished)]


def _add_space(log: Log, declarations: dict[str, list[dict[str, Any]]], request: Request) -> None:
    log.declared = {name: _ranges(found) for name, found in declarations.items()}
    if request.space is not None or request.parameters is not None or not declarations:
        return
    _fill_in_defaults(log, declarations)
    parameters = {}
    for name, ranges in log.declared.items():
        values = list({trial.config[name] for trial in log.runs if name in trial.config})
        parameters[name] = declared_parameter(name, ranges, values, log.notes)
    conditions = [_condition(name, found, parameters) for name, found in declarations.items()]
    log.space = space_from_parts(parameters.values(), [c for c in conditions if c is not None])


def _fill_in_defaults(log: Log, declarations: dict[str, list[dict[str, Any]]]) -> None:
    """A model may declare a parameter only when it first needs it, as for a third layer."""
    for name, found in declarations.items():  # parents come first
        filled = 0
        for trial in (trial for trial in log.runs if name not in trial.config):
            if active := [each for each in found if _is_active(each, trial.config)]:
                trial.config[name] = _default(active[0])
                filled += 1
        if filled:
            log.notes.append(
                f"{counted(filled, 'trial')} did not use {name!r}, which has its default there."
            )


def _scope(declaration: dict[str, Any]) -> list[tuple[str, list[Any]]]:
    """The parents of a declaration, outermost first, each with the values that activate it."""
    parents = (condition["config"] for condition in declaration.get("conditions") or ())
    return [(parent["name"], parent["values"]) for parent in parents]


def _is_active(declaration: dict[str, Any], config: dict[str, Any]) -> bool:
    return all(config.get(parent) in values for parent, values in _scope(declaration))


def _default(declaration: dict[str, Any]) -> Any:
    first_choice = declaration.get("values", [False])[0]
    found = (declaration.get(key) for key in ("default", "value", "min_value"))
    return next((value for value in found if value is not None), first_choice)


def _condition(name: str, found: list[dict[str, Any]], parameters: dict[str, Any]) -> Any:
    """A parameter is active in any of its scopes. Return None if it always is."""
    child, alternatives = parameters[name], []
    for scope in map(_scope, found):
        terms = []
        for parent, values in scope:
            source = parameters[parent]
            if legal := [value for value in values if source.legal_value(value)]:
                terms.append(cs.InCondition(child, source, legal))
        if not scope:
            return None
        if len(terms) == len(scope):
            joined = terms[0] if len(terms) == 1 else cs.AndConjunction(*terms)
            alternatives += [joined] * (joined not in alternatives)
    if not alternatives:
        raise ValueError(f"the scope of {name!r} names values that its parent cannot take.")
    return cs.OrConjunction(*alternatives) if len(alternatives) > 1 else alternatives[0]


def _ranges(found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return list({repr(each): each for each in map(_range, found)}.values())


def _range(declaration: dict[str, Any]) -> dict[str, Any]:
    """Describe a declaration in the words of `declared_parameter`."""
    match declaration["kind"]:
        case "Boolean":
            return {"choices": [False, True]}
        case "Fixed":
            return {"choices": [declaration["value"]]}
        case "Choice":
            return {"choices": declaration["values"], "ordered": declaration.get("ordered")}
    low, high, step = declaration["min_value"], declaration["max_value"], declaration.get("step")
    integer, sampling = declaration["kind"] == "Int", declaration.get("sampling") or "linear"
    if sampling != "linear" and step and step > 1:  # there, a step is a factor
        powers = range(min(math.floor(math.log(high / low, step) + 1e-8) + 1, MAX_CHOICES + 1))
        levels = [low * step**power for power in powers]
        levels = levels if sampling == "log" else [high + low - level for level in levels]
        return {"choices": list(map(int, levels)) if integer else levels, "ordered": True}
    step = step if sampling == "linear" and not (integer and step == 1) else None
    return {"low": low, "high": high, "integer": integer, "log": sampling == "log", "step": step}
