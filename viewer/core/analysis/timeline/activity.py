"""When things ran and when they did not, as the timeline needs to know it."""

from collections.abc import Sequence

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.model.arrays import Floats, Ints, no_rows, offsets_of
from viewer.core.model.part import Part
from viewer.core.progress import checkpoint

_NEARBY_SLICES = 1000
"""How far to look past events and other slices that are no task."""


def pixel_edges(begin_ns: int, end_ns: int, count: int) -> Ints:
    """`count + 1` evenly spaced times, in integers throughout, so that they hold at any zoom and epoch."""
    step, rest = divmod(end_ns - begin_ns, count)
    places: Ints = np.arange(count + 1)
    return begin_ns + places * step + places * rest // count


def pipe_activity(part: Part) -> dict[int, Intervals]:
    """The times when any instruction is in flight, by lane."""
    tracks = {lane: part.slices.tracks(lane) for lane, pipe in enumerate(part.lanes) if pipe.is_pipe}
    rows = {lane: slice(layers[0].start, layers[-1].stop) for lane, layers in tracks.items() if layers}
    return {lane: Intervals.union(part.slices.start_ns[span], part.slices.end_ns[span]) for lane, span in rows.items()}


def group_activity(part: Part) -> dict[str, Intervals]:
    """For each group of lanes, when any of them has a slice."""
    outermost: dict[str, list[range]] = {}
    for number, lane in enumerate(part.lanes):
        outermost.setdefault(lane.group, []).extend(part.slices.tracks(number)[:1])

    def joined(times_ns: Ints, tracks: list[range]) -> Ints:
        checkpoint()
        return np.concatenate([no_rows(), *(times_ns[track.start : track.stop] for track in tracks)])

    return {
        group: Intervals.union(joined(part.slices.start_ns, tracks), joined(part.slices.end_ns, tracks))
        for group, tracks in outermost.items()
    }


def concurrency(part: Part, begin_ns: int, end_ns: int, bins: int) -> Floats:
    """How many tasks ran at once, on average, in each bin; or how many slices, if there are no tasks."""
    slices = part.slices
    rows = slices.task >= 0 if len(part.tasks) else slices.depth == 0
    edges_ns = pixel_edges(begin_ns, end_ns, bins) - begin_ns

    def time_since(times_ns: Ints) -> Floats:
        checkpoint()
        ordered = np.sort(times_ns[rows].clip(begin_ns, end_ns) - begin_ns)
        passed = np.searchsorted(ordered, edges_ns)
        return np.diff(passed * edges_ns - offsets_of(ordered)[passed]).astype(np.float64)  # exact even if it wraps

    busy_ns = time_since(slices.start_ns) - time_since(slices.end_ns)
    return busy_ns / np.diff(edges_ns).clip(min=1).astype(np.float64)


def gap_around(part: Part, tracks: Sequence[range], time_ns: int) -> tuple[int, tuple[int, int]] | None:
    """If a lane runs no task at this time but does later: the next execution, and the idle time before it."""
    slices = part.slices
    begin_ns, following = int(part.tasks.span_ns[0]) if part.tasks.span_ns else time_ns, None
    for track in tracks:
        split = track.start + int(np.searchsorted(slices.start_ns[track.start : track.stop], time_ns, "right"))
        before = range(split - 1, max(track.start, split - _NEARBY_SLICES) - 1, -1)
        after = range(split, min(track.stop, split + _NEARBY_SLICES))
        if (previous := next((row for row in before if slices.task[row] >= 0), None)) is not None:
            begin_ns = max(begin_ns, int(slices.end_ns[previous]))
        candidates = [
            row for row in (following, next((r for r in after if slices.task[r] >= 0), None)) if row is not None
        ]
        following = min(candidates, key=lambda row: slices.start_ns[row], default=None)
    if following is None or begin_ns > time_ns:
        return None
    return following, (begin_ns, int(slices.start_ns[following]))
