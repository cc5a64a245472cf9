"""Expected running times of 32 variants of CMA-ES on the 2-D BBOB functions, run with modcma."""

from itertools import product

import ioh
import numpy as np
import pandas as pd
from modcma import c_maes

from mvela.selection import ert

options = c_maes.options
# Each module is off or on: its short name, its attribute and its two values.
MODULES = {
    "active": ("active", False, True),
    "elitist": ("elitist", False, True),
    "mirrored": ("mirrored", options.Mirror.NONE, options.Mirror.MIRRORED),
    "tpa": ("ssa", options.StepSizeAdaptation.CSA, options.StepSizeAdaptation.TPA),
    "bipop": ("restart_strategy", options.RestartStrategy.IPOP, options.RestartStrategy.BIPOP),
}
INSTANCES = range(1, 6)
PRECISION = 1e-2
STEP = 2.0


def running_times(function: int, repeats: int, budget: int, series: int) -> pd.Series:
    """Each variant's ERT, infinite if it never succeeds. Another `series` has other seeds."""
    times = {}
    for number, switches in enumerate(product((0, 1), repeat=len(MODULES))):
        modules = c_maes.parameters.Modules()
        modules.bound_correction = options.CorrectionMethod.SATURATE
        for on, (attribute, *values) in zip(switches, MODULES.values(), strict=True):
            setattr(modules, attribute, values[on])
        rng = np.random.default_rng([function, series, number])
        runs = [
            _run(modules, ioh.get_problem(function, instance, 2), budget, rng)
            for instance in list(INSTANCES) * repeats
        ]
        name = "+".join(name for on, name in zip(switches, MODULES, strict=True) if on)
        times[name or "plain"] = ert(*zip(*runs, strict=True))
    return pd.Series(times, name=function)


def _run(
    modules: c_maes.parameters.Modules,
    problem: ioh.problem.BBOB,
    budget: int,
    rng: np.random.Generator,
) -> tuple[int, bool]:
    """The evaluations spent, up to the end of the last generation, and whether they sufficed."""
    c_maes.utils.set_seed(int(rng.integers(2**31)))
    target, box = problem.optimum.y + PRECISION, {"lb": problem.bounds.lb, "ub": problem.bounds.ub}
    settings = c_maes.parameters.Settings(
        2, modules, target, budget=budget, sigma0=STEP, x0=rng.uniform(-4, 4, 2), **box
    )
    c_maes.ModularCMAES(c_maes.Parameters(settings)).run(problem)
    return problem.state.evaluations, problem.state.current_best.y <= target
