"""The entries of a study file, each checked and turned into its record."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from mvela.analysis import Recipe
from mvela.core import checks
from mvela.core.importing import imported_function
from mvela.selection.shipped import shipped_file
from mvela.solvers.teams import team_of
from mvela.study.sources import ProblemSpec
from mvela.study.suites import TomlTable, as_list, expand, settings, suite, taken
from mvela.study.tasks import Budget, Method

MAX_TASKS = 2_000_000
_SOLVER_SETTINGS = "name solver options pruner design portfolio selector code budgets".split()  # noqa: SIM905


def read_problems(content: TomlTable, base: Path) -> dict[ProblemSpec, tuple[int, ...]]:
    usual = _seeds(content.get("seeds", 1))
    found: dict[ProblemSpec, tuple[int, ...]] = {}
    for entry in as_list(content.get("suites", [])):
        entry = entry if isinstance(entry, dict) else {"name": entry}
        entry = settings("a suite", entry, ["name", "scenarios", "take", "seeds", "variant"])
        specs = suite(entry.get("name", ""), base)
        if wanted := as_list(entry.get("scenarios", [])):
            for scenario in wanted:
                checks.one_of("scenario", scenario, dict.fromkeys(s.scenario for s in specs))
            specs = [spec for spec in specs if spec.scenario in wanted]
        seeds = _seeds(entry["seeds"]) if "seeds" in entry else usual
        for spec in taken(specs, entry.get("take")):
            spec = spec.variant(entry["variant"]) if "variant" in entry else spec
            found[spec] = tuple(sorted({*seeds, *found[spec]})) if spec in found else seeds
    for entry in as_list(content.get("problems", [])):
        found |= {spec: usual for spec in expand(entry, base) if spec not in found}
    if not found:
        raise ValueError("The study has no problems; name suites, or add problems.")
    return found


def _seeds(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple | range) and len(value):
        return tuple(sorted({checks.whole_number("A seed", seed, 0, 2**31) for seed in value}))
    return tuple(range(checks.whole_number("seeds", value, 1, MAX_TASKS)))


def read_budgets(value: Any) -> tuple[Budget, ...]:
    return tuple(dict.fromkeys(map(Budget.of, as_list(value))))


def read_solver_name(value: Any) -> Any:
    """A built-in solver's name may be typed in any letter case, and with spaces."""
    if not isinstance(value, str):
        return value
    parts = value.replace(" ", "").split("+")
    return "+".join(part if ":" in part else part.lower() for part in parts)


def read_histories(value: Any, base: Path) -> tuple[str, ...]:
    """A history's solver stays text, since that is part of each task's identity."""
    names = tuple(read_solver_name(str(name)) for name in as_list(value))
    for name in set(names) - {"auto"}:
        team_of(name, folder=str(base))
    return names


def read_solvers(
    entries: list[Any], base: Path
) -> tuple[dict[str, Method], dict[str, tuple[Budget, ...]]]:
    """Return each solver by its name in the study, and the budgets of those that have their own."""
    found: dict[str, Method] = {}
    budgets = {}
    for entry in entries:
        entry = entry if isinstance(entry, dict) else {"solver": entry}
        entry = settings("a solver", entry, _SOLVER_SETTINGS)
        method = _read_method(entry, base)
        name = str(entry.get("name", method.solver))
        if method.design is not None:
            checks.whole_number(f"The design of {name}", method.design, 0)
        if "budgets" in entry:
            budgets[name] = read_budgets(entry["budgets"])
        if found.setdefault(name, method) != method:
            raise ValueError(f"Two different solvers are called {name!r}; give each a name.")
    return found, budgets


def _read_method(entry: TomlTable, base: Path) -> Method:
    solver, options = read_solver_name(entry.get("solver", "")), entry.get("options")
    return Method(
        team=None if solver == "auto" else team_of(solver, options, str(base)),
        design=entry.get("design"),
        pruner=entry.get("pruner"),
        options=options if solver == "auto" else None,
        portfolio=_with_code(entry["portfolio"], base) if "portfolio" in entry else None,
        selector=_read_selector(str(entry["selector"]), base) if "selector" in entry else None,
        code=_with_code(entry.get("code", []), base),
    )


def _read_selector(text: str, base: Path) -> str:
    """A shipped selector stays a name, since a cluster's workers have its file in another place."""
    return text if shipped_file(text) else str(base / text)


def _with_code(entries: Any, base: Path) -> tuple[Any, ...]:
    """A list in which each "module:name" is replaced by that class or function."""
    return tuple(
        imported_function(entry, str(base)) if isinstance(entry, str) and ":" in entry else entry
        for entry in as_list(entries)
    )


def read_recipe(name: str, table: Any, base: Path) -> Recipe:
    given = settings(f"the recipe {name!r}", table, [f.name for f in fields(Recipe)])
    given |= {key: _with_code(given[key], base) for key in ("sets", "checkpoints") if key in given}
    try:
        return Recipe(**given)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"In the recipe {name!r}: {error}") from error
