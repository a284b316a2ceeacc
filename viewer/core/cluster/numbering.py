"""Turns a number within a group into a rank, and so finds the links between ranks, and the ranks that are absent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, groups, max_by
from viewer.core.model.communication import Group, RankRecord

_MOST_RANKS = 1 << 20


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    """Both are ranks."""
    kind: str
    size_bytes: int
    transit_ns: int

    @property
    def gb_per_s(self) -> float:
        return self.size_bytes / self.transit_ns


class Numbering:
    """The ranks behind each group's numbers: by the metadata, or else as each member that is present tells its own."""

    def __init__(self, records: Sequence[RankRecord]) -> None:
        self._records = records
        self.groups: dict[str, Group] = {group.id: group for record in records for group in record.communication.groups}
        self._present: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._least_sizes: Counter[str] = Counter()
        for record in records:
            traffic = record.communication.traffic
            highest = max_by(
                traffic.group.ids, np.maximum(traffic.source, traffic.target), len(traffic.group.values), NONE
            )
            for name, size in zip(traffic.group.values, (highest + 1).tolist(), strict=True):
                self._least_sizes[name] = max(self._least_sizes[name], size if size > 1 else 0)
            for number, rows in groups(traffic.group.ids) if record.rank is not None else ():
                ((place, _count),) = Counter(traffic.source[rows].tolist()).most_common(1)
                self._present[traffic.group.values[number]][place] = record.rank or 0
        self._is_plain = {name: all(n == rank for n, rank in ranks.items()) for name, ranks in self._present.items()}

    def rank_of(self, group: str, number: int) -> int | None:
        """A group in which every known number is its member's rank is taken to be the whole job."""
        if group in self.groups:
            ranks = self.groups[group].ranks
            return ranks[number] if 0 <= number < len(ranks) else None
        known = self._present.get(group, {})
        return known.get(number, number if self._is_plain.get(group) and self._spans_the_job(known) else None)

    def size_of(self, group: str) -> int:
        """A group's size: by the metadata, or else the highest number with traffic. 0 if neither says."""
        if group in self.groups:
            return len(self.groups[group].ranks)
        return self._least_sizes["" if group.startswith("…") else group]

    def _spans_the_job(self, known: dict[int, int]) -> bool:
        return len(known) == len(self._records)

    def links(self) -> tuple[list[Link], int]:
        """The links between ranks, and how many more there are whose ends cannot be told."""
        totals: defaultdict[tuple[int, int, str], list[int]] = defaultdict(lambda: [0, 0])
        unplaced = 0
        for record in self._records:
            traffic = record.communication.traffic
            columns = traffic.source, traffic.target, traffic.size_bytes, traffic.transit_ns
            rows = zip(
                traffic.group.tolist(), traffic.link.tolist(), *(column.tolist() for column in columns), strict=True
            )
            for group, kind, one, other, size_bytes, transit_ns in rows:
                if one == other or not (size_bytes and transit_ns):
                    continue
                source, target = self.rank_of(group, one), self.rank_of(group, other)
                if source is None or target is None:
                    unplaced += 1
                else:
                    totals[source, target, kind][0] += size_bytes
                    totals[source, target, kind][1] += transit_ns
        return [Link(*ends, *total) for ends, total in sorted(totals.items())], unplaced

    def absent(self, links: Sequence[Link]) -> list[int]:
        """Ranks are numbered from 0 without gaps, so any below the highest known one exists."""
        present = {record.rank for record in self._records}
        if None in present:
            return []
        named = [rank for group in self.groups.values() for rank in group.ranks[-1:]]
        named += [max(link.source, link.target) for link in links]
        named += [record.communication.world_size - 1 for record in self._records]
        highest = max([*named, *(record.rank or 0 for record in self._records)], default=NONE)
        return [rank for rank in range(min(highest + 1, _MOST_RANKS)) if rank not in present]
