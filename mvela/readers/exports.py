"""From a table to runs: its objective, parameters, states, fidelity and order."""

import math
import re
from collections import Counter
from typing import Any

from mvela.core.space import Choice, Layout
from mvela.core.text import unguarded
from mvela.core.trials import FINISHED, Trial
from mvela.readers import conventions, roles
from mvela.readers.cells import (
    BLANK,
    check_numbers,
    decimal_mark,
    is_number,
    looks_numeric,
    parse_column,
)
from mvela.readers.conventions import MLFLOW, MVELA, PLAIN, SKLEARN, WANDB, matching
from mvela.readers.order import rows_in_order
from mvela.readers.runs import (
    MAX_PARAMETERS,
    Log,
    Request,
    argument,
    check_size,
    choose,
    find,
    key,
    quoted,
    state_of,
)
from mvela.readers.tables import UNNAMED, Table

_METRIC_PREFIXES = ("", "metrics.", "summary.", "user_attrs_")
_NO_VALUE = re.compile(r"[+-]?inf(inity)?|#?n/?a|none|-*|#\w+(/0)?!", re.IGNORECASE)
_OWN_METRIC = r"metrics\..+"  # in mvela's own tables
_GLANCE = 100
_PROGRESS = "epoch|step|iter(ation)?"


def log_from_table(table: Table, request: Request) -> Log:
    conventions.unfold_records(table)
    if len(table.columns) > MAX_PARAMETERS:
        check_size(parameters=_varying_at_the_top(table, request))
    return _Export(table, request).log()


def _varying_at_the_top(table: Table, request: Request) -> int:
    """Count parameters in the first rows, so that too many are refused before all is parsed."""
    columns = {name: cells[:_GLANCE] for name, cells in table.columns.items()}
    try:
        runs = _Export(Table(columns, table.labels[:_GLANCE]), request).log().runs
    except ValueError:  # reading the whole table will name any real fault
        return 0
    settings = {setting for run in runs for setting in run.config.items()}
    return sum(levels > 1 for levels in Counter(name for name, _ in settings).values())


