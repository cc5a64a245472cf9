"""From any reader's runs to a sample."""

import pytest

from mvela.core.trials import FINISHED, Trial
from mvela.readers.assembly import assemble
from mvela.readers.runs import Log, Request
from mvela.report.wording import best_of, reading_lines


def assembled(feasible):
    runs = [Trial(x, {"x": x}, FINISHED, float(x), feasible=ok) for x, ok in enumerate(feasible)]
    log = Log("table", "loss", False, runs)
    return assemble(log, Request(None, None, None, None), "runs", False, None)


def test_an_infeasible_trial_is_never_the_best():
    sample = assembled([False, False, True, True, True])
    assert best_of(sample).value == best_of(sample).best_single_run == 2
    second = sample.trials[1]
    assert (second.feasible, second.metrics) == (False, {"loss": 1})
    assert "infeasible" in second.error
    assert "3 finished, 0 failed, 2 infeasible" in " ".join(reading_lines(sample))
    with pytest.raises(ValueError, match="every finished trial is infeasible"):
        assembled([False, False])
