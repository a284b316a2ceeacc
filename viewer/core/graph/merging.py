"""Merges a diagram's nodes into sets, but only where the picture then claims nothing new."""

from collections.abc import Iterable, Iterator

from viewer.core.progress import checkpoint

NodeSet = int
"""A bit for each node, by its place in the diagram."""


def set_of(places: Iterable[int]) -> NodeSet:
    return sum(1 << place for place in set(places))


def places_in(nodes: NodeSet) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest


class MergedGraph:
    """A graph whose nodes are in disjoint sets. One set reaches another only if one of its nodes did so before."""

    def __init__(self, count: int, edges: Iterable[tuple[int, int]]) -> None:
        self._after = {1 << place: 0 for place in range(count)}
        for source, target in edges:
            self._after[1 << source] |= 1 << target
        self._reached = dict(self._after)
        for middle in self._reached:  # Warshall's closure
            checkpoint()
            for nodes, reached in self._reached.items():
                if reached & middle:
                    self._reached[nodes] = reached | self._reached[middle]

    @property
    def sets(self) -> list[NodeSet]:
        return list(self._after)

    def neighbours(self, nodes: NodeSet) -> list[NodeSet]:
        """The sets that share an edge with this one."""
        following = self._after[nodes]
        return [
            other for other, after in self._after.items() if other != nodes and (after & nodes or following & other)
        ]

    def are_unordered(self, one: NodeSet, other: NodeSet) -> bool:
        return not (self._reached[one] & other or self._reached[other] & one)

    def stands_for(self, host: NodeSet, guest: NodeSet) -> bool:
        """Whether every arrow of the guest's would still be true if it were the host's."""
        leading_in = (other for other, targets in self._after.items() if targets & guest and other not in (host, guest))
        beyond_host = self._after[guest] & ~(host | guest | self._reached[host])
        return not beyond_host and all(self._reached[other] & host for other in leading_in)

    def merge(self, nodes: NodeSet) -> bool:
        """Make one set of these, and say whether that was done.

        It is refused unless all that leads into them already reaches all that they lead to. A path through the new
        set would otherwise be a false dependency, or, if it ended where it began, a false cycle.
        """
        members = [member for member in self._after if member & nodes]
        after = reached = 0
        for member in members:
            after, reached = after | self._after[member], reached | self._reached[member]
        after &= ~nodes
        leading_in = (other for other, targets in self._after.items() if targets & nodes and not other & nodes)
        if sum(members) != nodes or any(after & ~self._reached[other] for other in leading_in):
            return False
        for member in members:
            del self._after[member], self._reached[member]
        for other, targets in self._reached.items():
            if targets & nodes:
                self._reached[other] = targets | nodes
        self._after[nodes], self._reached[nodes] = after, reached & ~nodes
        return True
