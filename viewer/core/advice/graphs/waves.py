"""A type's last wave leaves most cores idle, or it never fills half of them."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from viewer.core.advice.graphs.cores import SMALL_NS, core_name, cores_of, tile_setting
from viewer.core.advice.rule import OTHER_KIND, Subject, Suggestion, costliest, needed
from viewer.core.analysis.intervals import Intervals
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints, groups
from viewer.core.model.part import Part
from viewer.core.whatif.changes import Changes, Scaling

_MOST_TYPES = 4
_WORTH_SPREADING = 0.9
"""If the cores are any busier than this meanwhile, other tasks fill the holes."""


class _Burst(NamedTuple):
    tasks: Ints
    executions: int
    factor: float
    time_ns: int


def suggest(subject: Subject) -> Iterator[Suggestion]:
    part = subject.part
    needed(subject.analyses.core_loads, OTHER_KIND)
    for name, tasks in costliest(part.tasks.name, np.flatnonzero(part.tasks.is_work), subject.on_chain_ns, _MOST_TYPES):
        core_type, cores = cores_of(part, tasks)
        if not (bursts := list(_uneven_bursts(part, tasks, cores)) if core_type else []):
            continue
        count, core = max(bursts, key=lambda own: own.time_ns).executions, core_name(core_type)
        waves, last = ceil(count / len(cores)), count % len(cores)
        if waves > 1:
            title = _(
                "{count:,} {name} tasks on {cores} {core} cores take {waves} waves, and the last fills only {last}."
            )
        else:
            title = ngettext(
                "{name} runs as a single task, on 1 of the {cores} {core} cores.",
                "{name} runs only {count} tasks at a time, on {cores} {core} cores.",
                count,
            )
        in_words = {2: _("two"), 3: _("three")}.get(waves, waves)
        uneven = np.concatenate([own.tasks for own in bursts])
        factors = np.repeat([own.factor for own in bursts], [len(own.tasks) for own in bursts])
        yield Suggestion(
            title.format(count=count, name=name, cores=len(cores), core=core, waves=in_words, last=last),
            _("Change {tile} so that they number a multiple of {cores}.").format(
                tile=tile_setting(part, tasks), cores=len(cores)
            ),
            Changes([Scaling(_("{name} spread evenly").format(name=name), uneven, factors)]),
            _("their work is spread evenly over the idle cores"),
            uneven,
            sources=subject.sources_of(uneven),
        )


def _uneven_bursts(part: Part, tasks: Ints, cores: Ints) -> Iterator[_Burst]:
    """A burst is a stretch in which such tasks run with no pause."""
    slices, columns, runs = part.slices, part.tasks, part.executions.take(tasks).values
    usual_ns = int(np.median(slices.end_ns[runs] - slices.start_ns[runs]))
    if usual_ns < SMALL_NS:
        return
    joined = Intervals.union(columns.start_ns[tasks], columns.end_ns[tasks] + usual_ns // 4)
    bursts = Intervals(joined.start_ns, joined.end_ns - usual_ns // 4)
    on_cores = np.flatnonzero(np.isin(slices.lane, cores) & (slices.task >= 0))
    busy_ns = sum(
        Intervals.union(slices.start_ns[on_cores[own]], slices.end_ns[on_cores[own]]).between(
            bursts.start_ns, bursts.end_ns
        )
        for _lane, own in groups(slices.lane[on_cores])
    )
    length_ns = bursts.end_ns - bursts.start_ns
    load = busy_ns / (len(cores) * length_ns.clip(min=1))
    for burst, own in groups(np.searchsorted(bursts.start_ns, columns.start_ns[tasks], "right") - 1):
        count = int(part.executions.counts[tasks[own]].sum())
        filled = count / (len(cores) * ceil(count / len(cores)))
        factor = max(filled, float(load[burst]), SMALL_NS / 2 / usual_ns)
        if 0 < 2 * (count % len(cores)) < len(cores) and factor < _WORTH_SPREADING:
            yield _Burst(tasks[own], count, factor, int(length_ns[burst]))
