"""What the examples in the docstrings need. The fixtures of the tests are in tests/conftest.py."""

import pytest


@pytest.fixture(autouse=True)
def run_examples_in_a_temporary_folder(request: pytest.FixtureRequest) -> None:
    """An example can then save to a plain file name, as a user would."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
