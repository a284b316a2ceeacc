"""The table of a pipeline's stages."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.cluster.stages import pipeline_stages
from viewer.core.messages import N_, Message
from viewer.core.tables.collectives import COLLECTIVES
from viewer.core.tables.columns import COUNT, DURATION, NUMBER, SHARE, TEXT, Column
from viewer.core.tables.ranks import FIGURE_COLUMNS
from viewer.core.tables.spec import JobTable, Rows


def _rows(cluster: Cluster, member: int | None) -> Rows:
    stages = [stage for stage in pipeline_stages(cluster) if member is None or member in stage.members]
    members = [stage.members[0] if member is None else member for stage in stages]
    times_ns = [(stage.computing_ns, stage.bubble_ns, stage.step_ns) for stage in stages]
    computing_ns, bubble_ns, step_ns = np.array(times_ns).reshape(-1, 3).T
    cells = {
        "part": pa.array([cluster.records[member].name for member in members], pa.string()),
        "stage": pa.array([stage.number for stage in stages], pa.int64()),
        "ranks": pa.array([len(stage.members) for stage in stages], pa.int64()),
        "layers": pa.array([stage.layers for stage in stages], pa.int64()),
        "layer_ns": arrow.rounded(np.array([stage.layer_ns if stage.layers else np.nan for stage in stages])),
        "computing_ns": arrow.rounded(computing_ns),
        "bubble_ns": arrow.rounded(bubble_ns),
        "bubble_share": arrow.floats(bubble_ns / np.where(step_ns > 0, step_ns, np.nan)),
    }
    return Rows(pa.table(cells))


STAGES = JobTable(
    name="stages",
    title=N_("Stages"),
    about=N_("One row for each stage of a pipeline. Its times are means over its ranks and their steps."),
    rows=_rows,
    applies=COLLECTIVES.applies,
    applies_to_job=lambda cluster: bool(pipeline_stages(cluster)),
    columns=(
        Column("part", Message("First rank"), TEXT, Message("Its first rank, or the one that you name")),
        Column("stage", Message("Stage"), NUMBER, Message("Its place in the pipeline, from 0")),
        Column("ranks", Message("Ranks"), COUNT, Message("How many of them are open")),
        Column("layers", Message("Layers"), COUNT, Message("How many a forward pass has, as in its structure")),
        Column(
            "layer_ns",
            Message("One layer"),
            DURATION,
            Message("The median layer in all passes of a step, with its gaps and collectives"),
        ),
        FIGURE_COLUMNS[RankFigure.COMPUTING],
        Column("bubble_ns", Message("Bubble"), DURATION, Message("How long it waits for other stages"), has_bar=True),
        Column("bubble_share", Message("Of the step"), SHARE, Message("The bubble's share of the step")),
    ),
    shown="stage part ranks layers layer_ns computing_ns bubble_ns bubble_share",
)
