"""`auto` against its rivals at 300 and 1,000 trials, and whether CMA-ES would add anything.

It uses the problems of long_runs.toml on which all the solvers concerned have finished.

python -m experiments.selector.long_budgets    # after train.py
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

import mvela
from experiments.families import estimate, family_means
from experiments.selector.train import HERE, PORTFOLIOS, complete, fitted, training_cases
from mvela.selection import regret
from mvela.study.sources import ProblemSpec
from mvela.study.suites import read_toml
from mvela.study.tasks import Budget, Task

BUDGETS = (300, 1000)
CLEAR_LEAD = 0.005  # in regret
# For each portfolio of `auto`, the solvers that it has to match.
RIVALS = {"all": ["smac", "optuna", "pymoo", "cma"], "thesis": PORTFOLIOS["thesis"]}


class LongRuns:
    def __init__(self) -> None:
        self.results = mvela.study.collect(HERE / "long_runs.toml")
        self._stored = cache(self.results.sample)
        self.specs = {spec.name: spec for spec in self.results.study.seeds}
        self.family_of = pd.Series({name: family(spec) for name, spec in self.specs.items()})

    def history(self, problem: str, solver: str, budget: int) -> mvela.Sample:
        """Only SMAC looks at its budget, so the others' short runs are the starts of long ones."""
        stored = budget if solver == "smac" else max(BUDGETS)
        return self._stored(problem, solver, budget=stored).head(budget)

    def regret(self, problem: str, history: mvela.Sample) -> float:
        best = np.nanmin(-history.values if history.maximize else history.values)
        return float(regret(best, *self.results.problems.loc[problem, ["best_known", "typical"]]))

    def regrets(self, solvers: list[str], budget: int) -> pd.DataFrame:
        finished = self.results.runs.groupby("problem")["solver"].agg(set)
        problems = [p for p in self.specs if finished[p] >= set(solvers)]
        return pd.DataFrame(
            {
                solver: {p: self.regret(p, self.history(p, solver, budget)) for p in problems}
                for solver in solvers
            }
        )

    def run_of_auto(self, problem: str, budget: int, portfolio: list[str] | None) -> mvela.Sample:
        """The opening solver's stored run, unless the selector would leave it at a checkpoint."""
        spec = self.specs[problem]
        options = {"selector": selector_without(spec.scenario), "portfolio": portfolio}
        opening = mvela.recommend(self.history(problem, "random", 1), budget, **options).solver
        history = self.history(problem, opening, budget)
        checkpoints = (int(share * budget) for share in options["selector"].recipe_.checkpoints)
        chosen = {
            mvela.recommend(history.head(n), budget - n, **options).solver for n in checkpoints
        }
        if chosen == {opening}:
            return history
        seed = Task(spec, opening, None, Budget.of(budget), 0).random_seed
        return mvela.optimize(spec.build(), budget, seed=seed, **options).history


def family(spec: ProblemSpec) -> str:
    return spec.source if spec.source.startswith("bbob") else spec.scenario


def selector_without(scenario: str) -> mvela.Selector:
    """The three kinds of BBOB problems share their functions, so they are held out together."""
    return _selector_without("bbob" if scenario.startswith("bbob") else scenario)


@cache
def _selector_without(prefix: str) -> mvela.Selector:
    cases, recipe = training_cases()
    return fitted(cases, recipe, ~cases.labels["scenario"].str.startswith(prefix))


def against_rivals(runs: LongRuns, label: str, budget: int) -> Iterator[dict]:
    """For each family, and for all: the mean regrets, and that of `auto` less its best rival's."""
    regrets = runs.regrets(PORTFOLIOS[label] or list(runs.results.study.solvers), budget)
    histories = {p: runs.run_of_auto(p, budget, PORTFOLIOS[label]) for p in regrets.index}
    regrets["auto"] = [runs.regret(problem, history) for problem, history in histories.items()]
    for name, part in [*regrets.groupby(runs.family_of), ("all", regrets)]:
        means = pd.DataFrame(family_means(part, runs.family_of), columns=part.columns)
        proposers = {proposer for p in part.index for proposer in histories[p].proposers}
        best = means.loc[0, RIVALS[label]].idxmin()
        row = {"portfolio": label, "budget": budget, "family": name, "problems": len(part)}
        row |= dict(means.loc[0])
        row |= {"auto_ran": " ".join(sorted(proposers)), "best_rival": best}
        yield row | estimate("less_best", (means["auto"] - means[best]).to_numpy())


def oracle(runs: LongRuns) -> Iterator[dict]:
    """What it gains to take CMA-ES in place of gp where it won clearly, judged on fresh seeds.

    Elsewhere the oracle keeps gp and gains nothing, so only those problems are run again.
    """
    leads = pd.DataFrame({b: runs.regrets(["gp", "cma"], b).eval("gp - cma") for b in BUDGETS})
    specs = [runs.specs[problem] for problem in leads.index[(leads > CLEAR_LEAD).any(axis=1)]]
    settings = read_toml(HERE / "long_runs.toml")
    again = {
        "problems": [{"source": spec.source, **spec.arguments} for spec in specs],
        "solvers": [s for s in settings["solvers"] if "gp" in str(s) or "cma" in str(s)],
        "seeds": [1],
        "budgets": max(BUDGETS),
        "results": settings["results"],
    }
    if specs:
        complete(study := mvela.study.Study.from_dict(again, HERE))
        fresh = mvela.study.collect(study)
    for budget in BUDGETS:
        won = leads[budget] > CLEAR_LEAD
        gains = pd.DataFrame({"same_seed": leads[budget].where(won, 0), "other_seed": 0.0})
        for problem in leads.index[won]:
            gp, cma = (fresh.sample(problem, name, 1).head(budget) for name in ("gp", "cma"))
            gains.loc[problem, "other_seed"] = runs.regret(problem, gp) - runs.regret(problem, cma)
        same, other = family_means(gains, runs.family_of).T
        row = {"budget": budget, "problems": len(won), "cma_won": won.sum()}
        yield row | estimate("gain_same_seed", same) | estimate("gain_other_seed", other)


def write(name: str, rows: Iterator[dict]) -> None:
    table = pd.DataFrame(rows)
    table.to_csv(HERE / name, index=False, float_format="%.4f")
    print(table.to_string(index=False, float_format="%.4f"))


if __name__ == "__main__":
    runs = LongRuns()
    rows = (row for label in RIVALS for b in BUDGETS for row in against_rivals(runs, label, b))
    write("long_budgets.csv", rows)
    write("cma_oracle.csv", oracle(runs))
