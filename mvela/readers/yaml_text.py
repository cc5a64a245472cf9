"""YAML 1.2 with tuples: plain data from text, and text from plain data."""

import io
import re
import warnings
from itertools import chain
from typing import Any

import numpy as np
from ruamel.yaml import YAML, MappingNode, SafeConstructor, SafeRepresenter, ScalarNode
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver

from mvela.core.space.typed_numbers import TypedFloat, TypedInt

MAX_VALUES = 5_000_000
_TUPLE = "tag:yaml.org,2002:python/tuple"
# The library also takes dates, 64_32 and 0b11 for more than text, which YAML 1.2 does not.
_BEYOND_THE_STANDARD = re.compile(r"\d{4}-\d\d?-.*|.*_.*|[-+]?0b.*|=", re.DOTALL)
# Text in YAML 1.1, which mvela 0.3 and ConfigSpace write, but a number in YAML 1.2.
_FORMERLY_TEXT = re.compile(r"[-+]?0[0-7]*[89]\d*|[-+]?0o[0-7]+|[-+]\.\d+")


def load_yaml(text: str) -> Any:
    """Read a document. A program of YAML 1.1 that wrote `08` meant text; a person means 8."""
    try:
        content = _load(text, _Resolver)
        if any(map(_FORMERLY_TEXT.fullmatch, re.split(r"[][{},:\s]+", text))):
            as_written = _load(text, _FormerResolver)
            is_configspace = "\npython_module_version:" in text
            if is_configspace or _bare(dump_yaml(as_written, (1, 1))).endswith(_bare(text)):
                return as_written
    except YAMLError as error:
        raise ValueError(str(error).partition("To suppress")[0].strip()) from None
    return content


def dump_yaml(content: Any, version: tuple[int, int] | None = None) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer, yaml.version, yaml.width = _Representer, version, 200
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(content, text)
    return text.getvalue()


def _load(text: str, resolver: type) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver, yaml.Constructor = resolver, _Constructor
    with warnings.catch_warnings(action="ignore"):  # such as about an anchor that is used again
        return yaml.load(text)


def _bare(text: str) -> str:
    return re.sub(r"['\"\s]", "", text)


class _Resolver(VersionedResolver):
    def is_text(self, scalar: str) -> bool:
        return bool(_BEYOND_THE_STANDARD.fullmatch(scalar))

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and self.is_text(value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


class _FormerResolver(_Resolver):
    def is_text(self, scalar: str) -> bool:
        return super().is_text(scalar) or bool(_FORMERLY_TEXT.fullmatch(scalar))


class _Constructor(SafeConstructor):
    def construct_document(self, node: Any) -> Any:
        # Aliases of aliases let a few lines stand for billions of values.
        if _values_in(node, {}) > MAX_VALUES:
            raise ValueError(f"its aliases unfold to more than {MAX_VALUES:,} values.")
        return super().construct_document(node)


def _values_in(node: Any, counted: dict[int, int]) -> int:
    if isinstance(node, ScalarNode):
        return 1
    if id(node) not in counted:
        parts = chain(*node.value) if isinstance(node, MappingNode) else node.value
        counted[id(node)] = 1 + sum(_values_in(part, counted) for part in parts)
    return counted[id(node)]


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Constructor.add_constructor(
    _TUPLE, lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
)
_Representer.add_representer(tuple, lambda dumper, data: dumper.represent_sequence(_TUPLE, data))
_Representer.add_representer(TypedInt, SafeRepresenter.represent_int)
_Representer.add_representer(TypedFloat, SafeRepresenter.represent_float)
_Representer.add_multi_representer(
    np.generic, lambda dumper, data: dumper.represent_data(data.item())
)
