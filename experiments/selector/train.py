"""From training.toml's results: the shipped selector, one without each family, and the ablation."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from families import GROUPS, estimate, family_means

import mvela
from mvela.selection import Cases
from mvela.selection.validation import costs_of

HERE = Path(__file__).parent
SHIPPED = HERE.parents[1] / "mvela" / "selection" / "default.npz"
KEPT = HERE / "work" / "selectors"


def held_out_choices(cases: Cases, recipe: mvela.Recipe) -> pd.DataFrame:
    """What each rule chooses for each case, having learnt from the other families."""
    families, costs, parts = cases.labels["scenario"], cases.costs, []
    inputs = {"no landscape": cases.features.filter(regex=r"^(space|run)\."), "all": cases.features}
    KEPT.mkdir(parents=True, exist_ok=True)
    for family in families.unique():
        seen, choices = families != family, {}
        for name, features in inputs.items():
            selector = mvela.Selector(recipe).fit(
                features[seen], costs[seen], groups=families[seen]
            )
            choices[f"selector, {name}"] = selector.predict(features[~seen])
            choices[f"unguarded, {name}"] = selector.scores(features[~seen]).idxmin(axis=1)
        selector.save(KEPT / f"{family}.npz")  # the one with all inputs
        parts.append(pd.DataFrame({"fixed": selector.single_best, **choices}, costs.index[~seen]))
    return pd.concat(parts).sort_index()


def ablation(cases: Cases, choices: pd.DataFrame, family_of: pd.Series) -> Iterator[dict]:
    regrets = choices.apply(lambda chosen: costs_of(chosen.to_numpy(), cases.costs))
    by_problem = regrets.join(cases.costs).groupby(cases.labels["problem"]).mean()
    departures = choices.ne(choices["fixed"], axis=0).groupby(cases.labels["problem"]).mean()
    for group in GROUPS:
        means = pd.DataFrame(family_means(by_problem, family_of, group), columns=by_problem.columns)
        departs = dict(zip(departures, family_means(departures, family_of, group)[0], strict=True))
        for rule, values in means.items():
            row = {"group": group, "rule": rule, "departs": departs.get(rule), "regret": values[0]}
            row |= estimate("less_fixed", (values - means["fixed"]).to_numpy())
            if rule.endswith(", all"):
                without = means[rule.replace(", all", ", no landscape")]
                row |= estimate("less_no_landscape", (values - without).to_numpy())
            yield row


if __name__ == "__main__":
    results = mvela.study.collect(HERE / "training.toml")
    cases = results.cases("auto")
    choices = held_out_choices(cases, results.study.recipes["auto"])
    table = pd.DataFrame(ablation(cases, choices, results.problems["scenario"]))
    table.to_csv(HERE / "ablation.csv", index=False, float_format="%.4f")
    print(table.to_string(index=False, float_format="%.4f"))
    print("The best fixed choice:", choices["fixed"].value_counts().to_dict())

    shipped = mvela.study.train(results, held_out="scenario")
    shipped.save(SHIPPED)
    chosen = pd.Series(shipped.predict(cases.features)).value_counts().to_dict()
    print(
        f"The shipped selector has {SHIPPED.stat().st_size:,} bytes. In training it picks {chosen}."
    )
