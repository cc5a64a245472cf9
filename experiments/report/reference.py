"""Measure YAHPO Gym problems as a report does, and ship the values that reports compare with."""

import json
import math
from collections import defaultdict

import numpy as np

import mvela
from mvela.analysis.evidence import REFERENCE_FILE
from mvela.analysis.survey import Survey
from mvela.benchmarks import yahpo, yahpo_instances
from mvela.report.findings import findings_of

PROBLEMS = {"rbv2_rpart": 20, "rbv2_xgboost": 20, "lcbench": 20, "iaml_glmnet": 4}
SIZES = (30, 100, 300, 1000)
MIN_PROBLEMS = 15  # that must have a measure, for a percentile to mean something

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    values = {size: defaultdict(list) for size in SIZES}
    for scenario, count in PROBLEMS.items():
        for seed, instance in enumerate(
            rng.choice(yahpo_instances(scenario), count, replace=False)
        ):
            design = mvela.sample(yahpo(scenario, str(instance)), max(SIZES), seed=seed)
            for size in SIZES:
                for finding in findings_of(Survey(design.head(size), seed)):
                    for measure in finding.evidence:
                        if math.isfinite(measure.value):
                            values[size][measure.name].append(float(f"{measure.value:.3g}"))
    lines = [
        f'"{size}": {{\n'
        + ",\n".join(
            f'  "{name}": {json.dumps(sorted(found))}'
            for name, found in measures.items()
            if len(found) >= MIN_PROBLEMS
        )
        + "}"
        for size, measures in values.items()
    ]
    REFERENCE_FILE.write_text("{" + ",\n".join(lines) + "}\n", encoding="utf-8")
