"""The settings that a study has tried, as a tree of its objective's calls of `suggest`.

It needs no space, so it tells exactly whether a value can still lead to a new setting, however the
objective makes its ranges and branches.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mvela.integrations.sampler.ranges import Draws, Range

Call = tuple[str, Range]


@dataclass(slots=True)
class _Node:
    """What happened after some values were drawn: a further call, or the end of a trial."""

    call: Call | None = None
    branches: dict[tuple[str, Any], "_Node"] = field(default_factory=dict)  # by name and value
    trial: int = -1  # the number of the last one that came just this far
    is_end: bool = False
    is_complete: bool = False  # a trial returned its value here


@dataclass(slots=True)
class _Edits:
    """What trials with the same first values have shown of changes to the objective."""

    calls: dict[Call, Call] = field(default_factory=dict)  # each old range is replaced everywhere
    # Once a trial has gone on where another was complete, any earlier end may have moved too.
    ends_hold_from: int = 0


class CallTree:
    """Each trial is a path from the root. Where trials disagree on a call, the latest is right."""

    def __init__(self, root: _Node | None = None, edits: _Edits | None = None) -> None:
        self._root, self._edits = root or _Node(), edits or _Edits()

    def add(
        self, draws: Draws, number: int, *, is_whole: bool, is_complete: bool = False
    ) -> "CallTree":
        """Enter a trial, also one that is running or that failed; return the tree that follows it.

        `is_whole` says that no further call is expected. Where one is, a single trial may have
        stopped by accident, but a second one shows that the objective gives up there.
        """
        node, edits = self._root, self._edits
        for name, draw in draws.items():
            call, key = (name, draw.range), (name, draw.value)
            edits.calls.pop(call, None)
            if node.call and node.call != call and node.call[0] == name:
                edits.calls[node.call] = call
            if node.is_complete:
                node.is_complete, edits.ends_hold_from = False, number
            if key not in node.branches:
                node.branches[key] = _Node()
            node.call, node = call, node.branches[key]
        node.is_end |= is_whole or node.trial not in (-1, number)
        node.trial = number
        if is_complete:  # an earlier version of the objective may have gone on from here
            node.call, node.is_complete = None, True
        return CallTree(node, edits)

    @property
    def width(self) -> int:
        """The number of answers that the first call has had."""
        return len(self._root.branches)

    def is_open(self, name: str, value: Any) -> bool:
        """Whether this answer to the first call can lead to a setting that has not been tried."""
        branch = self._root.branches.get((name, value))
        return branch is None or not self._is_exhausted(branch)

    def is_exhausted(self) -> bool:
        return self._is_exhausted(self._root)

    def repeated_trial(self, answer: Callable[[str, Range], Any]) -> int | None:
        """The number of the trial that these answers to the calls would repeat, if there is one."""
        node: _Node | None = self._root
        while node and node.call:
            name, asked = self._present(node.call)
            node = node.branches.get((name, answer(name, asked)))
        return node.trial if node and self._is_exhausted(node) else None

    def _present(self, call: Call) -> Call:
        while call in self._edits.calls:
            call = self._edits.calls[call]
        return call

    def _is_exhausted(self, node: _Node) -> bool:
        if node.call is None:
            return node.is_end and node.trial >= self._edits.ends_hold_from
        name, asked = self._present(node.call)
        if len(node.branches) < asked.size:
            return False
        tried = [
            branch
            for (other, value), branch in node.branches.items()
            if other == name and asked.covers(value) and asked.nearest(value) == value
        ]
        return len(tried) >= asked.size and all(map(self._is_exhausted, tried))
