"""Fit the weights of a bound's clues, and compare them with simpler and richer rules.

    python -m experiments.ranges.train

It uses the training families only. Each rule's threshold is set to the same share of false alarms,
and a fitted rule is judged on families that it has not seen. It writes attempts.csv, and the
shipped weights in mvela/analysis/bounds.json.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from experiments.ranges.cases import SIZES, Run, all_runs, seed_of, stored
from mvela.analysis.bounds import WEIGHTS_FILE, clues_of_bounds, is_improving
from mvela.analysis.space_model import SpaceModel
from mvela.core.space.limits import widened_range

SUITES = ("surrogates_training", "real_training")
FALSE_ALARMS = 0.07  # the aim is at most 0.1, on other families
FACTS = ["history", "family", "is_real", "on_cut", "is_cut", "is_excused", "may_widen", "improves"]


def sizes_of(run: Run) -> list[int]:
    """All lengths of a run on a cut space, and two of the many on intact ones."""
    sizes = np.random.default_rng(seed_of(run.key)).choice(SIZES, 2, replace=False).tolist()
    return [size for size in (SIZES if run.cut else sizes) if size <= len(run.sample)]


def bounds_of(suite: str) -> Iterator[dict[str, Any]]:
    """A row for each bound of each history, and one without clues so that no history is missed."""
    for run in all_runs(suite):
        excused = run.case.bounds_at_best()
        for size in sizes_of(run):
            facts = f"{run.key} {size}", run.case.family, suite.startswith("real"), bool(run.cut)
            yield dict(zip(FACTS, (*facts, False, True, False, False), strict=True))
            model = SpaceModel(run.sample.head(size), 0)
            for column, side, clues in clues_of_bounds(model):
                parameter = model.layout.parameters[column]
                is_cut = run.cut is not None and (parameter.name, side) == run.cut[:2]
                may_widen = widened_range(parameter, side) is not None
                row = (
                    *facts,
                    is_cut,
                    (parameter.name, side) in excused,
                    may_widen,
                    is_improving(clues),
                )
                yield dict(zip(FACTS, row, strict=True)) | clues


def threshold_of(bounds: pd.DataFrame, scores: pd.Series) -> float:
    wrong = scores.where(bounds["may_widen"] & ~bounds["is_excused"], -1e9)[~bounds["on_cut"]]
    return float(wrong.groupby(bounds["history"]).max().quantile(1 - FALSE_ALARMS))


def outcome(bounds: pd.DataFrame, scores: pd.Series) -> dict[str, float]:
    named = bounds["may_widen"] & (scores > threshold_of(bounds, scores))
    flags = bounds.assign(hit=named & bounds["is_cut"], alarm=named & ~bounds["is_excused"])
    histories = flags.groupby("history")[["is_real", "on_cut", "hit", "alarm"]].any()
    shares = {}
    for is_real, part in histories.groupby("is_real"):
        group = "real" if is_real else "surrogates"
        shares[f"named_{group}"] = part["hit"][part["on_cut"]].mean()
        shares[f"false_alarms_{group}"] = part["alarm"][~part["on_cut"]].mean()
    return shares


def fitted(make: Callable[[], Any], bounds: pd.DataFrame) -> Any:
    """A bound is a negative example only where the optimum is known to lie away from it.

    No cut space has the longest histories, so those would teach that a long history is intact.
    """
    examples = bounds[bounds["is_cut"] | ~(bounds["on_cut"] | bounds["is_excused"])]
    examples = examples[examples["improves"] & ~examples["history"].str.endswith(f" {SIZES[-1]}")]
    return make().fit(examples.drop(columns=FACTS), examples["is_cut"])


def unseen_scores(make: Callable[[], Any], bounds: pd.DataFrame) -> pd.Series:
    scores, known = pd.Series(-1e9, bounds.index), bounds.dropna()
    for seen, unseen in GroupKFold(5).split(known, groups=known["family"]):
        clues = known.iloc[unseen].drop(columns=FACTS)
        scores[clues.index] = fitted(make, known.iloc[seen]).predict_proba(clues)[:, 1]
    return scores.where(bounds["improves"], -1e9)


def logistic() -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.1))


def all_bounds() -> pd.DataFrame:
    parts = (stored(f"{s}/bounds", lambda s=s: pd.DataFrame(bounds_of(s))) for s in SUITES)
    return pd.concat(parts, ignore_index=True)


def main() -> None:
    bounds = all_bounds()
    scores = {
        "the best trials lie at the bound": -bounds["leaders_distance"],
        "the model's slope": bounds["slope"],
        "all clues, logistic (shipped)": unseen_scores(logistic, bounds),
        "all clues, boosted trees": unseen_scores(
            lambda: HistGradientBoostingClassifier(max_depth=3, max_iter=80, random_state=0), bounds
        ),
        "all clues, extra trees": unseen_scores(
            lambda: ExtraTreesClassifier(40, min_samples_leaf=5, random_state=0), bounds
        ),
    }
    table = pd.DataFrame({rule: outcome(bounds, each) for rule, each in scores.items()}).T.round(3)
    table.to_csv(Path(__file__).with_name("attempts.csv"), index_label="rule")
    print(table.to_string())

    scaler, regression = fitted(logistic, bounds.dropna())
    weights = pd.Series(regression.coef_[0] / scaler.scale_, scaler.feature_names_in_).round(3)
    totals = (bounds[weights.index] @ weights).where(bounds["improves"], -1e9)
    threshold = round(threshold_of(bounds, totals), 3)
    content = {"clues": weights.to_dict(), "threshold": threshold}
    WEIGHTS_FILE.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
