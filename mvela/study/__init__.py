"""Studies: run solvers on many problems, collect the results, and train selectors from them."""

from mvela.study.definition import Study
from mvela.study.results import Results, collect
from mvela.study.running import Status, run, status
from mvela.study.suites import suite_names
from mvela.study.training import train

__all__ = ["Results", "Status", "Study", "collect", "run", "status", "suite_names", "train"]
