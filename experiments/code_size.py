"""Count the lines of Python code in folders, without blank lines, comments and docstrings.

    python experiments/code_size.py mvela [another checkout's mvela ...]

It prints a column for each folder, with a row for each of its parts and the total.
"""

import argparse
import ast
import io
import tokenize
from collections import Counter
from pathlib import Path

WITH_DOCSTRING = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def lines_of_code(source: str) -> int:
    """The number of lines that hold a part of a statement other than a docstring."""
    lines: set[int] = set()
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.string.strip() and token.type != tokenize.COMMENT:
            lines.update(range(token.start[0], token.end[0] + 1))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, WITH_DOCSTRING) and ast.get_docstring(node) is not None:
            docstring = node.body[0]
            lines.difference_update(range(docstring.lineno, docstring.end_lineno + 1))
    return len(lines)


def lines_by_part(folder: Path) -> Counter[str]:
    """The lines of code of each subfolder, and of each module that lies directly in the folder."""
    counts: Counter[str] = Counter()
    for path in folder.rglob("*.py*"):
        if path.suffix in (".py", ".pyi"):
            counts[path.relative_to(folder).parts[0]] += lines_of_code(path.read_text("utf-8"))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    columns = [lines_by_part(folder) for folder in folders]
    for folder, counts in zip(folders, columns, strict=True):
        if not counts:
            parser.error(f"{folder} is not a folder with Python files.")
    rows = [("", folders)]
    rows += [(part, [counts[part] for counts in columns]) for part in sorted(set().union(*columns))]
    rows += [("total", [counts.total() for counts in columns])]
    for name, cells in rows:
        print(f"{name:16}", *(f"{cell!s:>16}" for cell in cells))


if __name__ == "__main__":
    main()