class _Export:
    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        self.convention = conventions.convention_of(table)
        self.mark = decimal_mark(table.columns.values())
        self.ignored: dict[str, str] = {}
        self.notes = list(table.notes)
        prefix = self.convention.prefix.replace("_", "[_ ]")
        # Parameters' names, each with its column.
        self.marked = {
            name[match.end() :]: name
            for name in table.columns
            if prefix and (match := re.match(f"{prefix}(?=.)", name, re.IGNORECASE))
        }
        self.own = conventions.own_columns(table) if self.convention is MVELA else {}
        if self.own:
            names = list(table.columns)
            taken = {*self.own.values(), *matching(_OWN_METRIC, table)}
            others = [n for n in names if n not in taken and not n.startswith(UNNAMED)]
            # What stands after mvela's own columns was added by hand.
            leading = [
                name for name in others if names.index(name) < names.index(self.own["value"])
            ]
            self.marked = {name: name for name in leading or others}

    def log(self) -> Log:
        objective = self._objective()
        values = self._numbers(objective)
        state, states = self._states()
        fidelity = self._unclaimed(self.convention.fidelity, objective)
        parameters = self._parameters(objective, values, {objective, state, fidelity})
        runs = [
            Trial(row, {}, states[row], values[row], label=label)
            for row, label in enumerate(self.table.labels)
        ]
        for name, cells in parameters.items():
            for run, cell in zip(runs, cells, strict=True):
                if cell != BLANK:
                    run.config[name] = cell
        fidelity = fidelity or self._learning_curve(runs, objective)
        if fidelity:
            self.ignored.pop(fidelity, None)
            for run, level in zip(runs, self._numbers(fidelity), strict=True):
                run.fidelity = level
        if self.own:
            self._add_own_columns(runs)
        return Log(
            self.convention.kind,
            objective,
            self._direction(objective),
            self._in_order(runs),
            searched=self.convention.searched,
            blank_may_be_none=self.convention is not MVELA,
            fidelity=fidelity or "fidelity",
            ignored=self.ignored,
            notes=self.notes,
        )

    def _values(self, column: str, literal: tuple[str, ...] = ()) -> list[Any]:
        return parse_column(
            column, self.table.columns[column], self.table.labels, self.mark, literal
        )

    def _numbers(self, column: str) -> list[float]:
        values = self._values(column)
        for label, value in zip(self.table.labels, values, strict=True):
            says_none = _NO_VALUE.fullmatch(str(value)) or state_of(value) not in (None, FINISHED)
            if not is_number(value) and not says_none:
                raise ValueError(
                    f"{label}, column {column!r}: {value!r} is not a plain number; leave the cell "
                    "blank if there is none."
                )
        return [float(value) if is_number(value) else math.nan for value in values]

    def _objective(self) -> str:
        name, columns = self.request.objective, self.table.columns
        if name is not None:
            found = (find(prefix + name, columns) for prefix in _METRIC_PREFIXES)
            return next(filter(None, found), None) or choose("column", "objective", name, columns)
        if self.own:
            return self.own["value"]
        if candidates := matching(self.convention.objective, self.table):
            return choose("objective", "objective", None, candidates)
        likely = [
            name
            for name, cells in columns.items()
            if name not in self.marked.values()
            and roles.role_by_name(name) != roles.BOOKKEEPING
            and any(looks_numeric(str(cell)) for cell in cells)
        ]
        raise ValueError(
            f"it does not say which column is the objective; name one of "
            f"{quoted(likely or columns)} with {argument('objective')}."
        )

    def _direction(self, objective: str) -> bool | None:
        if "direction" in self.own and objective == self.own["value"]:
            words = {key(word) for word in self.table.columns[self.own["direction"]]} - {""}
            if len(words) > 1:
                raise ValueError("some of its trials were maximised and others minimised.")
            return words == {"maximize"}
        return True if objective in matching(self.convention.maximized, self.table) else None

    def _unclaimed(self, pattern: str, objective: str = "") -> str | None:
        """The first column of this name that is neither the objective nor known as a parameter."""
        claimed = [*(self.request.parameters or self.request.space or ()), *self.marked.values()]
        keys = set(map(key, [*claimed, objective]))
        return next((name for name in matching(pattern, self.table) if key(name) not in keys), None)

    def _states(self) -> tuple[str | None, list[str]]:
        column = self._unclaimed("(trial_|run_)?(state|status)")
        words = [str(cell).strip() for cell in self.table.columns[column]] if column else []
        if not any(map(state_of, set(words))):
            return None, [FINISHED] * len(self.table.labels)
        for label, word in zip(self.table.labels, words, strict=True):
            if word and not state_of(word):
                raise ValueError(
                    f"{label}, column {column!r}: the state {word!r} is unknown; write finished, "
                    "failed, pruned or running."
                )
        return column, [state_of(word) or FINISHED for word in words]

    def _parameters(
        self, objective: str, values: list[float], taken: set[str | None]
    ) -> dict[str, list[Any]]:
        space, asked = self.request.space, self.request.parameters
        unmarked = {name: name for name in self.table.columns if name not in taken}
        offered = {n: c for n, c in self.marked.items() if c not in taken} or unmarked
        if self.convention is SKLEARN:
            conventions.restore_none(self.table, offered)
        if asked is None and space is None:
            parameters = self._by_content(offered)
            if not self.marked:
                self._check_after_objective(parameters, objective, values)
            return parameters

        # Columns beyond the marked ones can be named too, with or without their prefix.
        wanted, known = {}, unmarked | offered
        for name in asked or space or ():
            found = choose("column", "parameters", name, known) if asked else find(name, known)
            if found:
                wanted[found] = known[found]
        for name, column in offered.items():
            if column in wanted.values():
                continue
            if self.convention.searched and not asked:
                wanted[name] = column  # to be refused if it varies
            else:
                self.ignored[name] = "not asked for"
        texts = {
            key(parameter.name): tuple(c for c in parameter.choices if isinstance(c, str))
            for parameter in (Layout(space).parameters if space else ())
            if isinstance(parameter, Choice)
        }
        parameters = {n: self._values(c, texts.get(key(n), ())) for n, c in wanted.items()}
        if space is None:
            for name, cells in parameters.items():
                check_numbers(name, cells, self.table.labels)
        return parameters

    def _by_content(self, offered: dict[str, str]) -> dict[str, list[Any]]:
        parameters: dict[str, list[Any]] = {}
        tags = False
        for name, column in offered.items():
            role = None
            if not self.marked:
                # MLflow puts its tags last, and W&B's logged values have a slash in their names.
                is_tag = self.convention is MLFLOW and key(name).startswith("mlflow.")
                tags = tags or (is_tag and bool(parameters))
                logged = self.convention is WANDB and "/" in name
                role = roles.OUTCOME if logged else roles.role_by_name(name)
                role = roles.BOOKKEEPING if tags else role
                if self.convention is PLAIN and roles.may_be_setting(
                    name, self.table.columns[name]
                ):
                    role = None
            if role is None:
                values = self._values(column)
                is_result = roles.role_by_content(name, values, not self.marked)
                if is_result != roles.OUTCOME:
                    check_numbers(name, values, self.table.labels)
                role = None if self.convention.searched else is_result
            if role is None:
                parameters[name] = values if self.marked else self._one_case(name, values)
            elif not name.startswith(UNNAMED) or any(self.table.columns[column]):
                self.ignored[name] = role
        return parameters

    def _one_case(self, name: str, values: list[Any]) -> list[Any]:
        """In a typed table, Adam and adam are one choice. Single letters may differ by case."""
        spellings: dict[str, str] = {}
        usual = {
            word: spellings.setdefault(key(word), word)
            for word, _ in Counter(values).most_common()
            if isinstance(word, str) and len(word) > 1
        }
        if merged := [word for word in usual if usual[word] != word]:
            self.notes.append(f"In {name!r}, {quoted(merged)} count as the commoner spelling.")
        return [usual.get(value, value) for value in values]

    def _check_after_objective(
        self, parameters: dict[str, list[Any]], objective: str, values: list[float]
    ) -> None:
        """Results follow the parameters in most tables, whatever their names."""
        names = list(self.table.columns)
        after = {n: v for n, v in parameters.items() if names.index(n) > names.index(objective)}
        if len(after) < len(parameters):
            roles.check_for_twins(after, values)

    def _learning_curve(self, runs: list[Trial], objective: str) -> str | None:
        """A column such as `epoch` is a fidelity if many settings recur at several levels."""
        column = self._unclaimed(_PROGRESS, objective)
        if column is None:
            return None
        cells = list(map(str, self.table.columns[column]))
        settings = [tuple(run.config.items()) for run in runs]
        levels = Counter(setting for setting, _ in set(zip(settings, cells, strict=True)))
        is_counter = len(set(cells)) == len(cells)
        recur = sum(count > 1 for count in levels.values()) > len(levels) / 4
        return column if recur and not is_counter else None

    def _add_own_columns(self, runs: list[Trial]) -> None:
        errors, proposers = (self.table.columns[self.own[name]] for name in ("error", "proposer"))
        seconds = self._numbers(self.own["seconds"])
        for run, error, spent, proposer in zip(runs, errors, seconds, proposers, strict=True):
            run.error = unguarded(str(error or "")) or None
            run.seconds, run.proposer = spent, str(proposer).strip() or run.proposer
        for column in matching(_OWN_METRIC, self.table):
            for run, cell in zip(runs, self._values(column), strict=True):
                if cell != BLANK:
                    run.metrics[column.partition(".")[2]] = cell

    def _in_order(self, runs: list[Trial]) -> list[Trial]:
        """Exports are often sorted by value, or with the newest run first."""
        for column in matching(self.convention.order, self.table):
            try:
                rows = rows_in_order(self.table.columns[column])
            except ValueError as error:
                self.notes.append(f"The trials are in the file's order: {column!r} {error}.")
                return runs
            if key(column) == "number":
                for run, number in zip(runs, self._values(column), strict=True):
                    if is_number(number):
                        run.label = f"trial {number:.0f} ({run.label})"
            return [runs[row] for row in rows]
        return runs
