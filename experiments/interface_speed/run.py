"""Time each public call and command at four sizes, with peak memory. This needs Linux.

Arguments are patterns: only the rows that match are measured again. docs/timings.md gets the table.
"""

import ctypes
import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import calls
import optuna
import pandas as pd
from inputs import Inputs

from mvela.core import kernels

HERE = Path(__file__).parent
TABLE, PAGE = HERE / "timings.csv", HERE.parents[1] / "docs" / "timings.md"
SIZES = {
    "30 x 5": (30, 5),
    "200 x 10": (200, 10),
    "2,000 x 10": (2000, 10),
    "200 x 100": (200, 100),
}
SECTIONS = {
    "Samples, features and reports": calls.SAMPLES,
    "Runs": calls.RUNS,
    "Selectors and studies": calls.SELECTION,
    "Neural methods": calls.NEURAL,
    "Benchmarks": calls.BENCHMARKS,
    "Commands": calls.COMMANDS,
}
# Linux charges a child with its parent's memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def kilobytes(field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def time_call(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the kilobytes by which the process grew at most."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, started = kilobytes("VmRSS"), time.perf_counter()
    call()
    return time.perf_counter() - started, kilobytes("VmHWM") - before


def time_command(arguments: list) -> tuple[float, float]:
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "mvela", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parents[1])])}
    seconds, peak = subprocess.check_output(command, env=environment, text=True).split()
    return float(seconds), float(peak)


def measure(name: str, entry: Callable, inputs: dict[str, Inputs]) -> dict[str, float]:
    """A size that is refused, as outside a stated limit, gets NaN."""
    timer, row = time_command if name in calls.COMMANDS else time_call, {"MB": 0.0}
    for size, each in inputs.items():
        try:
            if timer is time_call and len(row) == 1:
                entry(each)()  # imports and compiles
            row[size], peak = timer(entry(each))
            row["MB"] = max(row["MB"], peak / 1024)
        except ValueError as refusal:
            print(f"{name} at {size}: {refusal}")
    return row


def spelled(seconds: float) -> str:
    if pd.isna(seconds):
        return "refused"
    return (
        f"{float(f'{seconds:.2g}'):g} s"
        if seconds >= 0.995
        else f"{float(f'{1000 * seconds:.2g}'):g} ms"
    )


def write_page(table: pd.DataFrame) -> None:
    lines = [PAGE.read_text("utf-8").partition("\n## ")[0]]
    for title, entries in SECTIONS.items():
        lines += [
            f"## {title}\n",
            f"| | {' | '.join(SIZES)} | MB |",
            "|---" * (len(SIZES) + 2) + "|",
        ]
        for name, row in table.reindex(entries).dropna(how="all").iterrows():
            lines.append(f"| {name} | {' | '.join(map(spelled, row[:-1]))} | {row['MB']:.0f} |")
        lines.append("")
    PAGE.write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    kernels.PLAIN_STEPS = -1  # compile at once, as a process does that has run for a while
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    table = (
        pd.read_csv(TABLE, index_col=0) if TABLE.exists() else pd.DataFrame(columns=[*SIZES, "MB"])
    )
    entries = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
    with tempfile.TemporaryDirectory() as folder:
        inputs = {
            name: Inputs(*size, Path(tempfile.mkdtemp(dir=folder))) for name, size in SIZES.items()
        }
        for name, entry in entries.items():
            if re.search("|".join(sys.argv[1:]), name):
                table.loc[name] = pd.Series(measure(name, entry, inputs))
                print(name, table.loc[name].round(3).tolist(), flush=True)
                table.reindex(entries).dropna(how="all").to_csv(TABLE, float_format="%.4g")
    write_page(table)
