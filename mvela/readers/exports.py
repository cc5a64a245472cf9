"""From a table to runs: its objective, parameters, states, metrics, fidelity and order."""

import math
import re
from collections import Counter
from itertools import repeat
from typing import Any

from mvela.core.trials import FINISHED, Trial
from mvela.readers import conventions, fidelities
from mvela.readers.cells import BLANK, is_number, looks_numeric
from mvela.readers.columns.clues import OUTCOME, SEED
from mvela.readers.columns.refusal import check_for_doubt
from mvela.readers.conventions import METRIC_PREFIX, MVELA, SKLEARN, matching
from mvela.readers.dict_columns import unfold_dicts
from mvela.readers.order import rows_in_order
from mvela.readers.parameter_columns import (
    NOT_ASKED_FOR,
    ColumnChoice,
    marked_parameters,
    named_parameters,
    weighed_parameters,
)
from mvela.readers.runs import (
    MAX_PARAMETERS,
    Log,
    Request,
    argument,
    check_size,
    choose,
    find,
    is_seed,
    key,
    quoted,
    state_of,
)
from mvela.readers.sheet import Sheet
from mvela.readers.tables import UNNAMED, Table
from mvela.readers.tool_columns import add_tool_columns

_GLANCE = 100
_BUDGET = "budget|fidelity|resource"
_STEP = "epoch|step|iter(ation)?"
_RUN_NAME = "(trial|run)_?(id|name)?|name|id"


def log_from_table(table: Table, request: Request) -> Log:
    in_dicts = _unfold(table, request)
    if len(table.columns) > MAX_PARAMETERS:
        check_size(parameters=_varying_at_the_top(table, request))
    return _Export(table, request, in_dicts).log()


def _unfold(table: Table, request: Request) -> list[str]:
    """Spread the columns of dicts, unless parameters have marked columns of their own already."""
    if conventions.marked_parameters(table, conventions.convention_of(table)):
        return []
    known = matching(conventions.KNOWN_DICTS, table)
    claimed = set(map(key, request.parameters or request.space or ()))
    names = [name for name in table.columns if key(name) not in claimed]
    return [entry for name in names for entry in unfold_dicts(table, name, strict=name in known)]


def _varying_at_the_top(table: Table, request: Request) -> int:
    """Count parameters in the first rows, so that too many are refused before all is parsed."""
    columns = {name: cells[:_GLANCE] for name, cells in table.columns.items()}
    try:
        choice = _Export(Table(columns, table.labels[:_GLANCE]), request, []).parameters(None)
    except ValueError:  # reading the whole table will name any real fault
        return 0
    return sum(len(set(values) - {BLANK}) > 1 for values in choice.values.values())


def _records(columns: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
    """A dict for each row, without an entry for a blank cell."""
    rows = zip(*columns.values(), strict=True) if columns else repeat((), count)
    if not any(BLANK in values for values in columns.values()):
        return [dict(zip(columns, row, strict=True)) for row in rows]
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value != BLANK}
        for row in rows
    ]


