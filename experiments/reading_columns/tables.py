"""A search written down as someone's own table, with the truth about it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from experiments.reading_columns.names import STYLES, column_names
from experiments.reading_columns.searches import CHOICES, Search, pick

METRICS = {"quality": 0.5, "duration": 0.2, "size": 0.12, "stopped at": 0.08, "unrelated": 0.1}
# The share of tables that have each kind of bookkeeping.
BOOKKEEPING = {
    "counter": 0.5,
    "label": 0.35,
    "clock": 0.35,
    "machine": 0.08,
    "phase": 0.05,
    "best so far": 0.05,
    "remark": 0.08,
    "state": 0.3,
    "constant": 0.3,
}


@dataclass
class Generated:
    frame: pd.DataFrame
    objective: str
    maximize: bool
    parameters: set[str]
    settings: int  # different ones, among the finished runs
    failed: int
    best: float
    best_rows: set[int]
    kinds: dict[str, str]
    method: str
    style: str


def generate(
    seed: int, variant: int = 0, cache: Path | None = None, by_hand: bool = False
) -> Generated:
    """Each variant of a seed writes the same search down in another way."""
    search, rng = Search(seed, by_hand), np.random.default_rng([seed, 2, variant])
    runs = _Runs(search, search.run(cache), rng)
    maximize = bool(rng.random() < 0.5)
    objective = runs.written(runs.score(runs.errors, maximize))
    columns = [("objective", objective), *runs.parameters()]
    varied = len(columns)
    for _ in range(pick(rng, {0: 0.15, 1: 0.25, 2: 0.25, 3: 0.15, 4: 0.1, 6: 0.1})):
        kind = pick(rng, METRICS)
        columns.append((kind, runs.metric(kind)))
    for kind, share in BOOKKEEPING.items():
        if rng.random() < share:
            columns.append((kind, runs.bookkeeping(kind, objective, maximize)))
    if search.repeats != "none" and rng.random() < 0.6:
        columns.append(("seed", np.array(pick(rng, [range(9), range(42, 51)]))[runs.repetition]))

    style, kinds = pick(rng, STYLES), [kind for kind, _ in columns]
    names = column_names(kinds, style, rng)
    frame = pd.DataFrame({name: cells for name, (_, cells) in zip(names, columns, strict=True)})
    order = pick(rng, {"as run": 0.7, "newest first": 0.1, "by value": 0.2})
    if order != "as run":
        frame = frame[::-1] if order == "newest first" else frame.sort_values(names[0])
    frame = frame.reset_index(drop=True)

    rows = defaultdict(list)
    for row, (value, *setting) in enumerate(frame[names[:varied]].itertuples(index=False)):
        if not math.isnan(value):
            rows[str(setting)].append(row)
    values = frame[names[0]].to_numpy()
    means = {tuple(group): fmean(values[group]) for group in rows.values()}
    best = (max if maximize else min)(means.values())
    return Generated(
        frame[rng.permutation(names)],
        names[0],
        maximize,
        set(names[1:varied]),
        len(rows),
        int(runs.failed.sum()),
        best,
        {row for group, mean in means.items() if math.isclose(mean, best) for row in group},
        dict(zip(names, kinds, strict=True)),
        search.method,
        style,
    )


class _Runs:
    """The rows of one table, in the order of evaluation, and the columns that they can get."""

    def __init__(self, search: Search, trials: list, rng: np.random.Generator) -> None:
        self.search, self.rng = search, rng
        again = list(range(len(trials))) * (search.seeds - 1)
        if search.repeats == "some":
            again = rng.choice(len(trials), max(1, search.rows - search.trials)).tolist()
        again += rng.choice(len(trials), max(0, 5 - len(trials) - len(again))).tolist()
        origin = np.array([*range(len(trials)), *again])[:500]
        self.errors = np.array(
            [error for _, error in trials] + [search.error(trials[row][0], rng) for row in again]
        )[:500]
        if search.repeats == "all" and rng.random() < 0.6:  # the seeds are the innermost loop
            self.errors, origin = self.errors[np.argsort(origin, kind="stable")], np.sort(origin)
        self.configs, self.count = [trials[row][0] for row in origin], len(origin)
        self.repetition = np.minimum(pd.Series(origin).groupby(origin).cumcount().to_numpy(), 8)
        if np.isfinite(self.errors).sum() < 3:
            self.errors = np.where(np.isnan(self.errors), rng.random(self.count), self.errors)
        self.failed = np.isnan(self.errors)
        self.positions = np.array([search.positions(config) for config in self.configs])
        self.decimals = pick(rng, {None: 0.45, 3: 0.15, 4: 0.3, 6: 0.1})
        self.seconds = self._cost() * rng.lognormal(0, pick(rng, [0.03, 0.1, 0.3]), self.count)

    def parameters(self) -> Iterator[tuple[str, pd.Series]]:
        """The columns of the parameters that vary, and that some finished run has."""
        digits = pick(self.rng, {None: 0.6, 2: 0.05, 3: 0.15, 4: 0.1, 6: 0.1})
        for knob, values in zip(self.search.knobs, zip(*self.configs, strict=True), strict=True):
            if digits and knob.kind not in CHOICES and "float" in knob.kind:
                form = f".{digits}{'g' if 'log' in knob.kind else 'f'}"
                values = [value and float(format(value, form)) + 0.0 for value in values]
            finished = {value for value, lost in zip(values, self.failed, strict=True) if not lost}
            if len(finished) > 1 or (None not in finished and len(set(values) - {None}) > 1):
                yield knob.kind, pd.Series(values, dtype=object)

    def written(self, values: np.ndarray) -> np.ndarray:
        if self.decimals:
            return np.round(values, self.decimals)
        return values.astype(np.float32).astype(float) if self.rng.random() < 0.2 else values

    def score(self, errors: np.ndarray, rising: bool) -> np.ndarray:
        """The errors as some measure of quality."""
        rng = self.rng
        if not rising:
            return pick(rng, [0.5, 1, 3, 40, 2000]) * errors ** rng.uniform(0.5, 1.5)
        share = rng.uniform(0.7, 0.99) * np.exp(-rng.uniform(0.2, 1.5) * errors)
        if rng.random() < 0.3:  # right answers in a test set
            cases = pick(rng, [45, 150, 360, 1000, 10000])
            share = np.round(share * cases) / cases
        return share * pick(rng, {1: 0.75, 100: 0.15, 35: 0.1})

    def _cost(self) -> np.ndarray:
        """Something that grows with one or two of the parameters."""
        used = self.positions[:, self.rng.permutation(self.positions.shape[1])[:2]]
        slopes = self.rng.uniform(0.5, 3, 2) * [1, self.rng.random() < 0.6]
        return 10 ** self.rng.uniform(0.5, 3) * np.exp(used @ slopes)

    def metric(self, kind: str) -> np.ndarray:
        rng, count = self.rng, self.count
        if kind == "quality":
            drift = np.exp(rng.normal(0, 0.3) * (rng.random() < 0.5) * self.positions[:, -1])
            noise = rng.lognormal(0, pick(rng, [0.01, 0.05, 0.15, 0.4]), count)
            return self.written(self.score(self.errors * drift * noise, rng.random() < 0.6))
        if kind == "duration":
            values = self.seconds * rng.lognormal(0, 0.05, count) / pick(rng, [1, 1, 60])
            values = pick(rng, [self.written(values), values.round(2), np.ceil(values)])
        elif kind == "size":
            values = pick(rng, [(self._cost() * 997).round(), self._cost().round(1)])
        elif kind == "stopped at":
            mean = pick(rng, [8, 25, 120]) * np.exp(-self.positions[:, 0] * rng.uniform(0, 1.5))
            values = 1.0 + rng.poisson(mean * rng.lognormal(0, 0.2, count))
        else:
            draws = [rng.normal(65, 4, count), rng.lognormal(0, 0.5, count), rng.gamma(2, 3, count)]
            values = pick(rng, [self.written, lambda values: values.round(1)])(pick(rng, draws))
        # What is known before the end is often logged for a failed run too.
        survives = kind != "stopped at" and rng.random() < 0.4
        return values if survives else np.where(self.failed, np.nan, values)

    def bookkeeping(self, kind: str, objective: np.ndarray, maximize: bool) -> Any:
        rng, count, rows = self.rng, self.count, np.arange(self.count)
        if kind == "counter":
            return pick(rng, [rows, rows + 1, 48210 + np.cumsum(rng.integers(1, 9, count))])
        if kind == "label":
            hashes = [f"{number:08x}z" for number in rng.integers(2**32, size=count)]
            spelled = ["-".join(f"{v!s:.6}" for v in config) + "/" for config in self.configs]
            form = pick(rng, ["run{}", "./out/exp_{}", "brisk-otter-{}"])
            return pick(
                rng, [hashes, [f"m_{text}" for text in spelled], list(map(form.format, rows))]
            )
        if kind == "clock":
            clock = 1.7e9 + np.cumsum(self.seconds)
            form = pick(rng, ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%y", "%b %d, %Y %H:%M"])
            dates = [datetime.fromtimestamp(moment, UTC).strftime(form) for moment in clock]
            return pick(rng, [dates, dates, clock.round(), (clock - 1.7e9).round(1)])
        if kind == "machine":
            form = pick(rng, ["node{:02}", "cuda:{}", "gpu-{}.lab"])
            return list(map(form.format, rng.integers(rng.integers(2, 6), size=count)))
        if kind == "phase":
            return np.where(rows < max(2, count // 5), *pick(rng, [("Sobol", "GP"), ("a", "b")]))
        if kind == "best so far":
            return (np.fmax if maximize else np.fmin).accumulate(objective)
        if kind == "remark":
            remarks = ["looks good", "run this again", "noch einmal prüfen", "slow disk today"]
            return np.where(rng.random(count) < 0.2, rng.choice(remarks, count), "")
        if kind == "state":
            words = [("failed", "finished"), ("FAIL", "COMPLETE"), ("abgebrochen", "fertig")]
            return np.where(self.failed, *pick(rng, words))
        return [pick(rng, ["cifar10", 50, "v2"])] * count
