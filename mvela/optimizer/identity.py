"""Whether an objective is still the one whose trials were stored."""

import hashlib
import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from mvela.core.trials import CHECK, FINISHED, Trial
from mvela.optimizer.command import Command

_REPEATS = 3  # that must agree, before another value is put down to the code and not to chance
_TOLERANCE = 1e-3  # relative; another machine may round differently


def qualified_name(objective: Callable[..., Any]) -> str:
    """Such as "train:loss". A partial goes by its function, and any other object by its class."""
    while isinstance(objective := inspect.unwrap(objective), partial):
        objective = objective.func
    named = objective if hasattr(objective, "__qualname__") else type(objective)
    return f"{named.__module__}:{named.__qualname__}"


def are_different_functions(*names: str | None) -> bool:
    """A script's functions are in the module __main__ until another script imports them."""
    if None in names:
        return False
    modules, _, functions = zip(*(str(name).partition(":") for name in names), strict=True)
    return len(set(functions)) > 1 or len(set(modules) - {"__main__"}) > 1


def code_digest(objective: Callable[..., Any]) -> str:
    """It changes with the objective's code, and with that of its module's functions that it calls.

    A change is only a reason to call `changed_value`, since an edit may be a harmless repair.
    """
    return hashlib.sha256(repr(list(_parts(objective, set()))).encode()).hexdigest()[:16]


def changed_value(trials: Iterable[Trial], evaluate: Callable[[Trial], Trial]) -> str | None:
    """Run the quickest success again, and say so if it now reliably gives another value."""
    if not (successes := quickest_first(trials)):
        return None
    stored, values = successes[0], set()
    for _ in range(_REPEATS):
        again = evaluate(Trial(-1, dict(stored.config), proposer=CHECK))
        values.add(again.value)
        is_same = math.isclose(again.value, stored.value, rel_tol=_TOLERANCE)
        if is_same or again.state != FINISHED or len(values) > 1:
            return None
    return f"it now gives {again.value:g} at {stored.config}, where it gave {stored.value:g}"


def quickest_first(trials: Iterable[Trial]) -> list[Trial]:
    successes = (trial for trial in trials if trial.state == FINISHED)
    return sorted(successes, key=lambda trial: trial.seconds if trial.seconds >= 0 else math.inf)


def _parts(item: Any, seen: set[int]) -> Iterator[Any]:
    if item is None or isinstance(item, int | float | str):
        yield item
    elif isinstance(item, Command):
        yield from item.scripts()
    elif isinstance(item, CodeType):
        yield item.co_code, item.co_names
        yield from _parts(item.co_consts, seen)
    elif isinstance(item, tuple):
        for entry in item:
            yield from _parts(entry, seen)
    elif isinstance(item, partial):
        yield from _parts((item.func, item.args, tuple(item.keywords.values())), seen)
    elif isinstance(item, FunctionType):
        if id(item) not in seen:
            seen.add(id(item))
            used = (item.__globals__.get(name) for name in item.__code__.co_names)
            own = (f for f in used if inspect.isfunction(f) and f.__module__ == item.__module__)
            wrapped = getattr(item, "__wrapped__", None)
            yield from _parts((item.__code__, item.__defaults__, wrapped, *own), seen)
    elif callable(item):  # a bound method, or an object of a class with __call__
        method = getattr(item, "__func__", None) or type(item).__call__
        yield from _parts(method if inspect.isfunction(method) else None, seen)
