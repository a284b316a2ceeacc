"""Tells a rank that has more to do from one that does the same more slowly."""

from collections.abc import Sequence
from statistics import median_low

import numpy as np

from viewer.core.model.arrays import Floats, find, gather
from viewer.core.model.columns import Text
from viewer.core.model.communication import Work


def extra_work(works: Sequence[Work | None]) -> tuple[Floats, Floats]:
    """For each rank, its time and its number of kernels beyond those of the ranks that run fewest, in a step.

    The time is at the usual speed, so ranks that run the same kernels get the same, however slow.
    A rank whose work is unknown counts as a typical one.
    """
    extra = np.zeros((2, len(works)))
    known = {place: work for place, work in enumerate(works) if work is not None}
    if len(known) < 2:
        return extra[0], extra[1]
    fewest = min(work.count.sum() for work in known.values())
    lightest = sorted(
        (work for work in known.values() if work.count.sum() == fewest), key=lambda work: work.time_ns.sum()
    )
    usual = lightest[(len(lightest) - 1) // 2]
    alike: dict[frozenset[tuple[str, int]], list[int]] = {}
    for place, work in known.items():
        if work.count.sum() > fewest:
            alike.setdefault(frozenset(zip(work.op_type.tolist(), work.count.tolist(), strict=True)), []).append(place)
    for places in alike.values():
        extra[0, places] = median_low(_extra_ns(known[place], usual) for place in places)
        extra[1, places] = known[places[0]].count.sum() - fewest
    unknown = [place for place, work in enumerate(works) if work is None]
    extra[:, unknown] = np.sort(extra[:, list(known)])[:, [(len(known) - 1) // 2]]
    return extra[0], extra[1]


def _extra_ns(work: Work, usual: Work) -> float:
    """What is left of its time at the usual speed, once the usual work is taken off.

    Its speed shows in the kernels that both run: in a type's total if the counts agree, or else in its median kernel.
    """
    types = Text.concat([usual.op_type, work.op_type]).ids
    twin = find(types[: len(usual.count)], types[len(usual.count) :])
    weight_ns, median_ns = gather(usual.time_ns, twin, 0), gather(usual.median_ns, twin, 0)
    is_same = gather(usual.count, twin, 0) == work.count
    paces = np.where(is_same, work.time_ns / weight_ns.clip(min=1), work.median_ns / median_ns.clip(min=1))
    pace = np.quantile(paces, 0.5, weights=weight_ns, method="inverted_cdf") if weight_ns.any() else 0
    differing_ns = work.time_ns[~is_same].sum() / (pace or 1) - (usual.time_ns.sum() - weight_ns[is_same].sum())
    return max(0.0, float(differing_ns))
