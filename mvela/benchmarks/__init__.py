"""Named problems."""

from mvela.benchmarks.bbob_data import bbob_properties, twelve_solvers
from mvela.benchmarks.bbob_labels import mersmann_properties
from mvela.benchmarks.bbob_problems import bbob, bbob_mixint
from mvela.benchmarks.demo import demo
from mvela.benchmarks.generator import generated
from mvela.benchmarks.real.tasks import RealTask, real_task
from mvela.benchmarks.real.variants import real_variant
from mvela.benchmarks.sklearn_tasks import sklearn_task
from mvela.benchmarks.tables import hpo_table, hpo_table_datasets
from mvela.benchmarks.variants import bbob_categorical, bbob_conditional, with_noise
from mvela.benchmarks.yahpo_data import fetch_yahpo
from mvela.benchmarks.yahpo_problems import yahpo, yahpo_instances
from mvela.benchmarks.yahpo_variants import yahpo_variant

__all__ = [
    "RealTask",
    "bbob",
    "bbob_categorical",
    "bbob_conditional",
    "bbob_mixint",
    "bbob_properties",
    "demo",
    "fetch_yahpo",
    "generated",
    "hpo_table",
    "hpo_table_datasets",
    "mersmann_properties",
    "real_task",
    "real_variant",
    "sklearn_task",
    "twelve_solvers",
    "with_noise",
    "yahpo",
    "yahpo_instances",
    "yahpo_variant",
]
