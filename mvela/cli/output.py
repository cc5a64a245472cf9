"""A run's result as text, as JSON and as a table."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import mvela
from mvela.core.text import counted, csv_bytes, printable, spreadsheet_safe, without_nan, write_csv

if TYPE_CHECKING:
    import pandas as pd

_WIDTH = 88
_LONGEST_FRONT = 20  # of the trials that the text lists
_HIGHLIGHTS = {
    "ela_meta.lin_simple.adj_r2": "how much a plane explains (1 is all)",
    "ela_meta.quad_simple.adj_r2": "how much a bowl explains (1 is all)",
    "ela_distr.skewness": "above 0, most trials are near the best",
    "ela_distr.number_of_peaks": "distinct levels of performance",
    "nbc.nn_nb.mean_ratio": "near 1, a better trial is always close by",
    "disp.ratio_mean_25": "below 1, the best quarter clusters",
    "ic.h_max": "ruggedness, from 0 to 1",
}
_STOPS = {
    "budget": "the budget is spent",
    "time": "the time is up",
    "exhausted": "the space is exhausted",
    "converged": "the run has converged",
    "outage": "stopped by an outage",
    "interrupted": "the run was interrupted",
}


def _landscape(result: "mvela.Result", earlier: int, metric: str | None = None) -> "mvela.Features":
    """The features of the warm start and design, or of all trials if the run had neither."""
    rows = earlier + (result.decisions[0].evaluations if result.decisions else 0)
    rows = min(rows or len(result.history), mvela.features.catalogue.MAX_ROWS)
    return mvela.analyze((result.history_of(metric) if metric else result.history).head(rows))


def as_text(problem: "mvela.Problem", result: "mvela.Result") -> str:
    from mvela.core.failures import commonest_error
    from mvela.core.trials import PRUNED

    earlier = result.warm_start_size
    history, features = result.history, _landscape(result, earlier)
    direction = _described_goal(result.goal)
    lines = [f"Problem: {problem.name} ({history.layout.dimension} parameters, {direction})", ""]

    about = features.provenance
    source = history.proposers[0] if len(history) else "no"
    if earlier:
        source = "earlier and design" if about["rows"] + about["failed"] > earlier else "earlier"
    relaxed = ", conditions relaxed" if about["inactive"] == "relaxed" else ""
    others = [_landscape(result, earlier, metric) for metric in result.goal.other_objectives]
    columns = f", for {' and '.join(map(str, result.goal.metrics))}" if others else ""
    lines.append(
        f"Landscape of {about['rows']} {source} trials ({about['encoding']} encoding{relaxed})"
        f"{columns}"
    )
    for name, meaning in _HIGHLIGHTS.items():
        values = ("-" if name in f.undefined else f"{f[name]:.3g}" for f in (features, *others))
        cells = "".join(f"{value:>9}" for value in values)
        lines.append(f"  {name:<28}{cells}  {features.undefined.get(name, meaning)}")

    for decision in result.decisions:
        what, choice = (
            ("Pruning", decision.pruning) if decision.pruning else ("Solver", decision.solver)
        )
        lines += ["", f"{what} after {decision.evaluations} evaluations: {choice}"]
        lines += _paragraph(decision.reason)
    if result.decisions and (last := result.decisions[-1].scores):
        scores = ", ".join(f"{name} {score:+.2f}" for name, score in last.items())
        lines += _paragraph(f"Expected cost (lower is better): {scores}")

    if commonest := commonest_error(result.errors):
        failed = counted(len(result.errors), "evaluation")
        lines += ["", f"{failed} failed, {commonest[1]:,} of them like this:"]
        lines.append(textwrap.indent(commonest[0].rstrip(), "  "))
    for why, count in history.left_out.items():
        if why != PRUNED:  # the remarks have those
            lines += ["", f"Left out: {counted(count, 'trial')} {why}."]

    evaluating = _evaluation_seconds(result, earlier)
    lines += [
        "",
        f"Time: {evaluating:.1f} s in the objective, {result.overhead_seconds:.1f} s in mvela",
    ]

    for remark in result.remarks:
        lines += ["", *textwrap.wrap(remark, _WIDTH)]
    if result.goal.has_several_objectives:
        lines += _front_lines(result)
    if result.nearest_trial:
        return printable("\n".join(lines))

    stop = _STOPS[result.stop_reason or "interrupted"]
    lines += ["", f"Best of {len(history)} evaluations ({stop}): {result.best_value:.6g}"]
    lines += [f"  {name} = {value!r}" for name, value in (result.best_config or {}).items()]
    return printable("\n".join(lines))


def _described_goal(goal: "mvela.solvers.Goal") -> str:
    words = ["maximise" if maximize else "minimise" for maximize in goal.maximize]
    if goal.has_several_objectives:
        words = [f"{word} {metric}" for word, metric in zip(words, goal.metrics, strict=True)]
    return ", ".join([*words, *map(str, goal.constraints)])


def _front_lines(result: "mvela.Result") -> list[str]:
    front, lines = result.front, []
    for trial in front[:_LONGEST_FRONT]:
        values = (f"{name} = {float(trial.metrics[str(name)]):.6g}" for name in result.goal.metrics)
        lines.append(f"  {', '.join(values)}: {trial.config}")
    if len(front) > _LONGEST_FRONT:
        lines.append(f"  and {len(front) - _LONGEST_FRONT:,} more, which --json lists")
    return lines


def _described_trial(trial: "mvela.Trial") -> dict[str, object]:
    return {"id": trial.id, "config": trial.config, "metrics": without_nan(trial.metrics)}


def _evaluation_seconds(result: "mvela.Result", earlier: int) -> float:
    every, given = result.history.with_pruned().seconds, result.history.seconds[:earlier]
    return max(float(every[every > 0].sum() - given[given > 0].sum()), 0.0)


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="  ")


def as_json(problem: "mvela.Problem", result: "mvela.Result") -> str:
    from mvela.core.failures import described_failures

    earlier = result.warm_start_size
    features = _landscape(result, earlier)
    content = {
        "problem": problem.name,
        "maximize": problem.maximize,
        "best_value": without_nan(result.best_value),
        "best_config": result.best_config,
        "evaluations": len(result.history),
        "warm_start": earlier,
        "failed": sum(trial.error is not None for trial in result.history.records),
        "infeasible": sum(not trial.feasible for trial in result.history.records),
        "nearest": result.nearest_trial and _described_trial(result.nearest_trial),
        "budget_used": result.budget_used,
        "failures": described_failures(result.errors) or None,
        "left_out": dict(result.history.left_out),
        "stop_reason": result.stop_reason,
        "evaluation_seconds": _evaluation_seconds(result, earlier),
        "overhead_seconds": result.overhead_seconds,
        "decisions": [asdict(decision) for decision in result.decisions],
        "features": without_nan(dict(features)),
        "undefined": features.undefined,
        "provenance": features.provenance,
    }
    if result.goal.has_several_objectives:
        content["front"] = list(map(_described_trial, result.front))
        content["features_by_objective"] = {
            metric: without_nan(dict(_landscape(result, earlier, metric)))
            for metric in result.goal.metrics
        }
    return json.dumps(content, indent=2, default=repr)


def check_new_file(path: Path) -> None:
    """Fail now, before any work is paid for, unless `path` can be created."""
    if path.exists():
        raise FileExistsError(f"{path} exists and may hold earlier work; name a new file.")
    path.touch()
    path.unlink()


def trials_as_csv(history: "mvela.Sample") -> bytes:
    """A table that `read_trials` reads back, direction included."""
    from mvela.core.trial_columns import with_trial_columns

    direction = "maximize" if history.maximize else "minimize"
    return csv_bytes(with_trial_columns(history.to_frame(), {"direction": direction}))


def write_trials(history: "mvela.Sample", path: Path) -> None:
    path.write_bytes(trials_as_csv(history))


def write_table(table: "pd.DataFrame", path: Path | None) -> None:
    """Write CSV to a file, or else print it."""
    if path is None:
        text = spreadsheet_safe(table).to_csv(index=False, lineterminator="\n")
        click.echo(printable(text), nl=False)
    else:
        write_csv(table, path)
