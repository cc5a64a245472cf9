"""The logs that mvela's own runs write."""

from pathlib import Path

from mvela.core.run_log import parse
from mvela.readers.runs import FINISHED, Log, Request, Run, check_size, choose
from mvela.readers.spaces import space_from_dict


def log_from_run(path: Path, request: Request) -> Log:
    header, entries, _ = parse(path.read_bytes())
    check_size(len(entries))
    runs = [
        Run(f"trial {n}", FINISHED, value, config, error=error, seconds=seconds, proposer=proposer)
        for n, (config, (value, error, seconds), proposer) in enumerate(entries)
    ]
    objective = choose("objective", "objective", request.objective, ["value"])
    return Log(
        "mvela run log", objective, header.maximize, runs, space=space_from_dict(header.space)
    )
