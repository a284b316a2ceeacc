"""Finds a profile's structure: from its markers where it has them, and otherwise from the repeats in its kernels."""

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.structure.markers.labelling import marked_labels
from viewer.core.analysis.structure.repeats.corrections import corrected
from viewer.core.analysis.structure.repeats.inferring import with_inferred
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.part import Part


def structure_of(part: Part, host_calls: HostCalls) -> Structure | None:
    """The user's corrections come first, then the markers, and the repeats fill in the rest."""
    if part.kernels is None or part.tasks.span_ns is None:
        return None
    return Structure.of(part.tasks, with_inferred(part, corrected(part, marked_labels(part, host_calls))))
