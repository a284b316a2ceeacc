"""Kernels that only change a tensor's layout or dtype."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.fusion.other_chains import fused_tasks
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, costliest, needed
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.prose import sentences
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, sum_by
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Engine, Trait
from viewer.core.whatif.scenario import Scaling

_KINDS = {
    Trait.CONVERTS_FORMAT: N_("Keep the tensor in one storage format across them."),
    Trait.CONVERTS_DTYPE: N_("Keep the tensor in one dtype across them, or fuse the cast into one."),
    Trait.CONVERTS_AXES: N_("Have one produce the order of axes that the other takes."),
}


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    part = context.part
    needed(part.kernels and not part.capture.is_simulated, OTHER_KIND)
    types, has_other_advice = part.traits.operator, part.traits.runs_on(Engine.CPU) | fused_tasks(context)
    for trait, how in _KINDS.items():
        if len(tasks := np.flatnonzero(part.traits.has(trait) & part.tasks.is_work & ~has_other_advice)):
            ((name, _own),) = costliest(types, tasks, part.tasks.busy_ns + 1, 1)
            before, after, between = _costliest_place(part, types, tasks)
            where = N_("The largest part, {time}, is between {before} and {after}.")
            cause = Message(
                "{name} takes {time} in {count:,} kernel, and only converts data.",
                "{name} takes {time} in {count:,} kernels, and only converts data.",
                name=units.bare_name(name),
                time=context.time_of(tasks),
                count=len(tasks),
            )
            place = Message(where, time=context.time_of(between), before=before, after=after)
            yield Suggestion(
                cause,
                Fix(Message("Avoid the {name} kernels", name=units.bare_name(name)), sentences(place, as_message(how))),
                [Scaling(tasks, 0)],
                Message("they take no time"),
                tasks,
            )


def _costliest_place(part: Part, types: Text, tasks: Ints) -> tuple[str, str, Ints]:
    """A profile names no tensors, so the kernels that run on each side stand for the producer and the consumer."""
    columns = part.tasks
    is_other = columns.is_work & (columns.role != Role.COPY) & ~part.traits.has(Trait.SETS_MEMORY)
    is_other[tasks] = False
    others = np.flatnonzero(is_other)
    others = others[np.argsort(columns.start_ns[others], kind="stable")]
    bare = types.take(others).map(units.bare_name)
    names = Text.concat([Text.of([Message("the start")]), bare, Text.of([Message("the end")])])
    place = np.searchsorted(columns.start_ns[others], columns.start_ns[tasks])
    alike, firsts = number_by_first_use(names.ids[place], names.ids[place + 1])
    worst = sum_by(alike, columns.busy_ns[tasks], len(firsts)).argmax()
    return names[place[firsts[worst]]], names[place[firsts[worst]] + 1], tasks[alike == worst]
