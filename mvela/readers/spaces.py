"""Search spaces from and to files."""

import json
import re
import reprlib
import warnings
from collections import Counter
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from ConfigSpace import ConfigurationSpace
from ConfigSpace.read_and_write.dictionary import HYPERPARAMETER_DECODERS

from mvela.core import checks
from mvela.readers.pcs import space_from_pcs
from mvela.readers.runs import MAX_BOUND

MAX_BYTES = 5_000_000
_RENAMED = {"default": "default_value", "probabilities": "weights"}
_SECTIONS = ("hyperparameters", "conditions", "forbiddens")
_LISTS = ("choices", "sequence", "weights")
_DESCRIPTIVE = ("name", "python_module_version", "format_version", "json_format_version", "seed")


def read_space(path: str | PathLike[str]) -> ConfigurationSpace:
    """Read a search space from a file.

    Parameters
    ----------
    path : str or path
        A UTF-8 file of at most 5 MB, whose suffix tells its format. With `.json`, `.yaml` or `.yml`
        it is in one of ConfigSpace's formats, old or new, or is Hydra-style YAML. With any other
        suffix it is in either dialect of PCS.

    Returns
    -------
    ConfigurationSpace
        The parameters, with their conditions and forbidden clauses.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("space.pcs").write_text("depth integer [1, 12] [6]")
    >>> depth = read_space("space.pcs")["depth"]
    >>> depth.lower, depth.upper
    (1, 12)
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES:,} bytes allowed for a space.")
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
        match path.suffix.lower():
            case ".json":
                return space_from_dict(json.loads(text, object_pairs_hook=_without_repeats))
            case ".yaml" | ".yml":
                return space_from_dict(yaml.load(text, _YamlLoader))
            case _:
                return space_from_pcs(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except KeyError as error:
        raise ValueError(f"{path}: {error} is needed but not defined.") from error
    except (ValueError, yaml.YAMLError) as error:
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise ValueError(f"{path}: {error}{cause}") from error
    except Exception as error:  # ConfigSpace raises all kinds for a value of the wrong type
        raise ValueError(f"{path}: an entry has a wrong name, type or size: {error}") from error


def write_space(space: ConfigurationSpace, path: str | PathLike[str]) -> None:
    """Write a search space as YAML that is easy to edit, and that `read_space` reads.

    Parameters
    ----------
    space : ConfigurationSpace
        The space to write. Its default values are left out unless it has forbidden clauses.
    path : str or path
        The file, which must end in `.yaml` or `.yml`. An existing file is replaced.

    Examples
    --------
    >>> from ConfigSpace import ConfigurationSpace
    >>> from pathlib import Path
    >>> write_space(ConfigurationSpace({"depth": (1, 12)}), "space.yaml")
    >>> print(Path("space.yaml").read_text(), end="")
    hyperparameters:
      depth: {type: uniform_int, lower: 1, upper: 12, log: false}
    """
    checks.instance_of("space", space, ConfigurationSpace)
    checks.one_of("suffix for a space,", Path(path).suffix.lower(), (".yaml", ".yml"))
    serialised = space.to_serialized_dict()
    # A default would only stand in the way of narrowing a range, unless it has to avoid a clause.
    skipped = ("name",) if space.forbidden_clauses else ("name", "default_value")
    content = {section: serialised[section] for section in _SECTIONS if serialised[section]}
    content["hyperparameters"] = {
        entry["name"]: {
            key: list(value) if key in _LISTS and value else value
            for key, value in entry.items()
            if key not in skipped and not (key in ("meta", "weights") and value is None)
        }
        for entry in serialised["hyperparameters"]
    }
    style: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "width": 200}
    text = yaml.dump(content, Dumper=_YamlDumper, allow_unicode=True, **style)
    Path(path).write_text(text, encoding="utf-8")


def space_from_dict(content: Any) -> ConfigurationSpace:
    """Build a space from any generation of ConfigSpace's serialised form."""
    if not isinstance(content, dict) or not content.get("hyperparameters"):
        raise ValueError("there is no top-level entry 'hyperparameters' that lists parameters.")
    # A misspelt section would otherwise drop its rules without a word.
    if unknown := [key for key in content if key not in _SECTIONS + _DESCRIPTIVE]:
        raise ValueError(f"unknown entry {unknown[0]!r}; expected {', '.join(_SECTIONS)}.")
    entries = content["hyperparameters"]
    if isinstance(entries, dict):  # Hydra style
        entries = [{"name": name, **entry} for name, entry in entries.items()]
    sections = {section: content.get(section) or [] for section in _SECTIONS}
    sections["hyperparameters"] = [_modernised(entry) for entry in entries]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ConfigurationSpace.from_serialized_dict({"name": content.get("name"), **sections})


