"""The story of `mvela demo`: tune in too narrow a range, read the advice, and follow it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import click

import mvela

FIRST_TRIALS = 30


def run_demo(run: Callable[..., "mvela.Result"], budget: int, **options: Any) -> None:
    """`run` is the command's own way to optimise, so its options apply once the advice is read."""
    from mvela.report.text import next_step_lines

    problem = mvela.benchmarks.demo(narrow=True)
    if budget <= FIRST_TRIALS:  # nothing would be left for following the advice
        run(problem, budget=budget, **options)
        return
    say = partial(click.echo, err=options["as_json"])
    components: Any = problem.space["components"]
    say(
        f"First, {FIRST_TRIALS} trials tune the accuracy of {problem.name},\n"
        f"with {components.lower} to {components.upper} principal components.\n"
    )
    first = mvela.optimize(problem, FIRST_TRIALS, seed=options["seed"])
    advice = mvela.advise(first.history, budget - FIRST_TRIALS)
    say("\n".join(next_step_lines(first.history, advice)))
    say("\nThe run goes on in the advised space, with those trials as its warm start.\n")
    advised = replace(problem, space=advice.space)
    second = run(advised, budget=advice.budget, warm_start=first.history, **options)
    say(f"\nThe accuracy went from {first.best_value:.3f} to {second.best_value:.3f}.")
