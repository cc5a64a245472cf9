"""Write feature-reference.md from the sets' own declarations."""

from pathlib import Path

from mvela import features
from mvela.features.catalogue import module_of

PAGE = Path(__file__).with_name("feature-reference.md")
INTRODUCTION = """\
# Feature reference

`python docs/write_feature_reference.py` writes this page from `mvela.features.describe()`.
[Landscape features](features.md) says how to compute them. A feature's full name is its set, a dot
and the name below. In the costs, n counts rows, d columns and c cells.

The columns y and X give the widest change of each that leaves a value from `compute` as it is, with
`f` and `bounds` changed alike. `analyze` rescales first, which makes every value affine in both.

| Word | Change |
|---|---|
| monotone | Any increasing function of y, unless repeated rows differ in y. |
| affine | A shift and a positive factor; for X, one of each for every column. |
| uniform | A shift of X, and one factor for all columns. |
| shift, scale | Only that. |
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def section(prefix: str) -> str:
    module, listed = module_of(prefix), features.describe(prefix)
    summary = module.__doc__.partition("\n")[0]
    parts = [f"## {prefix}\n", f"{summary} Cost: {module.COST}.\n"]
    if module.OPTIONS:
        rows = [[f"`{name}`", f"`{o.default!r}`", o.meaning] for name, o in module.OPTIONS.items()]
        parts.append(table(["Option", "Default", "Meaning"], rows))
    rows = [
        [f"`{name.partition('.')[2]}`", row.meaning, row.y_invariance, row.x_invariance]
        for name, row in listed.iterrows()
    ]
    return "\n".join([*parts, table(["Feature", "Meaning", "y", "X"], rows)])


def text() -> str:
    return "\n".join([INTRODUCTION, *map(section, features.SETS)])


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
