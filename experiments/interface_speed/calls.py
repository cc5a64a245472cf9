"""Each public call. From the inputs an entry prepares what it needs, and returns what is timed."""

from collections.abc import Callable
from functools import partial as call
from io import BytesIO

import numpy as np
import optuna
import pandas as pd
from inputs import Inputs, loss
from matplotlib.figure import Figure
from scipy.stats import uniform
from sklearn.base import BaseEstimator
from sklearn.model_selection import RandomizedSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mvela
from mvela import analysis, benchmarks, features, integrations, nn, report, selection, study
from mvela.solvers import SOLVERS

Entry = Callable[[Inputs], Callable[[], object]]


class Free(BaseEstimator):
    """An estimator that costs nothing, and takes any parameters."""

    def set_params(self, **params: float) -> "Free":
        self.params = params
        return self

    def fit(self, X: object, y: object) -> "Free":
        return self

    def score(self, X: object, y: object) -> float:
        return -loss(self.params)


def searched(kind: type, i: Inputs) -> Callable[[], object]:
    ranges = {f"p{n}": uniform(0, 9) for n in range(i.parameters)}
    return call(kind(Free(), ranges, n_iter=i.rows, cv=2, random_state=0).fit, [[0], [1]], [0, 1])


def drawn(plot: Callable, *arguments: object) -> Callable[[], object]:
    def draw() -> None:
        figure = Figure(layout="constrained")
        plot(*arguments, ax=figure.subplots())
        figure.savefig(BytesIO())

    return draw


def on_two_columns(i: Inputs, sets: str) -> features.Features:
    X, y = i.arrays
    waves = lambda x: np.sin(20 * x).sum()  # noqa: E731
    return features.compute(X[:, :2], y, sets, f=waves, bounds=(0, 1))


def evaluated(make: Callable, *arguments: object) -> Entry:
    """Make a benchmark, and evaluate a design on it. None stands for the number of parameters."""

    def run(i: Inputs) -> object:
        given = [i.parameters if a is None else a for a in arguments]
        return mvela.sample(make(*given), i.rows, seed=0)

    return lambda i: call(run, i)


def optimized(i: Inputs, **options: object) -> Callable[[], object]:
    return call(mvela.optimize, i.problem, i.rows, seed=0, **options)


def validated(learner: object, i: Inputs) -> Callable[[], object]:
    cases = i.cases
    return call(
        selection.cross_validate,
        learner,
        cases.features,
        cases.costs,
        groups=cases.labels["problem"],
        folds=3,
    )


def measured(values: np.ndarray) -> object:
    runs = [selection.run_length(run, 0.01) for run in values]
    lengths, solved = map(np.array, zip(*runs, strict=True))
    ends = selection.regret(values.min(axis=1), 0.0, 0.5)
    return selection.ert(lengths, solved), selection.capped_run_length(lengths, solved), ends


def summed_up(outcomes: dict) -> object:
    return selection.gap_table(outcomes), selection.scenario_table(outcomes, "problem")


def saved_and_loaded(i: Inputs) -> Callable[[], object]:
    selector, path = i.selector, i.new(".npz")
    return lambda: (selector.save(path), mvela.Selector.load(path))


def labelled(function: Callable, i: Inputs, *first: object, **options: object) -> Callable:
    table, labels = i.cases.features, i.cases.costs.idxmin(axis=1)
    return call(function, *first, table, labels, groups=i.cases.labels["problem"], **options)


def fitted(learner: object, i: Inputs) -> Callable[[], object]:
    return call(learner.fit, i.cases.features, i.cases.costs, groups=i.cases.labels["problem"])


def recognised(i: Inputs) -> Callable[[], object]:
    costs = i.cases.costs.groupby(i.cases.labels["problem"]).transform("mean")
    return call(selection.Recogniser().fit, i.cases.features, costs)


def front(i: Inputs) -> Callable[[], object]:
    return labelled(selection.pareto_features, i, budget=30, folds=2)


def on_samples(view: object, i: Inputs) -> Callable[[], object]:
    model = nn.NeuralClassifier(view, epochs=2)
    labels = pd.DataFrame({"odd": [False, True] * 8})
    return call(nn.cross_validate_labels, model, [i.sample] * 16, labels, groups=range(16), folds=2)


def gaps_filled(i: Inputs) -> Callable[[], object]:
    suite = pd.DataFrame(
        nn.generation_features(benchmarks.bbob(f, i.parameters), points=i.rows, designs=1)
        for f in range(1, 25)
    )
    return call(nn.sparse_targets, suite, i.parameters, points=i.rows, reach=5, candidates=100)


