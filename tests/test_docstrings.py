"""Each public call has a docstring that stands alone.

The public names are those in `__all__` of each package on the API page, with the methods of those
classes. pytest runs the examples as doctests, each in a temporary folder (see /conftest.py).
"""

import ast
import builtins
import dataclasses
import doctest
import inspect
import re
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import pytest

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
# Only these may skip a line of their example, because it needs outside data or a download.
NEED_OUTSIDE_DATA = {"fetch_yahpo", "yahpo", "yahpo_instances", "yahpo_variant"}


def public_objects():
    """Map a dotted name to each public function and class, once."""
    names = {}
    for entry in re.findall(r"^::: (\S+)", API_PAGE.read_text("utf-8"), re.MULTILINE):
        package = resolve_name(entry)
        for name in getattr(package, "__all__", []):
            if callable(found := getattr(package, name)):
                names.setdefault(found, f"{entry}.{name}")
    return {name: found for found, name in names.items()}


def section(docstring, *titles):
    """The text under these headings of a NumPy-style docstring."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return "".join(text for title, text in pairs if title in titles)


def names_under(docstring, *titles):
    """The names that begin the entries of these sections, as in "X, y : array"."""
    heads = re.findall(r"^[\w*][\w*, ]*", section(docstring, *titles), re.MULTILINE)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def parameters_of(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def entry_faults(docstring, names, *titles):
    documented = names_under(docstring, *titles)
    if missing := [name for name in names if name not in documented and name[0] != "_"]:
        yield f"does not list {', '.join(missing)} under {' or '.join(titles)}"
    if pointer := re.search(r"\b[Aa]s for `[\w.]+`", docstring):
        yield f'says "{pointer[0]}" instead of standing alone'


def call_faults(function):
    docstring = inspect.getdoc(function) or ""
    if not docstring:
        yield "has no docstring"
    yield from entry_faults(docstring, parameters_of(function), "Parameters")
    returns_something = inspect.signature(function).return_annotation not in (None, "None")
    if returns_something and not section(docstring, "Returns", "Yields"):
        yield "has no Returns section"


def undefined_names(code):
    """The names that the code reads, but neither imports nor assigns."""
    read, defined = set(), set(dir(builtins))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.alias):
            defined.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            defined.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
            defined.add(node.name)
    return read - defined


def example_faults(public):
    examples = doctest.DocTestParser().get_examples(inspect.cleandoc(public.__doc__ or ""))
    if not examples:
        yield "has no example"
    is_skipped = any(example.options.get(doctest.SKIP) for example in examples)
    if is_skipped and public.__name__ not in NEED_OUTSIDE_DATA:
        yield "skips a line of its example"
    # A doctest sees its module's names, but a reader who copies the example does not.
    code = "".join(example.source for example in examples)
    if undefined := undefined_names(code) - {public.__name__}:
        yield f"does not import {', '.join(sorted(undefined))} in its example"


def own_members(cls):
    """The public methods and properties, without the hooks that another library defines."""
    package = cls.__module__.partition(".")[0]
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == package]
    hooks = {name for base in cls.__mro__ if base not in ours for name in vars(base)}
    members = {name: member for base in reversed(ours) for name, member in vars(base).items()}
    return {name: members[name] for name in members if name not in hooks and name[0] != "_"}


def class_faults(cls):
    """A record lists its fields, and any other class its parameters."""
    docstring = inspect.cleandoc(cls.__doc__ or "")
    if dataclasses.is_dataclass(cls):
        fields = [field.name for field in dataclasses.fields(cls)]
        yield from entry_faults(docstring, fields, "Attributes", "Parameters")
    elif issubclass(cls, tuple):
        yield from entry_faults(docstring, cls._fields, "Attributes", "Parameters")
    elif inspect.isfunction(cls.__init__) and Protocol not in cls.__bases__:
        yield from entry_faults(docstring, parameters_of(cls.__init__), "Parameters")
    for name, member in own_members(cls).items():
        if isinstance(member, property | cached_property):
            if not member.__doc__ and name not in names_under(docstring, "Attributes"):
                yield f".{name} has no docstring, and is not under Attributes"
        elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield from (f".{name} {fault}" for fault in call_faults(getattr(cls, name)))


def faults(public):
    """What the docstring lacks. The example of a class also serves for its methods."""
    check = class_faults if inspect.isclass(public) else call_faults
    return [*check(public), *example_faults(public)]


PUBLIC = public_objects()


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_stands_alone(name):
    found = faults(PUBLIC[name])
    assert not found, "\n".join(f"{name} {fault}" for fault in found)


COMPLETE = """Scale values.

Parameters
----------
values, factor : float
    What to multiply.

Returns
-------
float

Examples
--------
>>> import math
>>> scale(math.pi, 0)
0.0
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("values, factor", "values", ["does not list factor under Parameters"]),
        ("What to multiply", "As for `other`", ['says "As for `other`" instead of standing alone']),
        ("Returns", "Notes", ["has no Returns section"]),
        (">>> ", "", ["has no example"]),
        (", 0)", ", 0)  # doctest: +SKIP", ["skips a line of its example"]),
        (">>> import math\n", "", ["does not import math in its example"]),
    ],
)
def test_the_check_finds_each_kind_of_gap(old, new, expected):
    def scale(values, factor) -> float: ...

    scale.__doc__ = COMPLETE.replace(old, new)
    assert faults(scale) == expected


def test_the_check_reaches_the_fields_and_methods_of_a_class():
    @dataclasses.dataclass
    class Record:
        """A record."""

        size: int

        def grow(self) -> None: ...

    assert faults(Record) == [
        "does not list size under Attributes or Parameters",
        ".grow has no docstring",
        "has no example",
    ]
    assert {"mvela.optimize", "mvela.Sample", "mvela.nn.NeuralSelector"} < set(PUBLIC)
