"""Count right, undecided and wrong verdicts on problems whose answer is known.

Run from the repository's root: python -m experiments.report.findings
"""

import argparse
from pathlib import Path

import pandas as pd

from tests.report.known import KNOWN, findings, sampled

SIZES = (50, 300)
UNDECIDED = ("unclear", "no signal", "no clear winner", "no pattern")


def judged(first_seed: int, seeds: int) -> pd.DataFrame:
    rows = []
    for name, (_, truths) in KNOWN.items():
        for trials in SIZES:
            for seed in range(first_seed, first_seed + seeds):
                found, cautions = findings(sampled(name, trials, seed))
                verdicts = {topic: finding.verdict for topic, finding in found.items()}
                verdicts["Clustering"] = "clustered" if "cluster" in cautions else "even"
                for topic, truth in (truths | {"Clustering": "even"}).items():
                    verdict = verdicts.get(topic, "unclear")
                    undecided = verdict != truth and verdict in UNDECIDED
                    wrong = verdict != truth and not undecided
                    rows.append((name, topic, trials, verdict == truth, undecided, wrong))
    columns = ["problem", "topic", "trials", "right", "undecided", "wrong"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:3], sort=False).sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100, help="thresholds were set on 0 to 3")
    parser.add_argument("--seeds", type=int, default=20)
    table = judged(**vars(parser.parse_args()))
    table.to_csv(Path(__file__).with_suffix(".csv"))
    print(table[table["undecided"] + table["wrong"] > 0].to_string(), end="\n\n")
    print(table.groupby(["topic", "trials"], sort=False).sum().to_string())
