"""What single tools say about a run in columns of their own."""

import math
from collections import defaultdict

from mvela.core.text import unguarded
from mvela.core.trials import Trial
from mvela.readers import conventions
from mvela.readers.cells import BLANK, is_number
from mvela.readers.conventions import Convention, matching
from mvela.readers.dict_columns import parse_literal
from mvela.readers.runs import is_seed
from mvela.readers.sheet import Sheet

PARENT, CHILD = "parent of other runs", "part of a parent run"


def add_tool_columns(runs: list[Trial], sheet: Sheet, convention: Convention) -> None:
    """Complete the runs, which are in the table's order."""
    if convention is conventions.MVELA:
        _add_own_columns(runs, sheet)
    elif convention is conventions.OPTUNA:
        _add_constraints(runs, sheet)
        _add_intermediate_values(runs, sheet)
    elif convention is conventions.MLFLOW:
        _resolve_nested_runs(runs, sheet)
    elif convention is conventions.AX:
        for column in matching("is_feasible", sheet.table):
            _add_feasibility(runs, sheet, column)


def _add_feasibility(runs: list[Trial], sheet: Sheet, column: str) -> None:
    for run, cell in zip(runs, sheet.values(column), strict=True):
        run.feasible = cell not in (False, 0)


def _add_own_columns(runs: list[Trial], sheet: Sheet) -> None:
    own = conventions.own_columns(sheet.table)
    errors, proposers = (sheet.table.columns[own[name]] for name in ("error", "proposer"))
    seconds = sheet.numbers(own["seconds"])
    for run, error, spent, proposer in zip(runs, errors, seconds, proposers, strict=True):
        run.error = unguarded(str(error or "")) or None
        run.seconds, run.proposer = spent, str(proposer).strip() or run.proposer
    if "feasible" in own:
        _add_feasibility(runs, sheet, own["feasible"])


def _add_constraints(runs: list[Trial], sheet: Sheet) -> None:
    """Optuna has a column for each constraint, or one of tuples. A value above 0 breaks it."""
    for column in matching("system_attrs_constraints(:.+)?", sheet.table):
        for run, cell in zip(runs, sheet.values(column), strict=True):
            content = parse_literal(cell) if isinstance(cell, str) and cell != BLANK else cell
            amounts = content if isinstance(content, tuple) else (content,)
            if any(is_number(amount) and amount > 0 for amount in amounts):
                run.feasible = False


def _add_intermediate_values(runs: list[Trial], sheet: Sheet) -> None:
    columns = matching(r"intermediate_values_\d+", sheet.table)
    curves = sorted((float(name[len("intermediate_values_") :]), name) for name in columns)
    steps = [step for step, _ in curves]
    rows = zip(*(sheet.numbers(name) for _, name in curves), strict=True)
    for run, row in zip(runs, rows, strict=False):
        points = zip(steps, row, strict=True)
        run.intermediate_values = tuple(point for point in points if not math.isnan(point[1]))


def _resolve_nested_runs(runs: list[Trial], sheet: Sheet) -> None:
    """In MLflow a parent run sums up a search, or is one trial whose children are its folds."""
    table = sheet.table
    for column in matching(r"(tags\.)?mlflow\.parentrunid|parent_run_id", table)[:1]:
        children = defaultdict(list)
        for run, parent in zip(runs, table.columns[column], strict=True):
            children[str(parent).strip()].append(run)
        children.pop(BLANK, None)
        # Children before their parents, so that folds are settled before the search above them.
        names = (str(name).strip() for name in table.columns[matching("run_id", table)[0]])
        families = [(run, children[name]) for run, name in zip(runs, names, strict=True)]
        parents = {run.id for run, family in families if family}
        families.sort(key=lambda pair: any(child.id in parents for child in pair[1]))
        for run, family in families:
            if family:
                _resolve_family(run, family)


def _resolve_family(parent: Trial, children: list[Trial]) -> None:
    settings = {
        frozenset(entry for entry in child.config.items() if not is_seed(entry[0]))
        for child in children
    }
    is_search = len(settings) > 1 and any(math.isfinite(child.value) for child in children)
    if not is_search and (math.isfinite(parent.value) or all(c.value != c.value for c in children)):
        for child in children:
            child.state, child.config = CHILD, {}
        return
    if not is_search:
        for child in children:
            child.config = parent.config | child.config
    parent.state, parent.config = PARENT, {}
