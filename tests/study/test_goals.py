"""Studies of problems with a fidelity, a constraint or several objectives."""

import numpy as np
import pytest

from mvela.study import Study, collect, run
from tests.study.helpers import OWN, svm_study

SOLVERS = [{"name": name, "solver": "random", "pruner": name} for name in ("median", "none")]


def study_of(folder, kinds, **changes):
    problems = [{"source": f"{OWN}:with_goal", "kind": kinds}]
    settings = {"problems": problems, "solvers": SOLVERS, "seeds": 1, "reference": 40}
    study = svm_study(folder, **settings | changes)
    status = run(study, workers=1)
    assert (status.failed, status.failed_trials) == ({}, 0)
    return collect(study)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("goals"), ["steps", "limit", "impossible", "front"])


def run_on(results, kind):
    """The problem's name, and the place of its first run in the table."""
    name = f"{OWN}:with_goal(kind={kind})"
    return name, results.runs["problem"].tolist().index(name)


def test_regret_follows_the_training_that_was_spent(results):
    name, place = run_on(results, "steps")
    trace, (best, typical) = results.trace(name, "median"), results.problems.loc[name].iloc[2:]
    assert len(trace) > len(results.trace(name, "none")) == 12
    assert results.sample(name, "median").left_out == {"pruned": trace["value"].isna().sum()}
    for budget in (1, 7, 12):
        found = trace["value"][trace["budget_used"].cumsum() <= budget].min()
        assert results.regrets([budget])[place] == pytest.approx((found - best) / (typical - best))


def test_only_feasible_trials_count(results):
    name, place = run_on(results, "limit")
    values = results.trace(name, "median")["value"]
    assert (
        values.min() < 0.5 <= results.runs["best_value"].iloc[place] == values[values >= 0.5].min()
    )
    assert results.runs["regret"].iloc[run_on(results, "impossible")[1]] == 1


def test_the_regret_of_a_front_is_the_hypervolume_that_it_lacks(results):
    _, place = run_on(results, "front")
    regrets = results.regrets(range(13))[place]
    assert regrets[0] == 1
    assert np.all(np.diff(regrets) <= 0)
    assert 0 < regrets[-1] == pytest.approx(1 - results.runs["best_value"].iloc[place])
    assert regrets[-1] < 0.4 < regrets[1]


def test_steps_are_pruned_under_a_time_out_too(results, tmp_path):
    limited = study_of(tmp_path, "steps", solvers=SOLVERS[0], trial_timeout=60)
    name, _ = run_on(results, "steps")
    traces = [each.trace(name, "median").drop(columns="seconds") for each in (results, limited)]
    assert traces[0].equals(traces[1])


def test_a_suite_has_variants():
    suites = {"name": "real_training", "variant": "front"}
    specs = Study.from_dict({"suites": suites, "solvers": "gp", "budgets": 5, "results": "r"}).seeds
    assert {(spec.source, spec.arguments["kind"]) for spec in specs} == {("real_variant", "front")}
