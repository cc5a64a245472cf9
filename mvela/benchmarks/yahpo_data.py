"""Where YAHPO Gym's data lie, and their download."""

import hashlib
import os
from collections.abc import Callable, Iterable
from http.client import HTTPException
from importlib import resources
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from platformdirs import user_data_path

from mvela.core import checks
from mvela.core.files import written_whole

COMMIT = "efdab9072f63bd680396cd4b78b927c4a0caaad3"
SOURCE = f"https://raw.githubusercontent.com/slds-lmu/yahpo_data/{COMMIT}"
_TIMEOUT_SECONDS = 60

# The git blob id of each file at that commit, by its path.
BLOB_IDS = {
    path: blob_id
    for blob_id, path in map(
        str.split, (resources.files(__package__) / "yahpo_blobs.txt").read_text().splitlines()
    )
}
SCENARIOS = tuple(dict.fromkeys(path.partition("/")[0] for path in BLOB_IDS))

Folder = str | os.PathLike[str] | None


def data_folder(data: Folder = None) -> Path:
    """The given folder, else `$MVELA_YAHPO_DATA`, else one in the user's data directory."""
    chosen = data or os.environ.get("MVELA_YAHPO_DATA") or user_data_path("mvela") / "yahpo_data"
    return Path(chosen).expanduser().absolute()


def data_file(scenario: str, name: str, data: Folder) -> Path:
    """Return the path of a scenario's file, or say how to get it."""
    checks.one_of("YAHPO scenario", scenario, SCENARIOS)
    path = data_folder(data) / scenario / name
    if not path.is_file():
        where = f" --data {data}" if data else ""
        raise FileNotFoundError(
            f"{path} is missing. Run `mvela data fetch {scenario}{where}` to download it, or set "
            "MVELA_YAHPO_DATA to a copy of github.com/slds-lmu/yahpo_data."
        )
    return path


def fetch_yahpo(
    scenarios: Iterable[str] | None = None,
    *,
    data: Folder = None,
    source: str = SOURCE,
    on_file: Callable[[str], None] | None = None,
) -> Path:
    """Download the data of YAHPO Gym's scenarios.

    Files that are already right are kept, so a second call resumes the first. A download replaces
    a file only once it has matched its checksum.

    Parameters
    ----------
    scenarios : list of str, optional
        The scenarios to download, such as "rbv2_xgboost". By default all are.
    data : path, optional
        The folder of the data. By default it is the one that `$MVELA_YAHPO_DATA` names, or else
        one in the user's data directory, which `mvela data fetch` fills.
    source : str
        The address under which the files lie. Give another one to use a mirror.
    on_file : callable, optional
        It is called with the relative path of each file that is done.

    Returns
    -------
    Path
        The folder of the data.

    Examples
    --------
    >>> fetch_yahpo(["iaml_glmnet"], data="yahpo_data").name  # doctest: +SKIP
    'yahpo_data'

    The names are checked before anything is downloaded.

    >>> fetch_yahpo(["xgboost"])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: Unknown YAHPO scenario 'xgboost'...
    """
    folder = data_folder(data)
    for path in files_of(scenarios):
        target = folder / path
        if not (target.is_file() and _blob_id(target.read_bytes()) == BLOB_IDS[path]):
            target.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(target) as file:
                file.write(_download(f"{source.rstrip('/')}/{path}", BLOB_IDS[path]))
        if on_file:
            on_file(path)
    return folder


def files_of(scenarios: Iterable[str] | None) -> list[str]:
    wanted = [scenarios] if isinstance(scenarios, str) else list(scenarios or SCENARIOS)
    for scenario in wanted:
        checks.one_of("YAHPO scenario", scenario, SCENARIOS)
    return [path for path in BLOB_IDS if path.partition("/")[0] in wanted]


def _download(url: str, blob_id: str) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):
            error.close()  # it holds the connection
        raise OSError(f"Cannot download {url}: {error}. Run again to resume.") from error
    if _blob_id(content) != blob_id:
        raise OSError(f"{url} does not match its checksum {blob_id}, so it was not saved.")
    return content


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
