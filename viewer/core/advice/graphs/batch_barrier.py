"""The cores drain at each boundary between stitch batches."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.graphs.cores import recorded_graph
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints
from viewer.core.whatif.changes import WHOLE_EDGE, Trim


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    recorded_graph(context)
    waits = needed(context.analyses.waits, OTHER_KIND)
    if np.any(context.analyses.batches.ended_before):
        cause = Message(
            "The tasks run in {batches:,} batches, and every core must finish one before the next begins.",
            batches=len(context.analyses.batches),
        )
        how = Message(
            "Raise stitch_function_max_num in runtime_options, or max_workspace_kb if you set that. Too large a value "
            "costs host time before the first task, and memory."
        )
        yield Suggestion(
            cause,
            Fix(Message("Run the tasks in fewer batches"), how),
            [Trim(_barriers)],
            Message("no batch waits for the one before, though it may need its results"),
            np.flatnonzero(waits.is_held_by_batch),
        )


def _barriers(network: Network) -> Ints:
    return np.where(network.edges.kind == Wait.BATCH, WHOLE_EDGE, 0)
