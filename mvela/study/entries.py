"""The entries of a study file, each checked and turned into its record."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from mvela.analysis import Recipe
from mvela.core import checks
from mvela.solvers.teams import built_in_team
from mvela.study.sources import ProblemSpec
from mvela.study.suites import Table, as_list, expand, settings, suite, taken
from mvela.study.tasks import Budget, Method

MAX_TASKS = 2_000_000


def read_problems(content: Table, base: Path) -> dict[ProblemSpec, tuple[int, ...]]:
    usual = _seeds(content.get("seeds", 1))
    found: dict[ProblemSpec, tuple[int, ...]] = {}
    for entry in as_list(content.get("suites", [])):
        entry = entry if isinstance(entry, dict) else {"name": entry}
        entry = settings("a suite", entry, ["name", "scenarios", "take", "seeds"])
        specs = suite(entry.get("name", ""), base)
        if wanted := as_list(entry.get("scenarios", [])):
            for scenario in wanted:
                checks.one_of("scenario", scenario, dict.fromkeys(s.scenario for s in specs))
            specs = [spec for spec in specs if spec.scenario in wanted]
        seeds = _seeds(entry["seeds"]) if "seeds" in entry else usual
        for spec in taken(specs, entry.get("take")):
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


def read_solver_name(value: Any) -> str:
    name = str(value).replace(" ", "").lower()
    if name != "auto":
        built_in_team(name)
    return name


def read_solvers(
    entries: list[Any], base: Path
) -> tuple[dict[str, Method], dict[str, tuple[Budget, ...]]]:
    found: dict[str, Method] = {}
    budgets = {}
    for entry in entries:
        entry = entry if isinstance(entry, dict) else {"solver": entry}
        entry = settings("a solver", entry, ["name", "budgets", *(f.name for f in fields(Method))])
        entry["solver"] = read_solver_name(entry.get("solver", ""))
        name = str(entry.pop("name", entry["solver"]))
        if "budgets" in entry:
            budgets[name] = read_budgets(entry.pop("budgets"))
        if "portfolio" in entry:
            names = map(str, as_list(entry["portfolio"]))
            entry["portfolio"] = tuple(checks.names("portfolio", names))
        if entry.get("design") is not None:
            checks.whole_number(f"The design of {name}", entry["design"], 0)
        if "selector" in entry:
            entry["selector"] = str(base / str(entry["selector"]))
        if found.setdefault(name, Method(**entry)) != Method(**entry):
            raise ValueError(f"Two different solvers are called {name!r}; give each a name.")
    return found, budgets


def read_recipe(name: str, table: Any) -> Recipe:
    given = settings(f"the recipe {name!r}", table, [f.name for f in fields(Recipe)])
    given |= {key: as_list(given[key]) for key in ("sets", "checkpoints") if key in given}
    try:
        return Recipe(**given)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"In the recipe {name!r}: {error}") from error
