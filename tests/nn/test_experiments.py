import pandas as pd
import pytest

from experiments.bbob_common import Output
from experiments.function_generation import rankings, run as generation
from experiments.neural_selection import run as selection
from experiments.neural_selection.variants import running_times


def test_the_comparison_runs_in_quick_mode(bbob_data, tmp_path):
    selection.run(Output(tmp_path, quick=True))
    for name, models in (("properties", 9), ("twelve_solvers", 9), ("variants", 4)):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert len(table.dropna()) == 2 * models
    assert (tmp_path / "comparison.png").exists()


def test_the_generation_study_runs_in_quick_mode(generation_data, tmp_path):
    generation.run(Output(tmp_path, quick=True))
    assert pd.read_csv(tmp_path / "imitations.csv").dropna()["function"].tolist() == [1, 22]
    assert (tmp_path / "functions.png").exists()


def test_all_32_variants_solve_the_sphere_each_in_its_own_way():
    times = running_times(1, repeats=1, budget=2000, series=0)
    assert len(times) == 32
    assert times.max() < 2000
    assert times.nunique() > 16


def test_rankings_agree_with_themselves_and_not_with_their_reverse():
    ranks = pd.DataFrame([[1, 2, 3], [3, 2, 1]])
    table = rankings.agreement({"original": ranks, "again": ranks, "imitation": 4 - ranks})
    assert table["mean_spearman"].tolist() == pytest.approx([1, -1, 1])
    assert table["same_winner"].tolist() == [1, 0, 1]
