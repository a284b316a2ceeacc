"""The table of iterations, phases, layers and modules, and the same as a tree with peers merged."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.structure.iterations import tokens_of
from viewer.core.analysis.structure.labels import Labels, Phase, Tier
from viewer.core.analysis.structure.mfu import GroupMfu
from viewer.core.analysis.structure.naming import depths_of
from viewer.core.analysis.structure.peers import Peers, is_whole_iteration
from viewer.core.analysis.structure.time_tree import Branch
from viewer.core.analysis.structure.titles import group_titles
from viewer.core.analysis.structure.tree import Structure
from viewer.core.messages import ENGLISH, N_, Message, Term, speaking
from viewer.core.model.arrays import NONE, Ints, gather, no_rows
from viewer.core.model.columns import Text
from viewer.core.tables.columns import COUNT, DURATION, FLAG, INSTANT, NUMBER, SHARE, TEXT, Column
from viewer.core.tables.spec import PartTable, Request, Rows

ITERATION = Column(
    "iteration", Message("Iteration"), NUMBER, Message("As the trace numbers it, or else counted from 1")
)
PHASE = Column(
    "phase",
    Term("Phase", "of an iteration"),
    TEXT,
    Message("One of forward, backward, recompute, optimizer, prefill, decode and mixed"),
)
LAYER = Column("layer", Term("Layer", "of a model"), NUMBER, Message("From 0, in the order of a forward pass"))
TIME = Column(
    "time_ns",
    Message("Time"),
    DURATION,
    Message("Computing, communication and idle together"),
    is_main=True,
    has_bar=True,
)
SPENT = (
    Column("computing_ns", Message("Computing"), DURATION, Message("While its kernels compute")),
    Column(
        "communication_ns",
        Message("Communication"),
        DURATION,
        Message("While its collectives run and nothing computes"),
    ),
    Column("idle_ns", Message("Idle"), DURATION, Message("Its copies, and the gaps between its tasks")),
)
NAME = Column("name", Message("Name"), TEXT, Message("As on the timeline"), 300, is_main=True)
MFU = Column(
    "mfu",
    Message("MFU"),
    SHARE,
    Message("Its matrix operations over its time, as a share of the peak. Recomputation is left out"),
    is_main=True,
)
KNOWN_SHARE = Column(
    "known_share",
    Message("Operations known"),
    SHARE,
    Message("The share of its kernels' time whose matrix operations are counted, or that has none"),
)


def place_cells(labels: Labels, tasks: Ints, tier: Ints | Tier = Tier.MODULE) -> dict[str, pa.Array]:
    """The iteration, phase and layer of some tasks, down to a tier."""
    numbers = np.array([iteration.number for iteration in labels.iterations], np.int64)
    phase = np.where(tier >= Tier.PHASE, labels.phase[tasks], NONE)
    return {
        ITERATION.key: arrow.ids(gather(numbers, labels.iteration[tasks], NONE)),
        PHASE.key: arrow.text(Text.of(phase.key for phase in Phase).gather(phase)),
        LAYER.key: arrow.ids(np.where(tier >= Tier.LAYER, labels.layer[tasks], NONE).astype(np.int64)),
    }


def _rows(request: Request) -> Rows:
    analyses, mfu = request.analyses, request.analyses.mfu(request.hints)
    assert mfu is not None
    times, structure = mfu.times, mfu.times.structure
    labels, everyone = structure.labels, np.arange(len(structure))
    rows = np.lexsort((depths_of(structure, everyone), structure.start_ns))
    rows = rows[times.totals.of_tasks(request.scope.work.astype(np.int64))[rows] > 0]
    first, tier = structure.first_task[rows], structure.tier[rows]
    with speaking(ENGLISH):
        titles = group_titles(structure)
    tokens, is_iteration = np.full(len(rows), NONE), tier == Tier.ITERATION
    tokens[is_iteration] = tokens_of(structure, rows[is_iteration])
    value, known_share = mfu.of_each(rows)
    cells = {
        "id": rows,
        "parent": arrow.ids(structure.parent[rows]),
        "level": arrow.text(Text.of(tier.name.lower() for tier in Tier).take(tier)),
        "name": arrow.text(titles.take(rows)),
        **place_cells(labels, first, tier),
        "module": arrow.text(_module_paths(structure, analyses.peers).take(rows)),
        "start_ns": structure.start_ns[rows],
        "end_ns": structure.end_ns[rows],
        TIME.key: times.time_ns[rows],
        "computing_ns": times.computing_ns[rows],
        "communication_ns": times.communication_ns[rows],
        "idle_ns": times.idle_ns[rows],
        "tasks": times.task_count[rows],
        "kernel_time_ns": times.kernel_time_ns[rows],
        MFU.key: arrow.floats(value),
        KNOWN_SHARE.key: arrow.floats(known_share),
        "tokens": arrow.ids(tokens),
        "whole": pa.array(is_whole_iteration(structure)[rows], mask=~is_iteration),
        "inferred": structure.is_inferred(rows),
        "stands_out": np.isin(rows, np.concatenate([no_rows(), *(one.groups for one in analyses.standouts)])),
    }
    stretch = np.column_stack([structure.start_ns[rows], structure.end_ns[rows]])
    return Rows(pa.table(cells), stretch=stretch)


def _module_paths(structure: Structure, peers: Peers | None) -> Text:
    """By group: the modules from its layer or phase down to it."""
    if peers is None:
        return Text.of([])
    paths: list[str] = []
    for parent, group in zip(peers.parent.tolist(), peers.groups.firsts.tolist(), strict=True):
        paths.append("/".join(filter(None, (paths[parent] if parent >= 0 else "", structure.module[group]))))
    return Text.of(paths).take(peers.place)


def branch_table(branches: Sequence[Branch], mfu: GroupMfu | None) -> pa.Table:
    """It has the columns of `TIME_TREE`."""
    rows = []
    for branch in branches:
        row: dict[str, object] = {NAME.key: branch.title, TIME.key: branch.time_ns}
        row |= {column.key: time_ns or None for column, time_ns in zip(SPENT, branch.spent_ns, strict=True)}
        if branch.rest is None:
            row |= {"count": len(branch.groups), "mean_ns": round(branch.time_ns / len(branch.groups))}
            if mfu and (found := mfu.of_groups(branch.groups)):
                row |= {MFU.key: found.value, KNOWN_SHARE.key: found.known_share}
        rows.append(row)
    types = {TEXT: pa.string(), SHARE: pa.float64()}
    return pa.Table.from_pylist(
        rows, pa.schema({column.key: types.get(column.unit, pa.int64()) for column in TIME_TREE})
    )


STRUCTURE = PartTable(
    name="structure",
    title=N_("Structure"),
    about=N_("One row for each iteration, phase, layer and module, in time order."),
    remark=N_("A group's figures include those of the groups inside it, so add up the rows of one level only."),
    build=_rows,
    applies=lambda analyses: analyses.structure is not None,
    otherwise=N_("it has no iterations or layers, which are found in profiles that have their kernels' start times"),
    has_tab=True,
    columns=(
        Column("id", Message("Id"), NUMBER, Message("Names the group within its part")),
        Column("parent", Message("Parent"), NUMBER, Message("The id of the group that it is in")),
        Column("level", Message("Level"), TEXT, Message("One of iteration, phase, layer and module")),
        NAME,
        ITERATION,
        PHASE,
        LAYER,
        Column("module", Message("Module"), TEXT, Message("Its path below its layer, or else below its phase")),
        Column("start_ns", Message("Start"), INSTANT, Message("When its first task began")),
        Column("end_ns", Message("End"), INSTANT, Message("When its last task ended")),
        TIME,
        *SPENT,
        Column("tasks", Message("Tasks"), COUNT, Message("Its kernels, collectives and copies")),
        Column(
            "kernel_time_ns", Message("Kernel time"), DURATION, Message("The durations of its kernels that compute")
        ),
        MFU,
        KNOWN_SHARE,
        Column("tokens", Message("Tokens"), COUNT, Message("Of an iteration, where an annotation says")),
        Column("whole", Message("Whole"), FLAG, Message("Whether the capture holds all of the iteration")),
        Column("inferred", Message("Inferred"), FLAG, Message("Whether it was found without markers")),
        Column("stands_out", Message("Stands out"), FLAG, Message("Whether it takes far longer than its peers")),
    ),
)
TIME_TREE = (
    NAME,
    TIME,
    Column("count", Message("Count"), COUNT, Message("How many groups the row stands for"), is_main=True),
    MFU,
    Column("mean_ns", Message("Mean"), DURATION, Message("The time of one of them")),
    *SPENT,
    KNOWN_SHARE,
)
"""The columns of the Structure tab, whose rows merge peers."""
