"""Lists of problems: the suites that ship with mvela, and the same entries in a user's file."""

import itertools
import math
import tomllib
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mvela.core import checks
from mvela.study.sources import ProblemSpec, find_source

MAX_PROBLEMS = 100_000
_PACKAGE = Path(__file__).parents[1]
# A wheel has the suites inside the package, and a checkout beside it.
_SUITES = next(f for f in (_PACKAGE / "scenarios", _PACKAGE.parent / "scenarios") if f.is_dir())

TomlTable = dict[str, Any]


def suite_names() -> list[str]:
    """List the suites of problems that ship with mvela.

    Returns
    -------
    list of str
        The names that a study's `suites` takes.

    Examples
    --------
    >>> "bbob" in suite_names()
    True
    """
    return sorted(path.stem for path in _SUITES.glob("*.toml"))


def read_toml(path: Path) -> TomlTable:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}.") from None


def settings(what: str, table: Any, known: Collection[str]) -> TomlTable:
    """Return a table with its keys in lower case, refusing any but the known ones."""
    if not isinstance(table, dict):
        raise ValueError(f"{what} must be a table of settings, got {table!r}.")
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError(f"{what} has a setting twice, in different letter case: {list(table)}.")
    for key in lowered:
        checks.one_of(f"setting in {what},", key, known)
    return lowered


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def suite(name: str, folder: Path) -> list[ProblemSpec]:
    """Return the problems of a shipped suite, or of a suite file given from `folder`."""
    checks.instance_of("A suite's name", name, str)
    if name.lower().endswith(".toml"):
        path = folder / name
    else:
        checks.one_of("suite", name.lower(), [*suite_names(), "the path of a .toml file"])
        path = _SUITES / f"{name.lower()}.toml"
    entries = settings(str(path), read_toml(path), ["problems"]).get("problems", [])
    return [spec for entry in as_list(entries) for spec in expand(entry, path.parent)]


def expand(entry: TomlTable, folder: Path) -> list[ProblemSpec]:
    """Return a problem for each combination of the values in an entry's lists."""
    if not isinstance(entry, dict) or "source" not in entry:
        raise ValueError(f"Each entry of problems must be a table with a source, got {entry!r}.")
    given = dict(entry)
    name, most = given.pop("source"), given.pop("take", None)
    labels = settings("labels", given.pop("labels", {}), ["scenario", "dataset"])
    source, specs = find_source(name, str(folder)), []
    for arguments in _combinations(given):
        swept = {}
        if source.sweep is not None and source.sweep not in arguments:
            swept = {source.sweep: source.all_values(arguments)}
        specs += [
            ProblemSpec.of(name, arguments | one, str(folder)) for one in _combinations(swept)
        ]
        checks.whole_number("The number of problems", len(specs), 0, MAX_PROBLEMS)
    texts: dict[str, Any] = {key: str(label) for key, label in labels.items()}
    return taken([replace(spec, **texts) for spec in specs], most)


def taken(specs: list[ProblemSpec], most: int | None) -> list[ProblemSpec]:
    """Keep an arbitrary but fixed choice of problems, which a larger `most` only adds to."""
    if most is None:
        return specs
    shuffled = sorted(specs, key=lambda spec: zlib.crc32(spec.name.encode()))
    kept = set(shuffled[: checks.whole_number("take", most, 1)])
    return [spec for spec in specs if spec in kept]


def _combinations(given: TomlTable) -> Iterator[TomlTable]:
    lists = [as_list(value) for value in given.values()]
    checks.whole_number("The number of problems", math.prod(map(len, lists)), 1, MAX_PROBLEMS)
    for values in itertools.product(*lists):
        yield dict(zip(given, values, strict=True))
