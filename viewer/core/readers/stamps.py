"""Times that a profiler never took. It writes 0 for them, or now and then -1, in place of leaving the kernel out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, distinct, gather, mask_of
from viewer.core.model.builder import arrange, draft_of
from viewer.core.model.columns import take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.timeline import Links

_LEAST_LEAP_NS = 60 * 10**9


def is_off_the_clock(start_ns: Ints) -> Flags:
    """Starts of 0 or less, where the clock was far from 0. A trace that counts from 0 has none.

    The leap up to the rest must be longer than a minute, and than the rest themselves:  -1 0 0 | 1.7e18 1.7e18 ...
    """
    is_positive = start_ns > 0
    if is_positive.all() or not is_positive.any():
        return np.zeros(len(start_ns), np.bool_)
    first_ns, last_ns = int(start_ns[is_positive].min()), int(start_ns.max())
    early_ns = distinct(start_ns[~is_positive])
    before_leap_ns = early_ns[np.diff(early_ns, append=first_ns) > max(_LEAST_LEAP_NS, last_ns - first_ns)]
    is_before_leap: Flags = start_ns <= before_leap_ns.max(initial=NO_TIME)
    return is_before_leap


def without_unstamped(part: Part, path: Path, notes: NoteLog) -> Part:
    """Such a slice is not drawn, and its task is untimed and comes last. Each task must have one slice."""
    slices, tasks, links = part.slices, part.tasks, part.links
    is_lost = is_off_the_clock(slices.start_ns) | _cannot_have_run_at_zero(part)
    if not is_lost.any():
        return part
    is_untimed = is_lost[tasks.first_slice]
    what = N_("a kernel has no timestamp (its start is 0 or negative), so it is untimed and not drawn")
    notes.add(NoteKind.MISSING, path, what, int(is_untimed.sum()))
    what = N_("a slice has no timestamp (its start is 0 or negative), and is not drawn")
    notes.add(NoteKind.SKIPPED, path, what, int(is_lost.sum() - is_untimed.sum()))

    kept = np.flatnonzero(~is_lost)
    slices, order = arrange(part.lanes, take_rows(draft_of(slices), kept))
    new_row = np.full(len(is_lost), NONE)
    new_row[kept[order]] = np.arange(len(kept))
    links = take_rows(links, ~is_lost[links.source] & ~is_lost[links.target])
    tasks = replace(
        tasks,
        start_ns=np.where(is_untimed, NO_TIME, tasks.start_ns),
        end_ns=np.where(is_untimed, NO_TIME, tasks.end_ns),
        busy_ns=np.where(is_untimed, 0, tasks.busy_ns),
        first_slice=new_row[tasks.first_slice],
    )
    timed_first = np.argsort(is_untimed, kind="stable")
    return replace(
        part,
        slices=replace(slices, task=gather(np.argsort(timed_first), slices.task, NONE).astype(np.int32)),
        links=Links(new_row[links.source], new_row[links.target]),
        tasks=replace(take_rows(tasks, timed_first), ident=tasks.ident),
        kernels=part.kernels and take_rows(part.kernels, timed_first),
        components=part.components and take_rows(part.components, timed_first),
    )


def _cannot_have_run_at_zero(part: Part) -> Flags:
    """Where 0 may be a time, a kernel there still has no stamp if it also ends there, or was launched later."""
    slices, links = part.slices, part.links
    at_zero: Flags = (slices.start_ns == 0) & (slices.task >= 0)
    if not at_zero.any() or _is_all_piled_on_zero(part):
        return at_zero
    is_launched_later = mask_of(links.target[slices.start_ns[links.source] > 0], len(slices))
    at_zero &= (slices.end_ns == 0) | is_launched_later
    return at_zero


def _is_all_piled_on_zero(part: Part) -> bool:
    """Every kernel starts at 0, although one stream runs one at a time."""
    if part.kernels is None or part.tasks.start_ns.any():
        return False
    streams = part.kernels.stream[(part.kernels.stream >= 0) & (part.kernels.subtask == NONE)]
    return len(distinct(streams)) < len(streams)
