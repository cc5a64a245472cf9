"""The words that the terminal and the page share."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from mvela.analysis.evidence import Measure, reference_size
from mvela.analysis.rank_forest import MAX_ROWS
from mvela.analysis.survey import FEATURE_ROWS
from mvela.core.samples import Sample
from mvela.core.space import Config, Layout, Number
from mvela.core.text import counted, listing, shortened
from mvela.readers.assembly import INFEASIBLE, REPEATS, UNPLACED

MOST_PARAMETERS = 30  # in the terminal
SPACE_ORIGINS = {"given": "as given", "stored": "as stored", "inferred": "inferred from the trials"}


class ParameterRow(NamedTuple):
    name: str
    kind: str
    values: str
    condition: str


class Best(NamedTuple):
    value: float
    label: str
    runs: int  # that were averaged
    config: Config
    best_single_run: float


def shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def objective_of(sample: Sample) -> str:
    return sample.source.objective if sample.source else "value"


def condition_of(layout: Layout, name: str) -> str:
    rules = " && ".join(map(str, layout.space.parent_conditions_of[name]))
    return (
        rules.replace(f"{name} | ", "").replace("&&", "and").replace("||", "or").replace("==", "=")
    )


def parameter_rows(layout: Layout) -> list[ParameterRow]:
    rows = []
    for parameter in layout.parameters:
        if isinstance(parameter, Number):
            kind = "log " * parameter.log + ("integer" if parameter.integer else "float")
            bounds = (parameter.lower, parameter.upper)
            values = " to ".join(shown(parameter.decode(bound)) for bound in bounds)
        else:
            kind = "ordinal" if parameter.ordered else "categorical"
            kind = "constant" if parameter.size == 1 else kind
            values = listing((shortened(str(choice), 60) for choice in parameter.choices), 8)
        rows.append(
            ParameterRow(parameter.name, kind, values, condition_of(layout, parameter.name))
        )
    return rows


def best_of(sample: Sample) -> Best | None:
    if sample.failed.all():
        return None
    row, source = int(np.nanargmin(sample.costs)), sample.source
    value, config = float(sample.values[row]), sample.layout.configs(sample.masked[row])[0]
    if source is None:
        return Best(value, f"trial {row}", 1, config, value)
    single = (np.nanmax if sample.maximize else np.nanmin)(np.concatenate(source.runs))
    return Best(value, source.labels[row], len(source.runs[row]), config, float(single))


def best_line(best: Best) -> str:
    line = f"{best.value:.6g}, {best.label}"
    if best.runs > 1:
        line += f", the mean of {best.runs} runs"
    if best.best_single_run != best.value:
        line += f"; the best single run gave {best.best_single_run:.6g}"
    return line


def reading_lines(sample: Sample) -> list[str]:
    """What was read and what was dropped, starting with the columns."""
    return column_lines(sample) + run_lines(sample)


def column_lines(sample: Sample) -> list[str]:
    """The parameters that were taken from a source, and the columns that were set aside."""
    if (source := sample.source) is None:
        return []
    by_role = defaultdict(list)
    for name, role in source.ignored.items():
        by_role[role].append(name)
    if source.unmarked:
        by_role["not marked as such"] += source.unmarked
    return [f"Parameters: {listing(sample.layout.names, MOST_PARAMETERS)}."] + [
        f"Not parameters ({role}): {listing(names, 20)}." for role, names in by_role.items()
    ]


def run_lines(sample: Sample) -> list[str]:
    """The counts of runs, then the objective, then what had to be decided in reading."""
    failed, source, others = int(sample.failed.sum()), sample.source, dict(sample.left_out)
    settings, repeats, unplaced = (
        len(sample) - failed,
        others.pop(REPEATS, 0),
        others.pop(UNPLACED, 0),
    )
    infeasible = sample.errors.count(INFEASIBLE)
    counts = f"{settings + repeats:,} finished, {failed - infeasible + unplaced:,} failed"
    if infeasible:
        counts += f", {infeasible:,} infeasible (treated as failed)"
    if others:
        counts += "; left out: " + ", ".join(f"{n:,} {reason}" for reason, n in others.items())
    lines = [
        f"{source.kind} with {counted(source.rows, 'run')}: {counts}." if source else f"{counts}.",
        f"Objective: {objective_of(sample)}; {'higher' if sample.maximize else 'lower'} is better.",
    ]
    if repeats:
        lines.append(
            f"Repeats were averaged, which leaves {counted(settings, 'distinct setting')}."
        )
    if unplaced:
        lines.append(f"Left out of the failures: {unplaced:,} with missing or foreign parameters.")
    return lines + list(source.notes if source else ())


def estimate(measure: Measure) -> str:
    if math.isnan(measure.value):
        return "undefined"
    if math.isnan(measure.low):
        return f"{_number(measure.value)} (no interval)"
    return f"{_number(measure.value)} ({_number(measure.low)} to {_number(measure.high)})"


def _number(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}"


def standing(measure: Measure) -> str:
    place = "no reference" if measure.place is None else f"percentile {100 * measure.place:.0f}"
    return place + ", biased by clustering" * measure.biased


def method_note(sample: Sample) -> str:
    count = int((~(sample.failed | sample.penalized)).sum())
    note = (
        "Brackets hold 95 % resampling intervals. Percentiles are among YAHPO Gym problems with "
        f"Sobol designs of {reference_size(count):,} points."
    )
    if count > FEATURE_ROWS:
        note += f" Features and the recommendation use a random {FEATURE_ROWS:,} of the trials"
        note += f", the forest {MAX_ROWS:,}." if count > MAX_ROWS else "."
    return note
