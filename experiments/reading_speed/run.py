"""Time each reader beside another checkout of mvela, taking turns.

    python experiments/reading_speed/run.py OTHER_CHECKOUT [FOLDER_THAT_KEEPS_THE_INPUTS]

The table has the least processor seconds of three runs, without imports. MVELA_USER_FILES must
hold spaces/sparrow_to_riss_old.pcs, the space of 222 parameters. The other checkout writes the
inputs, so that both can read them.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
TIMER = """
import gc, sys, time
import mvela, optuna.storages, openpyxl, pandas, pyarrow.parquet
for path in map(str.strip, sys.stdin):
    options = {"objective": "loss", "maximize": False} if "plain" in path else {}
    gc.collect()
    started = time.process_time()
    try:
        mvela.read_space(path) if "space-" in path else mvela.read_trials(path, **options)
        outcome = "read"
    except ValueError:
        outcome = "refused"
    print(time.process_time() - started, outcome, flush=True)
"""


def python_in(checkout: Path, *arguments: object) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *arguments], env=environment, cwd=checkout, **pipes)


def seconds(timer: subprocess.Popen, path: Path) -> tuple[float, str]:
    print(path, file=timer.stdin, flush=True)
    spent, outcome = timer.stdout.readline().split()
    return float(spent), outcome


def compare(other: Path, folder: Path) -> list[dict[str, str]]:
    if not any(folder.iterdir()):
        with python_in(other, HERE / "inputs.py", folder) as writer:
            writer.communicate()
    rows = []
    with python_in(other, "-c", TIMER) as theirs, python_in(HERE.parents[1], "-c", TIMER) as ours:
        for path in sorted(folder.iterdir()):
            runs = [(seconds(theirs, path), seconds(ours, path)) for _ in range(REPEATS)]
            (before, _), (now, outcome) = map(min, zip(*runs, strict=True))
            times = {"other_s": f"{before:.3f}", "this_s": f"{now:.3f}"}
            rows.append(
                {"file": path.name, **times, "speed_up": f"{before / now:.2f}", "outcome": outcome}
            )
            print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = compare(Path(sys.argv[1]).resolve(), Path([*sys.argv[2:], scratch][0]).resolve())
    with (HERE / "timings.csv").open("w", newline="") as file:
        output = csv.DictWriter(file, table[0], lineterminator="\n")
        output.writeheader()
        output.writerows(table)
