"""End an Optuna study once it has converged."""

import warnings
from contextlib import suppress

import optuna
from optuna.trial import TrialState

from mvela.optimizer.stopping import Convergence
from mvela.readers import read_trials

_ENDED = (TrialState.COMPLETE, TrialState.FAIL, TrialState.PRUNED)


class StudyStopper:
    """Trials from before this process, or before its last stop, count as a warm start."""

    def __init__(self) -> None:
        self._watched: dict[str, tuple[int, Convergence]] = {}  # with the trials that had ended
        self._has_warned = False

    def after_trial(self, study: optuna.Study) -> None:
        # Under Hyperband a sampler gets a subclass whose own method shows only one bracket.
        states = [t.state for t in optuna.Study.get_trials(study, deepcopy=False, states=_ENDED)]
        if TrialState.PRUNED in states or len(study.directions) > 1:
            if not self._has_warned:
                self._has_warned = True
                cause = "stop='converged' cannot judge pruned trials or several objectives"
                warnings.warn(f"{cause}, so it will not end this study.", stacklevel=1)
            return
        before, convergence = self._watched.get(study.study_name, (len(states) + 1, None))
        if convergence is None or before > len(states):  # also a new study under an old name
            convergence = Convergence(given=len(states))
        self._watched[study.study_name] = len(states), convergence
        with suppress(ValueError):  # the study has no success yet, or no parameter that varies
            convergence.update(len(states), lambda: read_trials(study))
        if convergence.is_reached:
            del self._watched[study.study_name]
            with suppress(RuntimeError):  # a loop of ask and tell is its caller's to end
                study.stop()
