"""From training.toml's results: the shipped selector, and one without each family."""

from pathlib import Path

import pandas as pd

import mvela

HERE = Path(__file__).parent
SHIPPED = HERE.parents[1] / "mvela" / "selection" / "default.npz"
INPUTS = {"all": "", "no_landscape": r"^(space|run)\."}

if __name__ == "__main__":
    results = mvela.study.collect(HERE / "training.toml")
    cases, recipe = results.cases("auto"), results.study.recipes["auto"]
    families, rows = cases.labels["scenario"], []
    for name, columns in INPUTS.items():
        features = cases.features.filter(regex=columns) if columns else cases.features
        (folder := HERE / "work" / name).mkdir(parents=True, exist_ok=True)
        for family in families.unique():
            seen = families != family
            selector = mvela.Selector(recipe)
            selector.fit(features[seen], cases.costs[seen], groups=families[seen])
            selector.save(folder / f"{family}.npz")
            costs, chosen = cases.costs[~seen], selector.predict(features[~seen])
            rows.append(
                {
                    "inputs": name,
                    "held_out": family,
                    "cases": len(costs),
                    "single_best": selector.single_best,
                    "departs": (chosen != selector.single_best).mean(),
                    "unfamiliar": 1 - selector.is_familiar(features[~seen]).mean(),
                    "selector": mvela.selection.validation.costs_of(chosen, costs).mean(),
                    **costs.mean(),
                }
            )
    table = pd.DataFrame(rows)
    table.to_csv(HERE / "continuations.csv", index=False, float_format="%.4f")
    print(table.groupby("inputs").mean(numeric_only=True).to_string(float_format="%.4f"))

    shipped = mvela.study.train(results, held_out="scenario")
    shipped.save(SHIPPED)
    print(f"{SHIPPED.stat().st_size:,} bytes; in training it chooses")
    print(pd.Series(shipped.predict(cases.features)).value_counts(normalize=True).to_string())
