"""The cores drain at each boundary between stitch batches."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.graphs.cores import recorded_graph
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints
from viewer.core.model.edits import Edit, OptionChange
from viewer.core.whatif.scenario import WHOLE_EDGE, Trim

_GROUP, _STEPS, _WORKSPACE = "runtime_options", "stitch_function_max_num", "max_workspace_kb"
_MOST_STEPS, _MOST_WORKSPACE_GROWTH = 1024, 2


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    recorded_graph(context)
    waits = needed(context.analyses.waits, OTHER_KIND)
    if np.any(context.analyses.batches.ended_before):
        cause = Message(
            "The tasks run in {batches:,} batches, and every core must finish one before the next begins.",
            batches=len(context.analyses.batches),
        )
        how = Message(
            "Raise stitch_function_max_num in runtime_options, up to 1,024. It has no effect where max_workspace_kb is "
            "set: raise that instead. Too large a value costs host time before the first task, and memory."
        )
        yield Suggestion(
            cause,
            Fix(Message("Run the tasks in fewer batches"), how),
            [Trim(_barriers)],
            Message("no batch waits for the one before, though it may need its results"),
            np.flatnonzero(waits.is_held_by_batch),
            edits=_edits(context),
        )


def _edits(context: AdviceContext) -> tuple[Edit, ...]:
    """Room for all loop steps in one batch."""
    part, batches = context.part, context.analyses.batches
    near = next((setting.lines[0].source for setting in context.tile_settings), "")
    if part.calls is None or not near:
        return ()
    steps = np.bincount(batches.of_task[part.calls.instance_offsets[:-1]])
    if workspace := context.source.option(near, _WORKSPACE):
        if not isinstance(workspace.value, int):
            return ()
        wanted_kb = workspace.value * min(len(batches), _MOST_WORKSPACE_GROWTH)
        return tuple(filter(None, [context.source.option_edit(near, _WORKSPACE, wanted_kb, _GROUP)]))
    today, wanted = int(steps.max()), min(int(steps.sum()), _MOST_STEPS)
    if wanted <= today:
        return ()
    old, new = (f'"{_STEPS}": {count}' for count in (today, wanted))
    unseen = Edit(near, old, new, OptionChange(_STEPS, today, wanted), is_located=False)
    return (context.source.option_edit(near, _STEPS, wanted, _GROUP) or unseen,)


def _barriers(network: Network) -> Ints:
    return np.where(network.edges.kind == Wait.BATCH, WHOLE_EDGE, 0)
