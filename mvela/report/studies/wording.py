"""The words and number formats of a study's report."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from mvela.core.text import printable

_WIDTH = 100
MEASURES = {
    "regret": "regret",
    "ert": "ERT",
    "capped_run_length": "capped run length",
}
_SHARES = ("solved", "fell_back", "gap_closed")
PLOTS = {
    "convergence": ("Convergence", "Mean regret over problems and seeds."),
    "against_best": (
        "Each solver against the virtual best",
        "A dot is one solver on one problem; on the diagonal it is the best there. Right of a "
        "dashed line no run reached the target.",
    ),
    "importance": (
        "Feature importance",
        "How much a selector's predictions for unseen problems suffer when a feature of the first "
        "recipe is shuffled. Features that say the same thing cover for each other.",
    ),
    "clusters": ("Problems by their features", "k-means on each problem's mean feature ranks."),
}


def sections(
    tables: dict[str, pd.DataFrame], measure: str, budget: str, held_out: str | None
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield a title, an explanation and a table of text."""
    measure = MEASURES[measure]
    about = {
        "solvers": (
            f"Solvers at a budget of {budget}",
            "Means over problems; lower is better. Regret is 0 at the best known value and 1 at a "
            "random point's median, with a 95 % interval from low to high. Run lengths count the "
            "evaluations to the best 1 % of all values on a problem.",
        ),
        "scenarios": (
            f"Mean {measure} by scenario",
            "The virtual best takes each problem's best solver, which is partly luck. Across "
            "seeds, a solver is chosen on half of the seeds and scored on the other half.",
        ),
        "selection": (
            f"Selectors by scenario, with each {held_out} held out",
            f"Mean {measure}, with the design charged. The single best solver is chosen on the "
            "training folds. The gap is the way from it to the virtual best.",
        ),
        "validation": (
            "Gap closed by kind of fold",
            "With 95 % bootstrap intervals over problems. The baselines 'best per scenario' and "
            "'space only' evaluate no design. A selector falls back on the single best solver for "
            "a case unlike those it knows.",
        ),
    }
    for name, (title, text) in about.items():
        if name in tables:
            yield title, text, _as_words(tables[name])


def as_text(parts: Iterator[tuple[str, str, pd.DataFrame]]) -> str:
    blocks = (
        f"{title}\n{textwrap.fill(text, _WIDTH)}\n\n{table.to_string(index=False)}"
        for title, text, table in parts
    )
    return printable("\n\n".join(blocks))


def _as_words(table: pd.DataFrame) -> pd.DataFrame:
    shares = [*_SHARES, "low", "high"] if "gap_closed" in table else _SHARES
    words = {
        name: column.map(_share if name in shares or name.startswith("gap closed") else _figure)
        for name, column in table.items()
    }
    return pd.DataFrame(words).rename(columns=lambda name: name.replace("_", " "))


def _share(value: float) -> str:
    if value < -10:  # the share of a gap that is next to nothing
        return "< -1,000 %"
    return "-" if math.isnan(value) else f"{100 * value:.1f} %"


def _figure(value: Any) -> str:
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
