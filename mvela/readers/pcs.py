"""The two dialects of PCS, the parameter format of SMAC 2 and ParamILS."""

import re
import warnings
from importlib import import_module
from types import ModuleType

from ConfigSpace import ConfigurationSpace

_HEADING = re.compile(r"\w+:")
_IRACE = re.compile(r'^\S+\s+".*"\s+[cior](,log)?\s+\(', re.MULTILINE)
_GRAMMARS = ("pp_cont_param", "pp_cat_param", "pp_ord_param", "pp_condition", "pp_forbidden_clause")


def space_from_pcs(text: str) -> ConfigurationSpace:
    if _IRACE.search(text):
        raise ValueError("this is irace syntax, which is not supported; write it as PCS or YAML.")
    lines = {
        number: content
        for number, line in enumerate(text.splitlines(), start=1)
        if (content := " ".join(re.sub("[\"']|#.*", "", line).split()))
        and not _HEADING.fullmatch(content)
    }
    if not lines:
        raise ValueError("there are no parameters in it.")
    faults = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ConfigSpace has deprecated both readers
        for name in ("pcs_new", "pcs"):
            dialect = import_module(f"ConfigSpace.read_and_write.{name}")
            # The readers skip lines and line ends that they do not understand, so check first.
            fault = next((n for n, line in lines.items() if not _parses(dialect, line)), None)
            if fault is None:
                return dialect.read(list(lines.values()))
            faults.append(fault)
    raise ValueError(
        f"line {max(faults)} is not PCS: {lines[max(faults)][:80]!r}. "
        "A JSON or YAML space needs the suffix .json or .yaml."
    )


def _parses(dialect: ModuleType, line: str) -> bool:
    return any(getattr(dialect, g).matches(line) for g in _GRAMMARS if hasattr(dialect, g))
