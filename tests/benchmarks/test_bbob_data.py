import pytest

from mvela.benchmarks import bbob_properties, twelve_solvers


def test_the_table_gives_the_published_single_best_solver(bbob_data):
    table = twelve_solvers(bbob_data)
    means = table.relative_ert.mean()
    assert table.relative_ert.shape == (96, 12) and {"MLSL", "HMLSL"} < set(means.index)
    assert (means.idxmin(), round(means.min(), 2)) == ("HCMA", 30.37)


def test_a_design_is_charged_in_units_of_the_best_ert(bbob_data):
    table = twelve_solvers(bbob_data)
    assert table.best_ert[1, 2] == pytest.approx(6)
    assert table.charged(3).loc[(1, 2), "HCMA"] == pytest.approx(2)
    assert table.charged().min(axis=1).mean() == pytest.approx(4.07, abs=0.005)


def test_properties_have_one_row_a_function(bbob_data):
    labels = bbob_properties()
    assert list(labels.index) == list(range(1, 25))
    assert labels.loc[[1, 3], "multimodality"].tolist() == ["none", "high"]


def test_a_missing_or_wrong_file_names_its_origin(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"GeoPAS.*MVELA_BBOB_DATA"):
        twelve_solvers(tmp_path)
    (tmp_path / "high_level_properties.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="lacks the columns"):
        bbob_properties(tmp_path)
