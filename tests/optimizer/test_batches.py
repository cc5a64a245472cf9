import ConfigSpace as cs
import pytest

import mvela

SQUARE = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"solver": "pymoo", "budget": 120}, [50, 50, 20]),
        ({"solver": "random", "budget": 70}, [64, 6]),
        ({"solver": "auto", "budget": 9}, [7, 1, 1]),
        ({"solver": "optuna", "budget": 22, "design": 20}, [20, 1, 1]),
    ],
)
def test_designs_and_generations_come_in_batches_and_make_the_same_run(arguments, expected):
    sizes = []

    def objective(configs):
        sizes.append(len(configs))
        return [config["x"] for config in configs]

    batched = mvela.optimize(mvela.Problem(SQUARE, objective, vectorized=True), seed=0, **arguments)
    singly = mvela.optimize(mvela.Problem(SQUARE, lambda c: c["x"]), seed=0, **arguments)
    assert sizes == expected
    assert batched.history.configs == singly.history.configs


def test_a_batch_is_kept_whole_when_the_callback_raises():
    problem = mvela.Problem(SQUARE, lambda configs: [1.0] * len(configs), vectorized=True)
    with pytest.raises(ZeroDivisionError) as caught:
        mvela.optimize(problem, 30, solver="random", callback=lambda trial, value: 1 / 0)
    assert len(caught.value.history) == 30
