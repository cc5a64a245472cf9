"""The logs that mvela's own runs write."""

from pathlib import Path

from mvela.core.log_format import parse_log
from mvela.core.trials import CHECK, FINISHED, INTERRUPTED, PRUNED, end_trial, is_set_aside
from mvela.readers.runs import Log, Request, check_size, choose
from mvela.readers.serialised import space_from_dict


def log_from_run(path: Path, request: Request) -> Log:
    _, header, warm_start, own = parse_log(path.read_bytes())
    trials = warm_start + [trial for trial in own if not is_set_aside(trial)]
    check_size(len(trials))
    optimised = header.metric or "value"
    metrics = dict.fromkeys([optimised, *(name for trial in trials for name in trial.metrics)])
    asked = request.objective
    if asked is None or (asked == "value" and asked not in metrics):
        asked = optimised
    objective = choose("objective", "objective", asked, metrics)
    for number, trial in enumerate(trials):
        trial.label = f"trial {number}"
        if objective != optimised:
            trial.intermediate_values = ()  # they are of the metric that was optimised
            is_final = trial.state != PRUNED and not (trial.error and header.fidelity)
            if trial.state == FINISHED or (is_final and objective in trial.metrics):
                end_trial(trial, trial.metrics.get(objective), seconds=trial.seconds)
    maximize = dict(header.objectives or [(optimised, header.maximize)]).get(objective)
    left_out = {"failed during an outage": sum(trial.outage for trial in own)}
    left_out["repeated as a check"] = sum(t.proposer == CHECK and not t.outage for t in own)
    left_out[INTERRUPTED] = sum(trial.state == INTERRUPTED for trial in own)
    space = space_from_dict(header.space)
    log = Log("mvela run log", objective, maximize, trials, space=space, left_out=left_out)
    log.other_objectives = tuple(name for name, _ in header.objectives or () if name != objective)
    return log
