"""Several tile calls each cost time, and the run gains most when they change together."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.advice.graphs.cores import needed_program
from viewer.core.advice.graphs.retiling.choosing import joint_retile
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.messages import Message

_MOST_NAMED = 3


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    needed_program(context)
    if retile := joint_retile(context):
        stages = [stage for stage in retile.costs if stage.setting in retile.tuning.tiles]
        names = list(dict.fromkeys(stage.name for stage in sorted(stages, key=lambda stage: -stage.path_ns)))
        cause = Message(
            "Changing all their tiles gains more than changing one. Their {before:,} tasks would become {after:,}.",
            before=sum(len(stage.tasks) for stage in stages),
            after=sum(retile.costs[stage].tasks * stage.steps for stage in stages),
        )
        action = Message("Retile {names} together", names=units.listed(names[:_MOST_NAMED], len(names)))
        yield retile_suggestion(context, retile, cause, action)
