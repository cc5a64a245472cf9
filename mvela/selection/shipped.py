"""The selectors that ship with mvela, and what a `selector=` argument stands for."""

from functools import cache
from pathlib import Path
from typing import TypeAlias

from mvela.core import checks
from mvela.selection.selector import Selector

_FOLDER = Path(__file__).parent
_NAMED_FILES = {"thesis": _FOLDER / "thesis.npz"}
_loaded = cache(Selector.load)

# A selector, or the name of one that ships with mvela.
SelectorLike: TypeAlias = Selector | str


def default_selector() -> Selector:
    """Return the selector that `solver="auto"` and `recommend` use unless they are given another.

    Returns
    -------
    Selector
        It is fitted, and shared between all callers.

    Examples
    --------
    >>> default_selector().single_best
    'gp'
    """
    return _loaded(_FOLDER / "default.npz")


def shipped_file(name: str) -> Path | None:
    """The file of the shipped selector with this name. Other text, such as a path, gives None."""
    return _NAMED_FILES.get(name.strip().lower())


def resolve_selector(selector: SelectorLike | None) -> Selector:
    """Check a `selector=` argument, and return the selector that it stands for."""
    if selector is None:
        return default_selector()
    if not isinstance(selector, str):
        checks.instance_of("selector", selector, Selector)
        return selector
    if file := shipped_file(selector):
        return _loaded(file)
    raise ValueError(
        f"selector must be a Selector or {' or '.join(map(repr, _NAMED_FILES))}, got {selector!r}. "
        "mvela.Selector.load reads a saved one."
    )
