"""What all tests and docstring examples need. The tests' own fixtures are in tests/conftest.py."""

import os

import pytest

# Before NumPy loads: the spinning threads of tests that run side by side would fight for the cores.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def run_examples_in_a_temporary_folder(request: pytest.FixtureRequest) -> None:
    """An example can then save to a plain file name, as a user would."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
