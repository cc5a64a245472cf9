"""The feature sets, and the choice of features and options by name."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from mvela.core import checks

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SETS = ("ela_meta", "ela_distr", "nbc", "disp", "ic")
_CELL_SETS = ("basic", "limo", "cm_angle", "cm_grad", "cm_conv", "gcm", "bt")
SAMPLE_SETS = (*DEFAULT_SETS, "ela_level", "fitness_distance", "pca", *_CELL_SETS)
# Cheapest first. They run in this order, so that each passes on what it leaves of a cap.
OBJECTIVE_SETS = (
    *("gradient", "length_scale", "ela_conv", "ela_curv"),
    *("hill_valley", "hill_climbing", "ela_local", "fla_metrics", "lon"),
)
# These use the space's conditions and categories, which `analyze` passes on.
SPACE_SETS = ("mixed", "model_probe")
SETS = (*SAMPLE_SETS, "trend", *SPACE_SETS, *OBJECTIVE_SETS)

MAX_ROWS = 100_000
MAX_COLUMNS = 2_000

Selection = str | Iterable[str] | None
Options = Mapping[str, Mapping[str, Any]] | None


class Task(NamedTuple):
    """What is asked of one set."""

    names: tuple[str, ...]
    wanted: tuple[str, ...]  # the same without the set's prefix
    options: dict[str, Any]


Plan = dict[str, Task]


@cache
def module_of(prefix: str) -> ModuleType:
    """Import a set: a module with `COST`, `FEATURES`, `OPTIONS` and `compute`."""
    folder = "cells." if prefix in _CELL_SETS else "probing." if prefix in OBJECTIVE_SETS else ""
    return import_module(f"mvela.features.{folder}{prefix}")


def names(sets: Selection = None, *, options: Options = None) -> list[str]:
    """Return the names that `compute` gives for `sets`, in its order."""
    return [name for task in make_plan(sets, options).values() for name in task.names]


def describe(sets: Selection = SETS, *, options: Options = None) -> "pd.DataFrame":
    """List features, by default all, with one row each.

    The columns are `set`, `meaning`, `cost`, `calls_objective`, `y_invariance` and `x_invariance`.
    The last two name the widest change that leaves the value as it is: "monotone" (any increasing
    function), "affine" (a shift and a positive factor, for X one of each a column), "uniform" (a
    shift, and one factor for all columns), "shift", "scale" or "none".

    >>> describe("ela_distr").loc["ela_distr.skewness", "y_invariance"]
    'affine'
    """
    import pandas as pd

    rows = {}
    for prefix, task in make_plan(sets, options).items():
        module = module_of(prefix)
        for family in module.FEATURES:
            for name, meaning in family.members(task.options):
                about = meaning, module.COST, prefix in OBJECTIVE_SETS, family.y, family.X
                rows[f"{prefix}.{name}"] = prefix, *about
    columns = ["set", "meaning", "cost", "calls_objective", "y_invariance", "x_invariance"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.loc[names(sets, options=options)].rename_axis("feature")


def make_plan(sets: Selection, options: Options) -> Plan:
    """Check a selection and its options, and return the task of each set that it touches."""
    if sets is None:
        sets = DEFAULT_SETS
    patterns = (sets,) if isinstance(sets, str) else tuple(sets)
    return _resolve(patterns, () if options is None else _checked_options(options))


@lru_cache(maxsize=128)
def _resolve(patterns: tuple[str, ...], options: tuple[tuple[str, str, Any], ...]) -> Plan:
    plan: Plan = {}
    for pattern in patterns:
        glob = f"{pattern}.*" if pattern in SETS else str(pattern)
        head = glob.partition(".")[0]
        matched = False
        # A wildcard in the set's name never reaches a set that spends evaluations or fits models.
        for prefix in (head,) if head in SETS else SAMPLE_SETS:
            module = module_of(prefix)
            settings = {name: option.default for name, option in module.OPTIONS.items()}
            settings.update({name: value for owner, name, value in options if owner == prefix})
            known = (name for family in module.FEATURES for name, _ in family.members(settings))
            if matches := [name for name in known if fnmatchcase(f"{prefix}.{name}", glob)]:
                earlier = plan[prefix].wanted if prefix in plan else ()
                wanted = tuple(dict.fromkeys((*earlier, *matches)))
                plan[prefix] = Task(tuple(f"{prefix}.{name}" for name in wanted), wanted, settings)
                matched = True
        if not matched:
            raise ValueError(
                f"Unknown feature or set {pattern!r}. The sets are {', '.join(SETS)}; "
                "mvela.features.describe() lists their features. A wildcard reaches only "
                "SAMPLE_SETS; any other set must be named in full."
            )
    return plan


def _checked_options(options: Any) -> tuple[tuple[str, str, Any], ...]:
    """Return each option as its set, its name and its checked value."""
    if not isinstance(options, Mapping) or not all(
        isinstance(settings, Mapping) for settings in options.values()
    ):
        raise TypeError(
            "options must map sets to their settings, such as {'cm_angle': {'blocks': 4}}, "
            f"got {options!r}."
        )
    checked = []
    for pattern, settings in options.items():
        prefixes = [prefix for prefix in SETS if fnmatchcase(prefix, str(pattern))]
        if not prefixes:
            checks.one_of("set in options", pattern, SETS)
        offered = {prefix: module_of(prefix).OPTIONS for prefix in prefixes}
        for name, value in settings.items():
            owners = [prefix for prefix in prefixes if name in offered[prefix]]
            if not owners:
                known = dict.fromkeys(key for table in offered.values() for key in table)
                raise ValueError(
                    f"{pattern} has no option {name!r}; it has {', '.join(known) or 'none'}."
                )
            for prefix in owners:
                option = offered[prefix][name]
                used = (
                    value if value is option.default else option.check(f"{prefix}'s {name}", value)
                )
                checked.append((prefix, name, used))
    return tuple(checked)
