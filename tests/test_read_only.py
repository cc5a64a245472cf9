import os
import shutil
import subprocess
import sys
from pathlib import Path

import mvela

SCRIPT = """
import mvela
import mvela.features.cells.bt, mvela.features.classifiers.discriminants, mvela.models.shapley
from ConfigSpace import ConfigurationSpace

problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
history = mvela.optimize(problem, 14, seed=0).history
mvela.analyze(history, sets="ela_distr")
print(mvela.__file__, "<img" in mvela.explain(history).to_html())
"""


def test_a_read_only_install_with_no_home_folder_runs(tmp_path):
    """Permissions do not bind an administrator, so files stand where the caches would go."""
    package = tmp_path / "mvela"
    shutil.copytree(mvela.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    caches = ("XDG_", "NUMBA_", "MPL")
    environment = {name: text for name, text in os.environ.items() if not name.startswith(caches)}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.split() == [str(Path(package, "__init__.py")), "True"]
