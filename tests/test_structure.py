"""The package has no import circle, and defines no type name twice."""

import ast
import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mvela"
TYPE_NAME = re.compile(r"_*[A-Z]\w*[a-z]\w*")  # CamelCase, and so not a CONSTANT


def parsed_modules(package):
    """Yield each module's dotted name, the package that it is in or is, and its syntax tree."""
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.pyi")]):
        folder = ".".join(path.parent.relative_to(package.parent).parts)
        name = folder if path.stem == "__init__" else f"{folder}.{path.stem}"
        yield name, folder, ast.parse(path.read_bytes())


def import_graph(package):
    """Map each module to those that it imports anywhere: also in functions, and for typing."""
    modules = list(parsed_modules(package))
    graph = {name: set() for name, _, _ in modules}
    for name, folder, tree in modules:
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                graph[name].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), folder)
                members = [f"{source}.{alias.name}" for alias in node.names]
                graph[name].update(member if member in graph else source for member in members)
    return {name: (imported & graph.keys()) - {name} for name, imported in graph.items()}


def import_circles(package):
    """Return the shortest circle through each module that lies on one, without repeats."""
    graph, circles = import_graph(package), {}
    for start in graph:
        paths, seen = [[start]], {start}
        for path in paths:  # a breadth-first search: the list grows as it is read
            imported = graph[path[-1]]
            if start in imported:
                circles.setdefault(frozenset(path), " -> ".join([*path, start]))
                break
            paths += [[*path, module] for module in sorted(imported - seen)]
            seen |= imported
    return list(circles.values())


def type_names(tree):
    """Yield the names of a module's classes, at any depth, and of its type aliases."""
    yield from (node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    statements = list(tree.body)
    for node in statements:
        if isinstance(node, ast.If):
            statements += node.body + node.orelse
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = (target.id for target in targets if isinstance(target, ast.Name))
            yield from filter(TYPE_NAME.fullmatch, names)


def types_defined_twice(package):
    """Map each such name to the modules that define it. A leading underscore makes no new name."""
    places = defaultdict(list)
    for module, _, tree in parsed_modules(package):
        for name in type_names(tree):
            places[name.lstrip("_")].append(module)
    return {name: modules for name, modules in places.items() if len(modules) > 1}


def test_no_modules_import_each_other_in_a_circle():
    circles = import_circles(PACKAGE)
    assert not circles, "\n".join(circles)


def test_no_type_name_is_defined_twice():
    twice = types_defined_twice(PACKAGE)
    assert not twice, "\n".join(f"{name}: {modules}" for name, modules in twice.items())


def made_up_package(folder, **sources):
    package = folder / "toy"
    package.mkdir()
    for name, source in ({"__init__": "from toy.a import first"} | sources).items():
        (package / f"{name}.py").write_text(source)
    return package


@pytest.mark.parametrize(
    ("source", "circles"),
    [
        ("import os\nfrom toy import d", []),
        ("import toy.b", ["toy.b -> toy.c -> toy.b"]),
        ("from . import b", ["toy.b -> toy.c -> toy.b"]),
        ("def late():\n    from toy.a import first", ["toy.a -> toy.b -> toy.c -> toy.a"]),
        ("if TYPE_CHECKING:\n    from .b import Second", ["toy.b -> toy.c -> toy.b"]),
        ("from toy import first", ["toy -> toy.a -> toy.b -> toy.c -> toy"]),
    ],
)
def test_the_check_finds_each_kind_of_circle(source, circles, tmp_path):
    package = made_up_package(tmp_path, a="from toy import b", b="import toy.c", c=source, d="")
    assert import_circles(package) == circles


@pytest.mark.parametrize(
    ("source", "is_twice"),
    [
        ("class Row: ...", True),
        ("class _Row: ...", True),
        ("def make():\n    class Row: ...", True),
        ("Row = dict[str, float]", True),
        ("if TYPE_CHECKING:\n    Row: TypeAlias = list", True),
        ("from toy.a import Row\nLIMIT = 2", False),
    ],
)
def test_the_check_finds_each_kind_of_second_definition(source, is_twice, tmp_path):
    package = made_up_package(tmp_path, a="LIMIT = 1\nclass Row: ...", b=source)
    assert types_defined_twice(package) == ({"Row": ["toy.a", "toy.b"]} if is_twice else {})
