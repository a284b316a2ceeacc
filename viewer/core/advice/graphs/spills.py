"""A task's tiles do not fit an on-chip buffer together, so the compiler copies some out and back in."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.advice.graphs.cores import needed_program
from viewer.core.advice.graphs.retiling.choosing import Symptom
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion, retiles_for
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.messages import Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    needed_program(context)
    for retile in retiles_for(context, Symptom.SPILLS):
        stage = max(retile.costs, key=lambda stage: stage.spilled.moved_bytes * stage.steps)
        leaves = {leaf.place: leaf for setting in retile.tuning.tiles for line in setting.lines for leaf in line.leaves}
        uses = [use for leaf in leaves.values() for use in leaf.buffers if use.spills]
        cause = Message(
            "{name} runs out of {buffer}, so the compiler copies {count:,} tile ({size}) out and back in.",
            "{name} runs out of {buffer}, so the compiler copies {count:,} tiles ({size}) out and back in.",
            name=stage.name,
            buffer=max(uses, key=lambda use: use.spilled_bytes).buffer,
            count=sum(use.spills for use in uses),
            size=units.byte_size(sum(use.spilled_bytes for use in uses)),
        )
        yield retile_suggestion(
            context, retile, cause, Message("Give {name} a tile that does not spill", name=stage.name)
        )
