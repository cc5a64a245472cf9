"""Named problems."""

from mvela.benchmarks.demo import demo
from mvela.benchmarks.yahpo_data import fetch_yahpo
from mvela.benchmarks.yahpo_problems import yahpo, yahpo_instances

__all__ = ["demo", "fetch_yahpo", "yahpo", "yahpo_instances"]
