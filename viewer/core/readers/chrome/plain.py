"""A Chrome trace from any other producer: every slice is a task, and every flow a dependency."""

from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.builder import in_start_order, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.components import Components
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.model.tasks import Arrows, Edges
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.plan import Contents


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents:
    return Contents("chrome", parts_of(timeline, notes))


def parts_of(timeline: ChromeTimeline, notes: NoteLog) -> list[Part]:
    rows = in_start_order(timeline.slices, np.flatnonzero(timeline.slices.is_span))
    kind = timeline.category.take(rows).or_else(Text.repeat("slice", len(rows)))
    slices, tasks = tasks_from_slices(timeline.slices, rows, kind)

    links, bound = timeline.links(notes), timeline.flows.is_bound
    source, target = slices.task[links.source], slices.task[links.target]
    real = (source >= 0) & (target >= 0) & (source != target)  # a flow may take several steps in one slice
    flows = timeline.flows
    arrows = Arrows(source[real], target[real], flows.leaves_ns[bound][real], flows.arrives_ns[bound][real])
    times = timeline.picked_times(rows)
    part = replace(
        timeline.part("main", slices, tasks, notes),
        edges=Edges.between(arrows.source, arrows.target, len(tasks), arrows) if real.any() else None,
        components=None if times is None else Components.of(times, N_("the slice's args")),
    )
    return [part]
