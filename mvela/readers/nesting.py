"""Build a space in polynomial time, however deeply its conditions nest.

For its neighbourhood search, ConfigSpace lists the conditions below each parameter by following
every path of the *transitive* graph, so each level of nesting doubles the work. It has no public
way around that. For deep spaces only, this module therefore uses its private graph.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ConfigSpace import ConfigurationSpace
from ConfigSpace._condition_tree import DAG, ConditionNode

_DEEP = 6  # levels, up to which ConfigSpace's own way takes milliseconds


def space_from_parts(
    parameters: Iterable[Any],
    conditions: list[Any],
    forbidden: Iterable[Any] = (),
    name: str | None = None,
) -> ConfigurationSpace:
    space = ConfigurationSpace(name=name)
    if _levels(conditions) > _DEEP:
        space._dag = _DeepGraph()
    space.add(parameters, conditions, forbidden)
    return space


def _levels(conditions: list[Any]) -> int:
    """The number of parameters in the longest chain of parents and children."""
    graph: TopologicalSorter[str] = TopologicalSorter()
    for condition in conditions:
        for term in getattr(condition, "dlcs", [condition]):
            graph.add(term.child.name, term.parent.name)
    try:
        graph.prepare()
    except CycleError as error:
        raise ValueError(f"conditions form a circle: {' -> '.join(error.args[1])}.") from None
    levels = 0
    while graph.is_active():
        graph.done(*graph.get_ready())
        levels += 1
    return levels


class _UnlinkedCondition(ConditionNode):
    """Denies that it depends on any other, which leaves ConfigSpace no paths to follow."""

    def depends_on(self, other: ConditionNode) -> bool:
        return False


class _DeepGraph(DAG):
    def _minimum_conditions(self) -> list[ConditionNode]:
        return [_UnlinkedCondition(**vars(node)) for node in super()._minimum_conditions()]

    @contextmanager
    def update(self) -> Iterator[Any]:
        with super().update():
            yield self
        # For each parameter, the conditions to check again when it changes, parents first.
        self.change_hp_lookup = {}
        ancestors: dict[str, set[str]] = {}
        for name, node in self.nodes.items():  # in the order of depth
            ancestors[name] = set(node.parents).union(*map(ancestors.__getitem__, node.parents))
        for condition in sorted(self.minimum_conditions, key=lambda c: min(c.unique_children)):
            for name in ancestors[condition.condition.child.name]:
                self.change_hp_lookup.setdefault(name, []).append(condition)
