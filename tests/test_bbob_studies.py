"""The quick mode of each study in docs/bbob.md."""

from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from experiments.bbob_common import Output
from mvela.analysis.nearest import ATLAS_FILE
from mvela.analysis.properties import MODEL_FILE

EXPERIMENTS = Path(__file__).parents[1] / "experiments"
# The outside data that each study needs, one of its tables, and what holds for every row of that.
STUDIES = {
    "feature_selection": (None, "fronts", "0 <= fresh_error <= 1 and evaluations >= 30"),
    "properties": (None, "accuracy", "separable > 0.5"),
    "normalisation": ("bbob_data", "changed", "normalised_shift == 0 and normalised_scale == 0"),
    "twelve_solvers": ("bbob_data", "relative_ert", "1 <= geometric_mean <= `mean`"),
    "hpo_and_bbob": ("yahpo_data", "ranks", "1 <= hpo <= 2"),
    "mixed_integer": (None, "recognition", "0 < f1 <= 1"),
    "design_size": (None, "summary", "0 <= recognised <= 1 and repeatable <= 1"),
}


@pytest.mark.parametrize("study", STUDIES)
def test_a_quick_run_writes_what_is_committed(study, tmp_path, request):
    data, table, condition = STUDIES[study]
    if data:
        request.getfixturevalue(data)
    if study == "twelve_solvers":
        pytest.importorskip("torch")
    shipped = [path.read_bytes() for path in (ATLAS_FILE, MODEL_FILE)]
    import_module(f"experiments.{study}.run").run(Output(tmp_path, quick=True))

    assert shipped == [path.read_bytes() for path in (ATLAS_FILE, MODEL_FILE)]
    assert pd.read_csv(tmp_path / f"{table}.csv").eval(condition).all()
    assert list(tmp_path.glob("*.png"))
    for path in (*tmp_path.glob("*.csv"), *tmp_path.glob("*.png")):
        assert (EXPERIMENTS / study / path.name).is_file()