class _Export:
    def __init__(self, table: Table, request: Request, in_dicts: list[str]) -> None:
        self.table, self.request, self.in_dicts = table, request, in_dicts
        self.sheet, self.convention = Sheet(table), conventions.convention_of(table)
        self.marked = conventions.marked_parameters(table, self.convention)
        self.own = conventions.own_columns(table) if self.convention is MVELA else {}
        self.notes = list(table.notes)
        self.objective = self._objective()
        self.values = self.sheet.numbers(self.objective)
        self.maximize = self._direction()
        self.state, self.states = self._states()
        if self.convention is SKLEARN:
            conventions.restore_none(table, self.marked)

    def log(self) -> Log:
        convention = self.convention
        pattern = convention.fidelity or convention.length
        level = self._unclaimed(pattern or _BUDGET) or (None if pattern else self._unclaimed(_STEP))
        choice = self.parameters(level)
        runs = self._runs(choice)
        if level and not self._add_levels(runs, level, choice):
            level, choice = None, choice if self.marked else self.parameters(None)
            runs = self._runs(choice)
        check_for_doubt(choice.verdicts)
        used = {self.objective, self.state, level, *choice.columns.values(), *self.own.values()}
        others = [name for name in self.table.columns if name not in used]
        self._add_metrics(runs, others, choice)
        add_tool_columns(runs, self.sheet, convention)
        unmarked = [name for name in others if self.marked and name not in self.marked.values()]
        return Log(
            convention.kind,
            self.objective,
            self.maximize,
            self._in_order(runs),
            searched=convention.searched,
            blank_may_be_none=convention is not MVELA,
            fidelity=level or "fidelity",
            ignored=choice.ignored,
            unmarked=[name for name in unmarked if not name.startswith(UNNAMED)],
            evidence={name: verdict.grounds for name, verdict in choice.verdicts.items()},
            notes=self.notes + choice.notes,
        )

    def parameters(self, level: str | None) -> ColumnChoice:
        """Choose among the columns other than the objective, the state and this one."""
        taken, searched = (self.objective, self.state, level), self.convention.searched
        free = [name for name in self.table.columns if name not in taken]
        marked = {name: column for name, column in self.marked.items() if column not in taken}
        if self.request.parameters is not None or self.request.space is not None:
            return named_parameters(self.sheet, marked, free, self.request, searched)
        if marked:
            return marked_parameters(self.sheet, marked, searched)
        pairs = zip(self.values, self.states, strict=True)
        finished = [value if state == FINISHED else math.nan for value, state in pairs]
        return weighed_parameters(
            self.sheet, self.convention, free, (self.objective, finished), self.in_dicts
        )

    def _runs(self, choice: ColumnChoice) -> list[Trial]:
        labels = self.table.labels
        configs = _records(choice.values, len(labels))
        return [
            Trial(row, configs[row], self.states[row], self.values[row], label=label)
            for row, label in enumerate(labels)
        ]

    def _objective(self) -> str:
        name, columns = self.request.objective, self.table.columns
        if name is not None:
            short = {METRIC_PREFIX.sub("", column, count=1): column for column in columns}
            short |= {column.partition(".")[2]: column for column in self.in_dicts}
            if found := find(name, columns) or short.get(find(name, short) or ""):
                return found
            return choose("column", "objective", name, columns)
        if self.own:
            return self.own["value"]
        if candidates := matching(self.convention.objective, self.table):
            return choose("objective", "objective", None, candidates)
        excluded = {*self.marked.values(), *matching(self.convention.bookkeeping, self.table)}
        likely = [
            name
            for name, cells in columns.items()
            if name not in excluded
            and not name.startswith(UNNAMED)
            and any(looks_numeric(str(cell)) for cell in cells)
        ]
        raise ValueError(
            f"it does not say which column is the objective; name one of "
            f"{quoted(likely or columns)} with {argument('objective')}."
        )

    def _direction(self) -> bool | None:
        if "direction" in self.own and self.objective == self.own["value"]:
            words = {key(word) for word in self.table.columns[self.own["direction"]]} - {""}
            if len(words) > 1:
                raise ValueError("some of its trials were maximised and others minimised.")
            return words == {"maximize"}
        return True if self.objective in matching(self.convention.maximized, self.table) else None

    def _unclaimed(self, pattern: str) -> str | None:
        """The first column of this name that is neither the objective nor known as a parameter."""
        claimed = [*(self.request.parameters or self.request.space or ()), *self.marked.values()]
        keys = set(map(key, [*claimed, self.objective]))
        return next((name for name in matching(pattern, self.table) if key(name) not in keys), None)

    def _states(self) -> tuple[str | None, list[str]]:
        for column in matching(r"(trial_|run_|result\.)?(state|status)", self.table):
            words = [str(cell).strip() for cell in self.table.columns[column]]
            states = {word: state_of(word) for word in set(words)}
            if not any(states.values()) or not self._unclaimed(re.escape(key(column))):
                continue
            for label, word in zip(self.table.labels, words, strict=True):
                if word and not states[word]:
                    raise ValueError(
                        f"{label}, column {column!r}: the state {word!r} is unknown; write "
                        "finished, failed, pruned or running."
                    )
            return column, [states[word] or FINISHED for word in words]
        return None, [FINISHED] * len(self.table.labels)

    def _add_levels(self, runs: list[Trial], column: str, choice: ColumnChoice) -> bool:
        """Give the runs their fidelities or learning curves. Return whether the column had any."""
        convention, sign = self.convention, -1 if self.maximize or self.request.maximize else 1
        is_declared = convention.fidelity is not None or self.request.fidelity is not None
        if not is_declared and not all(
            is_number(v) or v == BLANK for v in self.sheet.glance(column)
        ):
            return False
        for run, level in zip(runs, self.sheet.numbers(column), strict=True):
            run.fidelity = level
        if is_declared:
            return True
        may_be_parameter = not (self.marked or self.request.parameters or self.request.space)
        if column in matching(_BUDGET, self.table):
            return not may_be_parameter or fidelities.were_halved(runs, sign)
        curves = fidelities.learning_curves(runs, self._run_names(choice))
        if curves and may_be_parameter and fidelities.may_be_a_grid(curves, sign):
            curves = []
        for *earlier, last in curves:
            points = ((run.fidelity, run.value) for run in (*earlier, last))
            last.intermediate_values = tuple(point for point in points if math.isfinite(point[1]))
            for run in earlier:
                run.state = f"at another {column}"
        if not curves and not convention.length:
            return fidelities.were_halved(runs, sign)
        if fidelities.were_cut_short(runs, sign):
            return True
        for run in runs:
            if not math.isnan(run.fidelity):
                run.metrics[column], run.fidelity = run.fidelity, math.nan
        self.notes.append(
            f"All finished runs count, since no scheduler seems to have cut {column!r} short."
        )
        return True

    def _run_names(self, choice: ColumnChoice) -> list[tuple[str, ...]]:
        """What tells the trainings of one setting apart: their seeds, and names that recur."""
        columns, count = self.table.columns, len(self.table.labels)
        names = [
            n for n in matching(_RUN_NAME, self.table) if len(Counter(map(str, columns[n]))) < count
        ]
        names += [n for n in columns if is_seed(n) or choice.ignored.get(n) == SEED]
        return [tuple(str(columns[name][row]) for name in names) for row in range(count)]

    def _add_metrics(self, runs: list[Trial], others: list[str], choice: ColumnChoice) -> None:
        """Keep what was measured besides the objective, under its name without a tool's prefix."""
        excluded = {*self.marked.values(), *matching(self.convention.bookkeeping, self.table)}
        metrics = {}
        for column in others:
            role = choice.ignored.get(column, OUTCOME)
            if column in excluded or role not in (OUTCOME, NOT_ASKED_FOR) or is_seed(column):
                continue
            cells, prefix = self.sheet.glance(column), METRIC_PREFIX.match(column)
            if prefix or (any(map(is_number, cells)) and not column.startswith(UNNAMED)):
                metrics[column[prefix.end() :] if prefix else column] = cells
        for run, entries in zip(runs, _records(metrics, len(runs)), strict=True):
            run.metrics = entries | run.metrics

    def _in_order(self, runs: list[Trial]) -> list[Trial]:
        """Exports are often sorted by value, or with the newest run first."""
        for column in matching(self.convention.order, self.table):
            try:
                rows = rows_in_order(self.table.columns[column])
            except ValueError as error:
                self.notes.append(f"The trials are in the file's order: {column!r} {error}.")
                return runs
            if key(column) == "number":
                for run, number in zip(runs, self.sheet.values(column), strict=True):
                    if is_number(number):
                        run.label = f"trial {number:.0f} ({run.label})"
            return [runs[row] for row in rows]
        return runs
