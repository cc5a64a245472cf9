from . import (
    analysis as analysis,
    benchmarks as benchmarks,
    features as features,
    integrations as integrations,
    nn as nn,
    report as report,
    selection as selection,
    solvers as solvers,
    study as study,
)
from .analysis import Recipe as Recipe, analyze as analyze, analyze_many as analyze_many
from .analysis.preprocessing import preprocess as preprocess
from .core.all_failed import AllFailedError as AllFailedError
from .core.designs import sample as sample
from .core.problem import Problem as Problem
from .core.samples import Sample as Sample
from .core.trials import Trial as Trial
from .core.version import __version__ as __version__
from .features import Features as Features
from .optimizer.loop import Optimizer as Optimizer
from .optimizer.result import Decision as Decision, Result as Result
from .optimizer.run import optimize as optimize
from .readers import (
    read_space as read_space,
    read_trials as read_trials,
    write_space as write_space,
)
from .report import Report as Report, explain as explain
from .report.studies import report_study as report_study
from .selection import (
    Advice as Advice,
    Recommendation as Recommendation,
    Selector as Selector,
    advise as advise,
    recommend as recommend,
)
