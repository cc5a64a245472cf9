"""Short tables as people type them, with few digits and seldom another column. For the fit only."""

import numpy as np
import pandas as pd

from experiments.reading_columns.names import STYLES, column_names
from experiments.reading_columns.searches import CHOICES, Knob, Search, pick
from experiments.reading_columns.tables import Generated


def typed_table(seed: int) -> Generated:
    """Of its truths, only the parameters and the kinds of the columns are filled in."""
    search, rng = Search(seed), np.random.default_rng([seed, 3])
    search.knobs, search.failures = search.knobs[: rng.integers(2, 5)], "none"
    rows = int(rng.integers(3, 16))
    settings = [_typed_values(knob, rows, rng) for knob in search.knobs]
    errors = np.array([search.error(list(config), rng) for config in zip(*settings, strict=True)])
    scale, decimals = pick(rng, [(1, 2), (1, 3), (1, 4), (10, 1), (10, 2), (100, 1)])
    columns = [("objective", (scale * errors).round(decimals))]
    columns += [(knob.kind, cells) for knob, cells in zip(search.knobs, settings, strict=True)]
    noise = rng.lognormal(0, 0.15, rows)
    extras = {
        "quality": (scale * np.exp(-errors * noise)).round(decimals),
        "duration": (pick(rng, [20, 300]) * noise**3).round(rng.integers(2)),
        "counter": np.arange(rows) + 1,
    }
    columns += [extra for extra in extras.items() if rng.random() < 0.08]
    style, kinds = pick(rng, STYLES), [kind for kind, _ in columns]
    names = column_names(kinds, style, rng)
    frame = pd.DataFrame({name: cells for name, (_, cells) in zip(names, columns, strict=True)})
    parameters, kind_of = set(names[1 : 1 + len(settings)]), dict(zip(names, kinds, strict=True))
    return Generated(frame, names[0], False, parameters, 0, 0, 0, set(), kind_of, "typed", style)


def _typed_values(knob: Knob, rows: int, rng: np.random.Generator) -> list:
    if knob.kind in CHOICES:
        return [pick(rng, knob.domain) for _ in range(rows)]
    values = rng.choice(knob.grid(200, rng), rows).tolist()
    if knob.kind == "float":
        return np.round(values, rng.integers(1, 3)).tolist()
    digits = rng.integers(1, 3)
    return [type(value)(float(f"{value:.{digits}g}")) for value in values]
