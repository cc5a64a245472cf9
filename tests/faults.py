"""A training script that misbehaves on demand, and three kinds of job that tune it."""

import io
import os
import shlex
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import ConfigSpace as cs

import mvela
from mvela.cli import main

# It notes its calls as empty files, which even a limit on the size of files allows.
SCRIPT = """
cd "$(dirname "$0")"
[ -e outage ] && { echo "the database is down" >&2; exit 1; }
mv hang "hung-$1" 2>/dev/null && { setsid sh -c 'sleep 600; :' "$0" & wait; }
sleep 0.02
touch "finished/$1 $$"
echo "$1"
"""
SPACE = cs.ConfigurationSpace({"x": (0.0, 1.0)})
TASK_BUDGET = 8


def problem(folder):
    def objective(config):
        script = ["sh", f"{folder}/train.sh", repr(config["x"])]
        return float(subprocess.run(script, capture_output=True, check=True).stdout)

    return mvela.Problem(SPACE, objective)


def study(folder, tasks, trial_timeout=None):
    content = {"problems": {"source": "tests.faults:problem", "folder": str(folder)}}
    content |= {"solvers": "random", "budgets": TASK_BUDGET, "seeds": tasks}
    content |= {"results": f"{folder}/results", "trial_timeout": trial_timeout}
    return mvela.study.Study.from_dict(content, Path(__file__).parents[1])


def through_the_api(folder, budget=10_000, **options):
    log = folder / "run.jsonl"
    print(mvela.optimize(problem(folder), budget, solver="random", log=log, **options))


def through_the_command(folder, budget=10_000, **options):
    line = ["optimize", "--command", f"sh {shlex.quote(str(folder))}/train.sh {{x}}"]
    line += ["--space", f"{folder}/space.json", "--log", f"{folder}/run.jsonl"]
    line += ["--budget", str(budget), "--solver", "random"]
    main(line + [f"--{name.replace('_', '-')}={value}" for name, value in options.items()])


def as_a_study(folder, tasks=24, trial_timeout=None, **options):
    print(mvela.study.run(study(folder, tasks, trial_timeout), **options or {"workers": 1}))


def job(kind, folder, options, report):
    """The main function of a process. It sends all that it printed or raised."""
    os.environ["MVELA_TEST_JOB"] = str(folder)
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            kind(folder, **options)
        except BaseException as error:
            print(repr(error))
    report.send(printed.getvalue()[-5000:])
