"""Finds a profile's structure: from its markers where it has them, and otherwise from the repeats in its kernels."""

from dataclasses import replace

from viewer.core.analysis.structure.labels import Iteration, Labels
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import distinct, find_sorted
from viewer.core.model.part import Part


def structure_of(part: Part) -> Structure | None:
    if part.kernels is None or part.tasks.span_ns is None:
        return None
    steps = distinct(part.kernels.step[part.kernels.step >= 0])
    iterations = tuple(map(Iteration, steps.tolist()))
    labels = replace(
        Labels.none(len(part.tasks)), iteration=find_sorted(steps, part.kernels.step), iterations=iterations
    )
    return Structure.of(part.tasks, labels)
