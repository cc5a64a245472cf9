"""The feature sets, and the choice of features and options by name."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from mvela.core import checks
from mvela.core.importing import code_by_name
from mvela.features.own_sets import UNKNOWN_KEYS, SetFunction, placeholder_for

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

Selection = str | SetFunction | Iterable[str | SetFunction] | None
Options = Mapping[str, Mapping[str, Any]] | None


class SetRequest(NamedTuple):
    """What is asked of one set."""

    wanted: tuple[str, ...]  # the features' names, without the set's prefix
    options: dict[str, Any]
    function: SetFunction | None = None  # only for a user's own set


Requests = dict[str, SetRequest]  # by the set's name, which is the prefix of its features' names


@cache
def module_of(prefix: str) -> ModuleType:
    """Import a set: a module with `COST`, `FEATURES`, `OPTIONS` and `compute`."""
    folder = "cells." if prefix in _CELL_SETS else "probing." if prefix in OBJECTIVE_SETS else ""
    return import_module(f"mvela.features.{folder}{prefix}")


def names(sets: Selection = None, *, options: Options = None) -> list[str]:
    """List the features that a choice of sets gives, in the order in which they are computed.

    Parameters
    ----------
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.

    Returns
    -------
    list of str
        A set of your own appears as "my_set.*", since its keys are known only after a call.

    Examples
    --------
    >>> names(["ela_distr.skewness", "disp.ratio_mean_*"], options={"disp": {"percents": 5}})
    ['ela_distr.skewness', 'disp.ratio_mean_05']
    """
    requests = resolve_sets(sets, options)
    return [f"{prefix}.{key}" for prefix, request in requests.items() for key in request.wanted]


def describe(sets: Selection = SETS, *, options: Options = None) -> "pd.DataFrame":
    """Tabulate what features mean, what they cost, and which changes of the data they ignore.

    Parameters
    ----------
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default all built-in sets.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.

    Returns
    -------
    DataFrame
        A row for each feature, with the columns `set`, `meaning`, `cost`, `calls_objective`,
        `y_invariance` and `x_invariance`. The last two name the widest change that leaves the
        value as it is: "monotone" (any increasing function), "affine" (a shift and a positive
        factor, for X one of each a column), "uniform" (a shift, and one factor for all columns),
        "shift", "scale" or "none". A set of your own has the one row "my_set.*", whose meaning is
        the first line of its docstring.

    Examples
    --------
    >>> describe("ela_distr").loc["ela_distr.skewness", "y_invariance"]
    'affine'
    """
    import pandas as pd

    rows = {}
    for prefix, request in resolve_sets(sets, options).items():
        if request.function:
            meaning = (request.function.__doc__ or "").strip().partition("\n")[0]
            rows[placeholder_for(prefix)] = prefix, meaning, "unknown", False, *["unknown"] * 2
            continue
        module = module_of(prefix)
        for family in module.FEATURES:
            for name, meaning in family.members(request.options):
                about = meaning, module.COST, prefix in OBJECTIVE_SETS, family.y, family.X
                rows[f"{prefix}.{name}"] = prefix, *about
    columns = ["set", "meaning", "cost", "calls_objective", "y_invariance", "x_invariance"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.loc[names(sets, options=options)].rename_axis("feature")


def listed_sets(sets: Selection) -> tuple[str | SetFunction, ...]:
    """Return a selection as a tuple, with each "module:function" replaced by that function."""
    if sets is None:
        return DEFAULT_SETS
    listed: list[str | SetFunction] = []
    for entry in [sets] if isinstance(sets, str) or callable(sets) else sets:
        is_own = callable(entry) or ":" in str(entry)
        listed += code_by_name(entry).values() if is_own else [str(entry)]
    return tuple(listed)


def own_sets(sets: Selection) -> dict[str, SetFunction]:
    """The user's own sets in a selection, by their names."""
    return code_by_name(filter(callable, listed_sets(sets)))


def resolve_sets(sets: Selection, options: Options) -> Requests:
    """Check a selection and its options, and return what is asked of each set that it touches."""
    listed = listed_sets(sets)
    # The cache would keep a user's function alive, with all that it refers to.
    resolve = _resolve.__wrapped__ if any(map(callable, listed)) else _resolve
    return resolve(listed, () if options is None else _checked_options(options))


@lru_cache(maxsize=128)
def _resolve(sets: tuple[Any, ...], options: tuple[tuple[str, str, Any], ...]) -> Requests:
    if taken := own_sets(sets).keys() & SETS:
        raise ValueError(f"Your feature set {min(taken)} has a built-in set's name; rename it.")
    requests: Requests = {}
    for pattern in sets:
        if callable(pattern):
            requests[pattern.__name__] = SetRequest((UNKNOWN_KEYS,), {}, pattern)
            continue
        glob = f"{pattern}.*" if pattern in SETS else pattern
        head = glob.partition(".")[0]
        matched = False
        # A wildcard in the set's name never reaches a set that spends evaluations or fits models.
        for prefix in (head,) if head in SETS else SAMPLE_SETS:
            module = module_of(prefix)
            settings = {name: option.default for name, option in module.OPTIONS.items()}
            settings.update({name: value for owner, name, value in options if owner == prefix})
            known = (name for family in module.FEATURES for name, _ in family.members(settings))
            if matches := [name for name in known if fnmatchcase(f"{prefix}.{name}", glob)]:
                earlier = requests[prefix].wanted if prefix in requests else ()
                wanted = tuple(dict.fromkeys((*earlier, *matches)))
                requests[prefix] = SetRequest(wanted, settings)
                matched = True
        if not matched:
            raise ValueError(
                f"Unknown feature or set {pattern!r}. The sets are {', '.join(SETS)}; "
                "mvela.features.describe() lists their features. A wildcard reaches only "
                "SAMPLE_SETS; any other set must be named in full. Give a set of your own as a "
                'function or as "module:function".'
            )
    return requests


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