SAMPLES: dict[str, Entry] = {
    "`sample`": lambda i: call(mvela.sample, i.problem, i.rows),
    "`Sample.from_records`": lambda i: call(
        mvela.Sample.from_records, i.sample.space, i.sample.configs, i.sample.values
    ),
    "`write_space`": lambda i: call(mvela.write_space, i.problem.space, i.new(".yaml")),
    "`read_space`": lambda i: call(mvela.read_space, i.space_file),
    "`read_trials`, CSV": lambda i: call(mvela.read_trials, i.csv),
    "`read_trials`, Optuna journal": lambda i: call(mvela.read_trials, i.journal),
    "`read_trials`, run log": lambda i: call(mvela.read_trials, i.log),
    "`preprocess`": lambda i: call(mvela.preprocess, i.sample),
    "`preprocess`, SHAP": lambda i: call(mvela.preprocess, i.sample, encoding="shap"),
    "`analyze`": lambda i: call(mvela.analyze, i.sample),
    "`analyze_many`, 10 samples": lambda i: call(mvela.analyze_many, [i.sample] * 10, n_jobs=1),
    "`LandscapeFeatures`, the same": lambda i: call(
        integrations.LandscapeFeatures().transform, [i.sample] * 10
    ),
    "`compute`": lambda i: call(features.compute, *i.arrays),
    "`compute_many`, 10 samples": lambda i: call(features.compute_many, [i.arrays] * 10, n_jobs=1),
    "`describe`, `names`": lambda i: lambda: (features.describe(), features.names()),
    "`analyze_designs`, 10 problems": lambda i: call(
        analysis.analyze_designs,
        dict.fromkeys(range(10), i.problem),
        points_per_dimension=i.rows // i.parameters,
    ),
    "`feature_agreement`": lambda i: call(analysis.feature_agreement, *[i.cases.features] * 2),
    "`predict_properties`": lambda i: call(analysis.predict_properties, i.sample),
    "`nearest_benchmarks`": lambda i: call(analysis.nearest_benchmarks, i.sample),
    "`recommend`": lambda i: call(mvela.recommend, i.sample, 100),
    "`explain`": lambda i: call(mvela.explain, i.sample),
    "`Report.to_html`": lambda i: mvela.explain(i.sample).to_html,
    "`plot_effect`": lambda i: drawn(report.plot_effect, i.sample, "p0"),
    **{
        f"`{plot.__name__}`": lambda i, plot=plot: drawn(plot, i.sample)
        for plot in (
            report.plot_progress,
            report.plot_hierarchy,
            report.plot_importance,
            report.plot_map,
        )
    },
    **{
        f"`{plot.__name__}`": lambda i, plot=plot, sets=sets: drawn(plot, on_two_columns(i, sets))
        for plot, sets in (
            (report.plot_information_content, "ic"),
            (report.plot_cell_mapping, "gcm"),
            (report.plot_barrier_tree, "bt"),
            (report.plot_optima_network, "lon"),
        )
    },
}
RUNS: dict[str, Entry] = {
    "`optimize`, `Optimizer`": optimized,
    **{f'`optimize`, `"{name}"`': call(optimized, solver=name) for name in SOLVERS},
    "`optimize`, random with a log": lambda i: optimized(i, solver="random", log=i.new(".jsonl")),
    "`optimize`, random on 2 workers": call(optimized, solver="random", workers=2),
    "`optimize`, 50 trials with 20 earlier runs": lambda i: call(
        mvela.optimize, i.problem, 50, earlier=[i.sample] * 20, seed=0
    ),
    "`MvelaSampler`": lambda i: call(i.optuna_run, integrations.MvelaSampler(0)),
    "Optuna's `TPESampler`": lambda i: call(i.optuna_run, optuna.samplers.TPESampler(seed=0)),
    "`MvelaSearchCV`": call(searched, integrations.MvelaSearchCV),
    "scikit-learn's `RandomizedSearchCV`": call(searched, RandomizedSearchCV),
}
SELECTION: dict[str, Entry] = {
    "`Selector.fit`, with groups": call(fitted, mvela.Selector()),
    "`Selector.predict`": lambda i: call(i.selector.predict, i.cases.features),
    "`Selector.save`, `load`, as in `default_selector`": saved_and_loaded,
    "`cross_validate`, 3 folds": lambda i: validated(mvela.Selector(), i),
    "`GreedyFeatures`, 2 for a tree": call(
        fitted, selection.GreedyFeatures(DecisionTreeRegressor(max_depth=3), most=2)
    ),
    "`Recogniser.fit`": recognised,
    "`held_out_labels`, a tree": lambda i: labelled(
        selection.held_out_labels, i, DecisionTreeClassifier()
    ),
    "`pareto_features`, 30 subsets": front,
    "`plot_front`": lambda i: drawn(report.plot_front, front(i)()),
    "`plot_subsets`": lambda i: drawn(report.plot_subsets, front(i)()),
    "`compare`": lambda i: call(selection.compare, i.cases, held_out="problem"),
    "`gap_table` with `gap_closed`, `gap_interval`; `scenario_table`": lambda i: call(
        summed_up, i.outcomes
    ),
    "`feature_importance`": lambda i: call(selection.feature_importance, i.cases),
    "`cluster_problems`": lambda i: call(selection.cluster_problems, i.cases),
    "`run_length`, `ert`, `capped_run_length`, `regret`": lambda i: call(
        measured, np.random.default_rng(0).random((20, i.rows))
    ),
    "`study.run`, one worker": lambda i: call(study.run, i.new_study(), workers=1),
    "`study.status`, `Study.load`, `suite_names`": lambda i: call(study.status, i.study),
    "`study.collect`": lambda i: call(study.collect, i.study),
    "`study.train`": lambda i: call(study.train, i.study),
    "`report_study`": lambda i: call(mvela.report_study, i.study),
}
BENCHMARKS: dict[str, Entry] = {
    "`bbob`": evaluated(benchmarks.bbob, 17, None),
    "`bbob_categorical`": evaluated(benchmarks.bbob_categorical, 17, None),
    "`bbob_conditional`": evaluated(benchmarks.bbob_conditional, 17, None),
    "`bbob_mixint`, 10-D": evaluated(benchmarks.bbob_mixint, 17, 10),
    "`yahpo`, `yahpo_instances`": evaluated(benchmarks.yahpo, "rbv2_xgboost", "3"),
    "`hpo_table`, `hpo_table_datasets`": evaluated(benchmarks.hpo_table, "hpobench", "car"),
    "`sklearn_task`": evaluated(benchmarks.sklearn_task, "tree", "wine"),
    "`generated`": lambda i: (
        lambda: mvela.sample(benchmarks.generated("slope", i.parameters)[0], i.rows)
    ),
    "`bbob_properties`, `mersmann_properties`, `twelve_solvers`": lambda i: (
        lambda: (
            benchmarks.bbob_properties(),
            benchmarks.mersmann_properties(),
            benchmarks.twelve_solvers(),
        )
    ),
    "`with_noise`": lambda i: evaluated(benchmarks.with_noise, i.problem, 0.1)(i),
}
NEURAL: dict[str, Entry] = {
    "`fitness_map`, mean": lambda i: call(nn.fitness_map, *i.arrays, "mean"),
    "`plot_fitness_map`": lambda i: drawn(nn.plot_fitness_map, nn.fitness_map(*i.arrays, "pca")),
    "`fitness_cloud`": lambda i: call(nn.fitness_cloud, *i.arrays),
    "`NeuralSelector.fit` on features": lambda i: fitted(nn.NeuralSelector(), i),
    "`cross_validate_labels`, `NeuralClassifier`: 16 `Clouds`, 2 epochs": call(
        on_samples, nn.Clouds()
    ),
    "The same on `Maps`": call(on_samples, nn.Maps("mean")),
    "`generation_features`, `generation_loss`": lambda i: (
        lambda: nn.generation_loss(*[nn.generation_features(i.sample)] * 2)
    ),
    "`generate`, 300 clouds": lambda i: call(nn.generate, i.sample, evaluations=300),
    "`sparse_targets`, 100 candidates": gaps_filled,
}
COMMANDS: dict[str, Callable[[Inputs], list]] = {
    "`mvela --help`": lambda i: ["--help"],
    "`mvela demo`, 60 trials": lambda i: ["demo"],
    "`mvela analyze --html`": lambda i: ["analyze", i.csv, "--html", i.new(".html")],
    "`mvela features`": lambda i: ["features", i.csv],
    "`mvela optimize`": lambda i: [
        "optimize",
        "inputs:loss",
        "--space",
        i.space_file,
        "--budget",
        i.rows,
    ],
    "`mvela study run`": lambda i: ["study", "run", i.new_study()],
    "`mvela study status`": lambda i: ["study", "status", i.study],
    "`mvela study report`": lambda i: ["study", "report", i.study],
    "`mvela train`": lambda i: ["train", i.study, "-o", i.new(".npz")],
}
