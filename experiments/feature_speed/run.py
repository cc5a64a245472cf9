"""Time the default feature sets against pflacco and orivex, on one thread and warm.

Each peer is installed by name into its own environment under work/. Run this with Python 3.11,
the newest that pflacco supports, on an idle machine.
"""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
WORK = HERE / "work"
PEERS = {"pflacco": "pflacco==1.2.2", "orivex": "orivex==0.1.0"}
SIZES = [(100, 2), (250, 5), (700, 14), (2000, 20), (5000, 10)]
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# The peers start their tours at different rows, and pflacco's rule for peaks is faulty.
INCOMPARABLE = ("ic.", "ela_distr.number_of_peaks")


def python_for(library: str) -> Path:
    if library not in PEERS:
        return Path(sys.executable)
    folder = WORK / library
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "-q", PEERS[library]], check=True)
        (folder / "ready").touch()
    return python


def measure(library: str, sample: Path) -> dict:
    command = [python_for(library), HERE / "timer.py", library, sample]
    return json.loads(subprocess.check_output(command, env=ONE_THREAD))


def compare(rows: int, columns: int) -> dict:
    rng = np.random.default_rng(rows)
    X = rng.random((rows, columns))
    shifted = 10 * (X - rng.random(columns))
    y = (shifted**2 - 10 * np.cos(2 * np.pi * shifted)).sum(axis=1)  # Rastrigin's function
    np.save(WORK / "sample.npy", np.c_[X, (y - y.min()) / np.ptp(y)])

    row: dict = {"rows": rows, "columns": columns}
    for peer, ours in (("pflacco", "mvela"), ("orivex", "mvela_shared")):
        theirs, mine = (measure(library, WORK / "sample.npy") for library in (peer, ours))
        both = mine["values"].keys() & theirs["values"].keys()
        names = [name for name in both if not name.startswith(INCOMPARABLE)]
        a, b = (np.array([side["values"][n] for n in names], float) for side in (mine, theirs))
        row[f"{peer}_ms"], row[f"{ours}_ms"] = theirs["ms"], mine["ms"]
        row[f"{peer}_ratio"] = theirs["ms"] / mine["ms"]
        row[f"{peer}_largest_difference"] = np.max(abs(a - b) / np.maximum(1, abs(b)))
    return row


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    table = pd.DataFrame([compare(*size) for size in SIZES])
    table.to_csv(HERE / "peers.csv", index=False, float_format="%.4g")
    print(table.to_string(index=False, float_format="%.4g"))
