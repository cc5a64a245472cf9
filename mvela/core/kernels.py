"""Numerical loops that run as plain Python until compiling them pays.

Importing numba and loading its cache takes about half a second, and compiling after an install
takes several. A run of a few dozen trials is over sooner without. A kernel must give the same bits
either way, so it uses no `fastmath`, and writes a square as a product: Python's `**` calls `pow`.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

PLAIN_STEPS = 1_500_000  # in a process; Python takes about as long for them as numba to load
_LARGE_CALL = 150_000  # steps; such an input is rarely the last, so waiting would not pay


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate a function with `numba.njit`, with a cache on disk wherever one can be written."""
    import numba

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install with no home folder
            return numba.njit(**options)(function)

    return decorate


class Kernel:
    """A function that runs compiled from the first large call of any kernel, or after many small.

    `steps` takes the function's arguments, and estimates how often its innermost lines will run.
    """

    steps_so_far = 0.0  # of all kernels, since they share the cost of loading numba

    def __init__(self, function: Callable[..., Any], steps: Callable[..., float]) -> None:
        self.plain, self._steps = function, steps

    def __call__(self, *arguments: Any) -> Any:
        if Kernel.steps_so_far <= PLAIN_STEPS:
            steps = self._steps(*arguments)
            Kernel.steps_so_far += steps if steps < _LARGE_CALL else PLAIN_STEPS + 1
        return (self.plain if Kernel.steps_so_far <= PLAIN_STEPS else self.compiled)(*arguments)

    @cached_property
    def compiled(self) -> Any:
        import numba.extending

        # A kernel that calls another one then calls its compiled form.
        numba.extending.typeof_impl.register(Kernel, lambda other, _: numba.typeof(other.compiled))
        return compiled()(self.plain)


def kernel(steps: Callable[..., float] = lambda *_: 0) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorate a function as a `Kernel`. One that only other kernels call needs no `steps`."""
    return partial(Kernel, steps=steps)
