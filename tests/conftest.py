import os
from pathlib import Path

import pytest


def _folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs outside files: set {variable}")
    return Path(os.environ[variable])


@pytest.fixture
def yahpo_data():
    return _folder_from("MVELA_YAHPO_DATA")


@pytest.fixture
def user_files():
    return _folder_from("MVELA_USER_FILES")


@pytest.fixture
def bbob_data():
    return _folder_from("MVELA_BBOB_DATA")


@pytest.fixture
def generation_data():
    return _folder_from("MVELA_GENERATION_DATA")
