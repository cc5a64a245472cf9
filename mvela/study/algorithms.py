"""Which versions made a result, and whether a solver was the same algorithm then as now."""

import json
import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata

from mvela.solvers.teams import REVISIONS

_LIBRARIES = "mvela numpy scipy scikit-learn numba ConfigSpace smac optuna pymoo".split()  # noqa: SIM905


@cache
def present_versions() -> str:
    found = {name: metadata.version(name) for name in _LIBRARIES}
    revisions = {f"revision of {name}": str(number) for name, number in REVISIONS.items()}
    return json.dumps({"python": platform.python_version(), **found, **revisions})


def changed_solver(solvers: Iterable[str], stored_versions: str) -> str | None:
    """Name a solver whose proposals have changed since results were stored with these versions."""
    then, now = json.loads(stored_versions), json.loads(present_versions())
    names = {part for solver in solvers for part in solver.split("+")}
    for name in REVISIONS if "auto" in names else sorted(names & set(REVISIONS)):
        if _algorithm(name, then) != _algorithm(name, now):
            return name
    return None


def _algorithm(solver: str, versions: dict[str, str]) -> tuple[str, str]:
    """Our revision of it, and its library's major version, with which defaults may change."""
    library = versions.get(solver, "").partition(".")[0]
    return versions.get(f"revision of {solver}", "1"), library
