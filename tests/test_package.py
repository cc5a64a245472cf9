import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import mvela

ROOT = Path(__file__).parents[1]


def modules_after(code):
    script = f"{code}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_mvela_or_its_command_loads_nothing_heavy():
    assert not {"numpy", "ConfigSpace", "rich"} & modules_after("import mvela, mvela.cli")


def test_solver_libraries_load_only_when_used():
    loaded = modules_after("import mvela; mvela.optimize, mvela.analyze, mvela.benchmarks")
    assert not {"smac", "optuna", "pymoo", "yahpo_gym", "onnxruntime", "sklearn"} & loaded


def test_a_short_default_run_loads_no_library_that_it_does_not_use():
    problem = "mvela.Problem(cs.ConfigurationSpace({'x': (0.0, 1.0)}), lambda c: c['x'] ** 2)"
    loaded = modules_after(
        f"import mvela, ConfigSpace as cs; mvela.optimize({problem}, 30, seed=0)"
    )
    assert {"mvela.solvers.gp", "mvela.features.model_probe"} <= loaded
    assert not {"smac", "pymoo", "optuna", "dask", "distributed"} & loaded
    assert not {"numba", "sklearn", "pandas", "joblib"} & loaded


def test_compiled_kernels_are_reused_by_the_next_process():
    script = """
import mvela, numpy as np
mvela.features.compute(np.random.rand(400, 2), np.random.rand(400))
stats = mvela.features.neighbours._sweep.compiled.stats
print(len(stats.cache_hits), len(stats.cache_misses))
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert runs[1].split() == ["1", "0"]


def test_every_public_name_resolves():
    assert all(getattr(mvela, name) for name in mvela.__all__)
    assert not hasattr(mvela, "missing")


def test_packages_that_clash_with_smac_are_not_required():
    required = " ".join(r for r in metadata.requires("mvela") if "extra ==" not in r)
    assert "smac" in required
    assert "pflacco" not in required
    assert "yahpo" not in required


PAGES = [
    p for p in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if "```python" in p.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, tmp_path, monkeypatch, request):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    if "yahpo" in code:
        request.getfixturevalue("yahpo_data")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(code, namespace)
    assert namespace["mvela"] is mvela


def test_each_package_of_the_api_page_is_an_attribute_after_importing_mvela():
    packages = re.findall(r"^::: (mvela\.\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert set(packages) <= {f"mvela.{name}" for name in mvela.__all__}
    assert "mvela.selection" in packages
