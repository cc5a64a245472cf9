"""A table's parameters: as the user names them, else as a tool marks them, else by content."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from mvela.core.space import Choice, Layout
from mvela.readers import conventions
from mvela.readers.cells import BLANK, check_numbers
from mvela.readers.columns import roles
from mvela.readers.columns.clues import BOOKKEEPING, OUTCOME, SETTING
from mvela.readers.columns.values import is_identifier
from mvela.readers.columns.verdict import Verdict
from mvela.readers.conventions import Convention, matching
from mvela.readers.runs import Request, choose, find, is_seed, key, quoted
from mvela.readers.sheet import Sheet
from mvela.readers.tables import UNNAMED

NOT_ASKED_FOR = "not asked for"


@dataclass
class ColumnChoice:
    """The parameters' columns and values by name, and why the other columns are none."""

    columns: dict[str, str] = field(default_factory=dict)
    values: dict[str, list[Any]] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def named_parameters(
    sheet: Sheet, marked: dict[str, str], free: list[str], request: Request, searched: bool
) -> ColumnChoice:
    """Take the parameters of the request or its space from the `free` columns."""
    space, asked, choice = request.space, request.parameters, ColumnChoice()
    # Columns beyond the marked ones can be named too, with or without their prefix.
    known = {name: name for name in free} | marked
    for name in asked or space or ():
        if found := choose("column", "parameters", name, known) if asked else find(name, known):
            choice.columns[found] = known[found]
    for name, column in (marked or known).items():
        if column in choice.columns.values():
            continue
        if searched and not asked:
            choice.columns[name] = column  # to be refused if it varies
        else:
            choice.ignored[name] = NOT_ASKED_FOR
    texts = {
        key(parameter.name): tuple(c for c in parameter.choices if isinstance(c, str))
        for parameter in (Layout(space).parameters if space else ())
        if isinstance(parameter, Choice)
    }
    for name, column in choice.columns.items():
        choice.values[name] = sheet.values(column, texts.get(key(name), ()))
        if space is None:
            check_numbers(name, choice.values[name], sheet.table.labels)
            if not marked:
                _unify_case(choice, name)
    return choice


def marked_parameters(sheet: Sheet, marked: dict[str, str], searched: bool) -> ColumnChoice:
    """A tracker also marks what nobody searched, such as the folder that each run wrote to."""
    choice = ColumnChoice()
    for name, column in marked.items():
        values = sheet.values(column)
        levels = [] if searched else list(set(values) - {BLANK})
        if levels and is_identifier(levels, len(values) - values.count(BLANK)):
            choice.ignored[name] = BOOKKEEPING
        else:
            check_numbers(name, values, sheet.table.labels)
            choice.columns[name], choice.values[name] = column, values
    return choice


def weighed_parameters(
    sheet: Sheet,
    convention: Convention,
    free: list[str],
    objective: tuple[str, list[float]],
    in_dicts: list[str],
) -> ColumnChoice:
    """Tell the parameters by their content. `objective` is a name and the finished runs' values."""
    table, choice = sheet.table, ColumnChoice()
    known = dict.fromkeys(matching(convention.metrics, table), OUTCOME)
    known |= dict.fromkeys(matching(convention.bookkeeping, table), BOOKKEEPING)
    tags = matching(r"mlflow\..+", table) if convention is conventions.MLFLOW else []
    if tags and free.index(tags[0]) > len(known):  # MLflow puts its tags last
        known |= dict.fromkeys(free[free.index(tags[0]) :], BOOKKEEPING)
    rows = roles.rows_to_weigh([table.columns[name] for name in free], len(table.labels))
    values = [objective[1][row] for row in rows]
    finished = [place for place, value in enumerate(values) if math.isfinite(value)]
    candidates = {}
    for name in free:
        if name in known or is_seed(name):
            continue
        cells = sheet.glance(name, rows)
        entries = {
            cell
            for cell, value in zip(cells, values, strict=True)
            if cell != BLANK or value == value
        }
        if len(entries) <= 1 or not finished:
            continue  # whether it is constant throughout is checked for every source alike
        if all(cells[place] == BLANK for place in finished):
            known[name] = BOOKKEEPING  # such as the message of an error
        else:
            candidates[name] = cells
    choice.verdicts = roles.weigh_columns(
        candidates, objective[0], values, len(table.labels), in_dicts
    )
    known |= {name: verdict.role for name, verdict in choice.verdicts.items()}
    for name in free:
        if known.get(name, SETTING) == SETTING:
            choice.columns[name], choice.values[name] = name, sheet.values(name)
            check_numbers(name, choice.values[name], table.labels)
            _unify_case(choice, name)
        elif not name.startswith(UNNAMED) or any(table.columns[name]):
            choice.ignored[name] = known[name]
    return choice


def _unify_case(choice: ColumnChoice, name: str) -> None:
    """In a typed table, Adam and adam are one choice. Single letters may differ by case."""
    values = choice.values[name]
    words = [word for word in set(values) if isinstance(word, str)]
    if len(set(map(key, words))) == len(words):
        return
    spellings: dict[str, str] = {}
    usual = {
        word: spellings.setdefault(key(word), word)
        for word, _ in Counter(values).most_common()
        if isinstance(word, str) and len(word) > 1
    }
    if merged := [word for word in usual if usual[word] != word]:
        choice.notes.append(f"In {name!r}, {quoted(merged)} count as the commoner spelling.")
        choice.values[name] = [usual.get(value, value) for value in values]
