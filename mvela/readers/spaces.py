"""Search spaces from and to files."""

import json
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.readers.pcs import space_from_pcs
from mvela.readers.serialised import LISTS, SECTIONS, space_from_dict
from mvela.readers.sweeps import space_from_sweep
from mvela.readers.yaml_text import dump_yaml, load_yaml

MAX_BYTES = 5_000_000


def read_space(path: str | PathLike[str]) -> ConfigurationSpace:
    """Read a search space from a file.

    Parameters
    ----------
    path : str or path
        A UTF-8 file of at most 5 MB, whose suffix tells its format. With `.json`, `.yaml` or `.yml`
        it is in one of ConfigSpace's formats, old or new, or is Hydra-style YAML or a W&B sweep.
        With any other suffix it is in either dialect of PCS.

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
                return _space_from_content(json.loads(text, object_pairs_hook=_without_repeats))
            case ".yaml" | ".yml":
                return _space_from_content(load_yaml(text))
            case _:
                return space_from_pcs(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except KeyError as error:
        raise ValueError(f"{path}: {error} is needed but not defined.") from error
    except ValueError as error:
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
    content = {section: serialised[section] for section in SECTIONS if serialised[section]}
    content["hyperparameters"] = {
        entry["name"]: {
            key: list(value) if key in LISTS and value else value
            for key, value in entry.items()
            if key not in skipped and not (key in ("meta", "weights") and value is None)
        }
        for entry in serialised["hyperparameters"]
    }
    Path(path).write_text(dump_yaml(content), encoding="utf-8")


def _space_from_content(content: Any) -> ConfigurationSpace:
    is_sweep = isinstance(content, dict) and isinstance(content.get("parameters"), dict)
    return space_from_sweep(content) if is_sweep else space_from_dict(content)


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """The parser would let a later entry replace an earlier one without a word."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{key!r} is given twice.")
    return dict(pairs)
