import os
import shlex
import sys

import ConfigSpace as cs
import pytest

from mvela.optimizer.command import Command

SPACE = cs.ConfigurationSpace({"model.kind": ["a b; rm", "{lr}"], "lr": (-1.0, 1.0), "k": (1, 9)})
SPACE.add(cs.EqualsCondition(SPACE["k"], SPACE["model.kind"], "a b; rm"))
PYTHON = shlex.quote(sys.executable)


@pytest.mark.parametrize(
    ("template", "with_k", "without_k"),
    [
        ("--k {k} -v", ["--k", "3", "-v"], ["-v"]),
        ("-v --k={k}", ["-v", "--k=3"], ["-v"]),
        ("file {k}", ["file", "3"], ["file"]),
        ("--a=1 k={k}", ["--a=1", "k=3"], ["--a=1"]),
        ("-k {k} {k} -1 {k}", ["-k", "3", "3", "-1", "3"], ["-1"]),
        ("""--json '{{"k": {k}}}'""", ["--json", '{"k": 3}'], []),
    ],
)
def test_each_value_is_one_argument_and_an_inactive_one_takes_its_option_along(
    template, with_k, without_k
):
    command = Command(f"{PYTHON} {{model.kind}} {{lr}} {template}", SPACE)
    active = command.arguments({"model.kind": "a b; rm", "lr": -1e-05, "k": 3})
    assert active[1:] == ["a b; rm", "-0.00001", *with_k]
    assert command.arguments({"model.kind": "{lr}", "lr": 0.5})[1:] == ["{lr}", "0.5", *without_k]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("no-such-program {lr} {k}", "must start with a program"),
        ("", "must start with a program"),
        (f"{PYTHON} '{{lr}} {{k}}", "cannot be split"),
        (f"{PYTHON} {{lr}} {{k}} | tail -1", "No shell"),
        (f"{PYTHON} {{rate}} {{k}}", "has {rate}, but the space"),
        (f"{PYTHON} {{k}}", "lacks {lr}"),
    ],
)
def test_a_line_that_cannot_work_is_refused_at_once(line, message):
    with pytest.raises(ValueError, match=message):
        Command(line, SPACE)


def run_script(script):
    return Command(f"sh -c {shlex.quote(script)} {{lr}} {{k}}", SPACE)({"lr": 0.5})


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
@pytest.mark.parametrize(
    ("script", "result"),
    [
        ("echo 1; echo epoch 2; echo $0; echo done; echo 9 >&2", 0.5),
        ("""echo 1; echo '{{"loss": 2}}'; echo '{{broken'; echo '[3]'""", {"loss": 2}),
        (r"printf '10%%\r\377\r\033[32m 1e-3 \033[0m'", 0.001),
        ("seq 100000", 100000),
    ],
)
def test_the_result_is_the_last_line_that_is_a_number_or_an_object(script, result):
    assert run_script(script) == result


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_a_failure_has_its_status_and_the_end_of_its_error_output():
    with pytest.raises(ChildProcessError, match=r"(?s)Exit status 3\. 1000.*with:\n971\n.*1000$"):
        run_script("echo 1; seq 1000 >&2; exit 3")
    with pytest.raises(ValueError, match="No line of output is a number"):
        run_script("echo loss: 1")
