"""Time three whole commands beside another checkout of mvela, taking turns.

    python experiments/interface_speed/against_checkout.py OTHER_CHECKOUT [REPEATS]

The table has median seconds. `analyze` and `optimize` run warm. The demo runs as after an install,
with byte-compiled sources and an empty numba cache, and the time in its objective is subtracted.
Processor seconds suffer less from other work on the machine; the demo's include its objective.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from inputs import Inputs

HERE = Path(__file__).resolve().parent
OBJECTIVE = """
def loss(config):
    return sum(value for value in config.values() if not isinstance(value, str))
"""


def commands(folder: Path) -> dict[str, list]:
    inputs = Inputs(500, 10, folder)
    (folder / "trivial.py").write_text(OBJECTIVE)
    run = ["--space", inputs.space_file, "--budget", 30, "--seed", 0]
    return {
        "analyze": ["analyze", inputs.csv, "--html", "report.html"],
        "optimize": ["optimize", "trivial:loss", *run],
        "first demo": ["demo", "--json"],
    }


def processor_seconds() -> float:
    return os.times().children_user + os.times().children_system


def seconds_taken(checkout: Path, arguments: list, folder: Path) -> tuple[float, float]:
    is_demo = arguments[0] == "demo"
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    if is_demo:
        environment["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
    command = [sys.executable, "-m", "mvela", *map(str, arguments)]
    started, spent = time.perf_counter(), processor_seconds()
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=True)
    seconds = time.perf_counter() - started
    in_objective = json.loads(done.stdout)["evaluation_seconds"] if is_demo else 0
    return seconds - in_objective, processor_seconds() - spent


def main(other: str, repeats: str = "7") -> None:
    checkouts = {"other": Path(other).resolve(), "this": HERE.parents[1]}
    for checkout in checkouts.values():
        subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "mvela"], check=True)
    with tempfile.TemporaryDirectory() as name:
        rows = [
            (repeat, command, side, *seconds_taken(checkout, arguments, Path(name)))
            for command, arguments in commands(Path(name)).items()
            for repeat in range(1 + int(repeats))
            for side, checkout in checkouts.items()
        ]
    runs = pd.DataFrame(rows, columns=["repeat", "command", "checkout", "wall", "processor"])
    timed = runs[runs["repeat"] > 0]  # the first round fills the caches
    timed = timed.melt(["command", "checkout"], ["wall", "processor"], "clock", "seconds")
    table = timed.pivot_table("seconds", ["command", "clock"], "checkout", "median", sort=False)
    table["ratio"] = table["this"] / table["other"]
    table.to_csv(HERE / "against_checkout.csv", float_format="%.2f")
    print(table.round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
