"""From a source's runs to a sample: states, seeds, fidelities, the space and repeats."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np

from mvela.core.samples import Sample
from mvela.core.source import Source
from mvela.core.space import Choice, Layout
from mvela.core.space.encoding import points_and_faults
from mvela.core.text import counted, listing
from mvela.core.trials import FAILED, FINISHED, INFEASIBLE, PRUNED, Trial, fail_trial
from mvela.readers.cells import is_number
from mvela.readers.inference import INFINITE, SWITCH, infer_space, mark_infinities
from mvela.readers.runs import Log, Request, argument, check_size, choose, find, is_seed, quoted

REPEATS = "averaged with a run of the same setting"
UNPLACED = "failed with missing or foreign parameters"
_SAME_LEVEL = 0.005  # so that a fidelity can be named as it is printed


def assemble(
    log: Log, request: Request, name: str, maximize: bool, fidelity: float | str | None
) -> Sample:
    left_out = Counter(log.left_out)
    rows = len(log.runs) + left_out.total()
    for run in log.runs:
        if run.state == FINISHED and not math.isfinite(run.value):
            run.state = FAILED if run.config else "finished without a value or parameters"
    _check_for_successes(log)
    _select_parameters(log, request)
    space = request.space or log.space or infer_space(log)
    layout = Layout(space)

    left_out.update(run.state for run in log.runs if run.state not in (FINISHED, FAILED))
    if left_out[PRUNED]:
        log.notes.append(
            "Pruned trials have no final value. Those that survived are the better ones, so the "
            "landscape looks kinder than it is."
        )
    runs = [run for run in log.runs if run.state in (FINISHED, FAILED)]
    kept = _at_one_fidelity(log, runs, fidelity)
    _note_better_runs(log, runs, kept, -1 if maximize else 1)
    left_out[f"at another {log.fidelity}"] += len(runs) - len(kept)
    runs, points = _placed(log, kept, layout)
    left_out[UNPLACED] = len(kept) - len(runs)
    _fail_infeasible(log, runs)

    groups: dict[bytes | int, list[int]] = defaultdict(list)
    for row, (run, point) in enumerate(zip(runs, layout.mask(points), strict=True)):
        groups[point.tobytes() if run.state == FINISHED else row].append(row)
    left_out[REPEATS] = len(runs) - len(groups)
    firsts = [group[0] for group in groups.values()]
    repeats = tuple(tuple(runs[row].value for row in group) for group in groups.values())
    sample = Sample.from_trials(
        layout,
        points[firsts],
        [_averaged([runs[row] for row in group]) for group in groups.values()],
        maximize,
    )
    origin = "given" if request.space else "stored" if log.space else "inferred"
    labels = tuple(runs[row].label for row in firsts)
    notes = tuple(dict.fromkeys(log.notes))
    source = Source(
        name,
        log.kind,
        log.objective,
        origin,
        rows,
        labels,
        repeats,
        log.ignored,
        notes,
        tuple(log.unmarked),
        log.evidence,
    )
    return replace(
        sample, left_out=dict(+left_out), source=source, other_objectives=log.other_objectives
    )


def _averaged(repeats: list[Trial]) -> Trial:
    """The first run of a setting, with the means of its repeats' values and numeric metrics."""
    run = repeats[0]
    if run.state == FAILED:
        return fail_trial(run, run.error or "The run failed or has no value.")
    if len(repeats) > 1:
        run.value = _mean([each.value for each in repeats])
        for name in run.metrics:
            entries = [each.metrics[name] for each in repeats if name in each.metrics]
            if all(is_number(entry) and math.isfinite(entry) for entry in entries):
                run.metrics[name] = _mean(entries)
    run.error = None
    return run


def _mean(values: list[float]) -> float:
    # Averaging the differences keeps equal values exactly equal, and halves cannot overflow.
    return 2 * (values[0] / 2 + sum((value / 2 - values[0] / 2) / len(values) for value in values))


def _fail_infeasible(log: Log, runs: list[Trial]) -> None:
    """A trial that breaks a constraint can never be the best. Its value stays in its metrics."""
    for run in runs:
        if run.state == FINISHED and not run.feasible:
            run.metrics.setdefault(log.objective, run.value)
            fail_trial(run, INFEASIBLE)
    if not any(run.state == FINISHED for run in runs):
        raise ValueError("every finished trial is infeasible, so none can be the best.")


def _check_for_successes(log: Log) -> None:
    states = Counter(run.state for run in log.runs)
    if not states[FINISHED]:
        found = listing(f"{count:,} {state}" for state, count in states.items()) or "no runs"
        raise ValueError(f"no trial has finished with a value of {log.objective!r}: {found}.")


