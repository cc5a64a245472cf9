import numpy as np
import pytest

import mvela
from mvela.core import kernels
from tests.spaces import svm_space


@pytest.mark.parametrize(("steps", "plain_calls"), [(kernels.PLAIN_STEPS // 20, 20), (10**6, 0)])
def test_kernels_are_compiled_after_many_small_calls_or_for_a_large_one(
    steps, plain_calls, monkeypatch
):
    monkeypatch.setattr(kernels.Kernel, "steps_so_far", 0)
    kernel = kernels.Kernel(lambda size: "plain", steps=lambda size: size)
    kernel.compiled = lambda size: "compiled"
    calls = [kernel(steps) for _ in range(plain_calls + 1)] + [kernel(1)]
    assert calls == ["plain"] * plain_calls + ["compiled"] * 2


@pytest.mark.parametrize("seed", range(5))
def test_plain_and_compiled_kernels_give_the_same_bits(seed, monkeypatch):
    """Otherwise a seeded run would depend on what the process has computed before."""
    rng = np.random.default_rng(seed)
    problem = mvela.Problem(svm_space(), lambda config: round(rng.normal(), seed))
    sample = mvela.sample(problem, 40, seed=seed)
    sets = [*mvela.features.catalogue.DEFAULT_SETS, "model_probe", "gcm"]
    results = []
    monkeypatch.setattr(kernels.Kernel, "steps_so_far", 0)
    for steps in (np.inf, -1):
        monkeypatch.setattr(kernels, "PLAIN_STEPS", steps)
        results.append(list(mvela.analyze(sample, sets=sets).values()))
    assert np.isfinite(results[0]).sum() > 40
    np.testing.assert_array_equal(*results)