def _modernised(entry: Any) -> dict[str, Any]:
    """Return a parameter's entry in today's form, or name what is wrong with it."""
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise ValueError(f"each parameter needs a name as text, but one is {reprlib.repr(entry)}.")
    entry = {_RENAMED.get(key, key): value for key, value in entry.items()}
    subject = f"parameter {entry['name']!r}"
    entry["type"] = str(entry.get("type")).strip().lower()
    checks.one_of(f"type of {subject},", entry["type"], HYPERPARAMETER_DECODERS)
    for key in ("lower", "upper"):
        bound = entry.get(key, 0)
        if not (isinstance(bound, int | float) and abs(bound) <= MAX_BOUND):
            raise ValueError(
                f"{subject} has {key}={reprlib.repr(bound)}, not a number within ±{MAX_BOUND:g}."
            )
    for key in _LISTS:
        if isinstance(entry.get(key), str):  # each letter would count as a choice
            raise ValueError(f"{subject} has {key}={entry[key]!r}; write a list, in brackets.")
    if entry.get("log") not in (None, True, False):  # the text "false" would count as true
        raise ValueError(f"{subject} has log={entry['log']!r}, not true or false.")
    if (step := entry.pop("q", None)) is not None:
        raise ValueError(
            f"{subject} has the step q={step}, which ConfigSpace no longer supports; list its "
            "values as an ordinal, or remove q."
        )
    default = entry.get("default_value")
    if isinstance(default, str) and default.startswith("${"):  # left for Hydra to fill in
        del entry["default_value"]
    return entry


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """The parsers would let a later entry replace an earlier one without a word."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{key!r} is given twice.")
    return dict(pairs)


def _values_in(node: yaml.Node, counted: dict[yaml.Node, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1
    if node not in counted:
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        counted[node] = 1 + sum(_values_in(part, counted) for part in parts)
    return counted[node]


class _YamlLoader(yaml.SafeLoader):
    """Also reads 1e-5 as a number, and the tuples that ConfigSpace writes."""

    def construct_document(self, node: Any) -> Any:
        # Aliases of aliases let a few lines stand for billions of values.
        if _values_in(node, {}) > MAX_BYTES:
            raise ValueError(f"its aliases unfold to more than {MAX_BYTES:,} values.")
        return super().construct_document(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        _without_repeats([(key.value, value) for key, value in node.value])
        return super().construct_mapping(node, deep)


class _YamlDumper(yaml.SafeDumper):
    """Writes what `_YamlLoader` reads, without anchors."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_TUPLE = "tag:yaml.org,2002:python/tuple"
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
yaml.add_implicit_resolver(
    "tag:yaml.org,2002:float", _EXPONENT, "-+.0123456789", _YamlLoader, _YamlDumper
)
_YamlLoader.add_constructor(
    _TUPLE, lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
)
_YamlDumper.add_representer(tuple, lambda dumper, data: dumper.represent_sequence(_TUPLE, data))
_YamlDumper.add_multi_representer(
    np.generic, lambda dumper, data: dumper.represent_data(data.item())
)