def _select_parameters(log: Log, request: Request) -> None:
    """Leave only parameters in the configurations, under the names that the space gives them."""
    finished = [run for run in log.runs if run.state == FINISHED]
    names = list(dict.fromkeys(chain.from_iterable(run.config for run in log.runs)))
    space = request.space or log.space

    def varies(name: str) -> bool:
        values = (run.config[name] for run in log.runs if name in run.config)
        first = next(values)
        if any(value != first for value in values):
            return True
        return 0 < sum(name in run.config for run in finished) < len(finished)

    asked = [choose("parameter", "parameters", name, names) for name in request.parameters or ()]
    renamed = {}
    for name in names:
        if request.parameters and name not in asked:
            log.ignored[name] = "not asked for"
        elif space and (declared := find(name, space)):
            renamed[name] = declared
        elif name not in asked and is_seed(name):
            log.ignored[name] = "seeds"
        elif (space or not (log.searched or asked)) and not varies(name):
            log.ignored[name] = "constant"
        elif not space:
            renamed[name] = name
        elif any(name in run.config for run in finished):
            raise ValueError(
                f"the parameter {name!r} varies in it but is not in the space; add it there, or "
                f"list those to use with {argument('parameters')}."
            )
    check_size(parameters=len(renamed))
    if not any(name in run.config for name in renamed for run in finished):
        others = f" Left aside: {quoted(log.ignored)}." if log.ignored else ""
        where = "of the space is in it" if space else "varies in it"
        raise ValueError(f"no parameter {where}; list them with {argument('parameters')}.{others}")
    is_unchanged = names == list(renamed.values())
    for run in log.runs:
        if not is_unchanged:
            run.config = {renamed[n]: value for n, value in run.config.items() if n in renamed}
        if run.state == FINISHED and not run.config:
            run.state = "finished without parameters"


def _at_one_fidelity(log: Log, runs: list[Trial], wanted: float | str | None) -> list[Trial]:
    """Keep the highest level or the wanted one; for "all", each setting's own highest."""
    levels = Counter(r.fidelity for r in runs if r.state == FINISHED and not math.isnan(r.fidelity))
    summary = listing(f"{level:.4g} ({levels[level]:,})" for level in sorted(levels, reverse=True))
    if wanted == "all":
        highest: dict[frozenset, float] = defaultdict(lambda: -math.inf)
        settings = [frozenset(run.config.items()) for run in runs]
        for setting, run in zip(settings, runs, strict=True):
            if run.state == FINISHED:
                highest[setting] = max(highest[setting], run.fidelity)
        if len(levels) > 1:
            log.notes.append(f"As asked, levels of {log.fidelity} are mixed: {summary}.")
        return [run for s, run in zip(settings, runs, strict=True) if not run.fidelity < highest[s]]
    level = max(levels, default=None)
    if wanted is not None:
        level = min(levels, key=lambda level: abs(level - float(wanted)), default=None)
        if level is None or not math.isclose(level, float(wanted), rel_tol=_SAME_LEVEL):
            raise ValueError(f"no trial finished at fidelity {wanted}; it has {summary or 'none'}.")
    if level is None:
        return runs
    if len(levels) > 1:
        log.notes.append(
            f"Only trials at {log.fidelity} {level:.4g} are used. Finished runs by level: "
            f"{summary}. Name another, or all, with {argument('fidelity')}."
        )
    # A run that failed on the way to this level would not have reached it.
    return [
        r for r in runs if r.fidelity == level or (r.state == FAILED and not r.fidelity > level)
    ]


def _note_better_runs(log: Log, runs: list[Trial], kept: list[Trial], sign: int) -> None:
    """A tool may name as its best a run that was left out for its fidelity."""
    best, best_kept = (
        min((sign * run.value for run in some if run.state == FINISHED), default=math.inf)
        for some in (runs, kept)
    )
    if best < best_kept:
        log.notes.append(f"A run at another {log.fidelity} scored better: {sign * best:.6g}.")


def _placed(log: Log, runs: list[Trial], layout: Layout) -> tuple[list[Trial], np.ndarray]:
    """Return the runs that lie in the space, and their points. Only failed ones may lie outside."""
    seen = set().union(*(run.config for run in runs))
    unseen = set(layout.names) - seen
    mark_infinities(runs, [name for name in seen if INFINITE.format(name) in unseen])
    for parameter in layout.parameters:
        name, switch = parameter.name, SWITCH.format(parameter.name)
        choices = parameter.choices if isinstance(parameter, Choice) else []
        for run in runs if switch in layout.space and switch not in seen else ():
            run.config[switch] = name in run.config
        for blank in ("", None, "None"):
            if blank in choices and (log.blank_may_be_none or blank == ""):
                for run in runs:
                    run.config.setdefault(name, blank)
    row_of = {id(run): row for row, run in enumerate(log.runs)}
    rows = np.array([row_of[id(run)] for run in runs], dtype=int)
    known_codes = {name: codes[rows] for name, codes in log.codes.items()}
    points, faults = points_and_faults(layout, [run.config for run in runs], known_codes)
    if outside := [row for row in sorted(faults) if runs[row].state == FINISHED]:
        first, *rest = (f"{runs[row].label}{faults[row]}" for row in outside)
        more = f" {counted(len(rest), 'more trial')} do not fit, next {rest[0]}" if rest else ""
        raise ValueError(first + more)
    if faults:
        row = min(faults)
        log.notes.append(
            f"The first failed run outside the space is {runs[row].label}{faults[row]}"
        )
    inside = [row for row in range(len(runs)) if row not in faults]
    return [runs[row] for row in inside], points[inside]
