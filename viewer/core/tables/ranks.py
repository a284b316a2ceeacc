"""The tables of a job's ranks: in all, and step by step."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.cluster.blame import SlowRankCause
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.messages import N_, Message, _
from viewer.core.model.arrays import (
    NONE,
)
from viewer.core.model.columns import Text
from viewer.core.tables.columns import (
    COUNT,
    DIFFERENCE,
    DURATION,
    NUMBER,
    TEXT,
    Column,
    Unit,
)
from viewer.core.tables.spec import JobTable, Rows
from viewer.core.tables.steps import COMPUTING, EXPOSED, FREE, STEPS

FIGURE_COLUMNS = {
    RankFigure.COMPUTING: replace(
        COMPUTING, meaning=Message("While any kernel computes, less the waits for other ranks inside kernels")
    ),
    RankFigure.EXPOSED: replace(
        EXPOSED,
        title=Message("Comm. + waiting"),
        meaning=Message("Communication while no kernel computes, and the waits inside kernels"),
    ),
    RankFigure.FREE: FREE,
    RankFigure.WAITED: Column(
        "waited_ns",
        Message("Waiting for peers"),
        DURATION,
        Message("How long it waited in collectives for other ranks"),
    ),
    RankFigure.CAUSED: Column(
        "caused_ns", Message("Wait caused"), DURATION, Message("How long the others waited where it came last")
    ),
}
STEP_PREFIX = "step "
_PART = Column("part", Message("Rank"), TEXT, Message("The part's name"))
_CAUSES: dict[str, str] = {
    SlowRankCause.DEVICE: N_("device"),
    SlowRankCause.HOST: N_("host"),
    SlowRankCause.LINK: N_("link"),
    SlowRankCause.UNKNOWN: N_("unknown"),
}


def _ranks(cluster: Cluster, member: int | None) -> Rows:
    members, causes = range(len(cluster.records)), {slow.member: str(slow.cause) for slow in cluster.slow}
    roles = [
        Column(f"{role}_place", role, NUMBER, Message("Its place in this group")) for role in cluster.places_by_role
    ]
    cells = {
        "part": pa.array([record.name for record in cluster.records], pa.string()),
        **{column.key: arrow.ids(cluster.figures.total_ns(figure)) for figure, column in FIGURE_COLUMNS.items()},
        "clock_offset_ns": pa.array(list(map(cluster.clock_offset_ns, members)), pa.int64()),
        "steps": cluster.figures.step_counts,
        "slow": pa.array(list(map(causes.get, members)), pa.string()),
        **{
            role.key: pa.array(places, pa.int64())
            for role, places in zip(roles, cluster.places_by_role.values(), strict=True)
        },
    }
    return Rows(pa.table(cells) if member is None else pa.table(cells).slice(member, 1), columns=roles)


def _rank_steps(cluster: Cluster, member: int | None) -> Rows:
    figures, names = cluster.figures, Text.of(record.name for record in cluster.records)
    members, steps = np.nonzero(figures.has_step)
    cells = {
        "part": arrow.text(names.take(members)),
        "step": arrow.ids(figures.steps[steps]),
        **{
            column.key: arrow.ids(figures.by_step_ns[figure][members, steps])
            for figure, column in FIGURE_COLUMNS.items()
        },
    }
    return Rows(pa.table(cells) if member is None else pa.table(cells).filter(members == member))


def heat_map(cluster: Cluster, by_step: RankFigure) -> Rows:
    """The ranks with each figure's mean over the steps, and one figure for each step."""
    ranks, figures = _ranks(cluster, None), cluster.figures
    declared = {column.key: column for column in RANKS.columns}
    cells = {column: ranks.table[column.key] for column in (_PART, declared["slow"], *ranks.columns)}
    for figure, column in FIGURE_COLUMNS.items():
        title = Message("{figure}/step", figure=column.title)
        cells[Column(figure.name, title, DURATION, Message("The mean step"))] = arrow.floats(figures.mean_ns(figure))
    places = np.flatnonzero(figures.steps != NONE).tolist()
    for place in places if len(places) > 1 else ():
        step, times_ns = int(figures.steps[place]), figures.by_step_ns[by_step][:, place]
        column = Column(f"{STEP_PREFIX}{step}", Message("Step {step}", step=step), DURATION)
        cells[column] = arrow.ids(np.where(figures.has_step[:, place], times_ns, NONE))
    cells[declared["clock_offset_ns"]] = ranks.table["clock_offset_ns"]
    return Rows(pa.table({column.key: values for column, values in cells.items()}), columns=list(cells))


RANKS = JobTable(
    name="ranks",
    title=N_("Ranks"),
    about=N_("One row for each rank. Its times are over the whole capture."),
    remark=N_("Each kind of group has a column too, such as `tp_place`."),
    rows=_ranks,
    applies=STEPS.applies,
    columns=(
        _PART,
        *FIGURE_COLUMNS.values(),
        Column(
            "clock_offset_ns",
            Message("Clock (estimated)"),
            DIFFERENCE,
            Message("Estimated from the ends of collectives"),
        ),
        Column("steps", Message("Steps"), COUNT, Message("How many steps it has")),
        Column(
            "slow",
            Message("Slow"),
            Unit(TEXT.name, lambda cause: _(_CAUSES[cause])),
            Message("`device`, `host`, `link` or `unknown`, if it is slow"),
        ),
    ),
)
RANK_STEPS = JobTable(
    name="rank-steps",
    title=N_("Ranks by Step"),
    about=N_("One row for each step of each rank."),
    remark=N_(
        "Where the profiler wrote its own step times, these are taken, so they may differ a little from `steps`."
    ),
    rows=_rank_steps,
    applies=STEPS.applies,
    columns=(_PART, Column("step", Message("Step"), NUMBER, Message("The step's number")), *FIGURE_COLUMNS.values()),
)
