"""Tasks load their operands in many small pieces, and wait for each."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.advice.graphs.cores import needed_program
from viewer.core.advice.graphs.retiling.choosing import Symptom
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion, retiles_for
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.messages import Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    needed_program(context)
    for retile in retiles_for(context, Symptom.SMALL_LOADS):
        stage, traffic = retile.stage, retile.stage.traffic
        cause = Message(
            "The {name} tasks make {count:,} copies that average only {size}, and each has a latency of its own.",
            name=stage.name,
            count=round((traffic.loads + traffic.stores) * stage.steps),
            size=units.byte_size(round(traffic.moved_bytes / max(1, traffic.loads + traffic.stores))),
        )
        yield retile_suggestion(context, retile, cause, Message("Load larger pieces in {name}", name=stage.name))
