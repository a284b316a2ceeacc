"""Every task of one type waits for every task of another, so none can start early."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from viewer.core.advice.graphs.cores import margin_without_shapes, recorded_graph, tile_setting
from viewer.core.advice.graphs.retiling.choosing import is_modelled, with_whole_rows
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, distinct, sum_by
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges
from viewer.core.progress import checkpoint
from viewer.core.whatif.scenario import Edge, ReplaceEdges

_LEAST_ON_EACH_SIDE, _MOST_PAIRS = 4, 2


class _Mesh(NamedTuple):
    producers: Ints
    consumers: Ints
    direct: Ints
    """What each consumer has an edge from: the producers, or hubs that gather them."""


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    by_types = _meshes(context.part, recorded_graph(context))

    def on_chain_ns(types: tuple[str, str]) -> int:
        return sum(int(context.on_chain_ns[mesh.consumers].sum()) for mesh in by_types[types])

    for before, after in sorted(filter(on_chain_ns, by_types), key=on_chain_ns, reverse=True)[:_MOST_PAIRS]:
        meshes = by_types[before, after]
        main = max(meshes, key=lambda mesh: len(mesh.producers) * len(mesh.consumers))
        cause = Message(
            "Each of {consumers:,} {after} tasks waits for all {producers:,} {before} tasks.",
            consumers=len(main.consumers),
            after=after,
            producers=len(main.producers),
            before=before,
        )
        action = Message("Tile {before} and {after} along the same axis", before=before, after=after)
        if not context.once(is_modelled)[main.producers[0]]:
            yield _without_a_value(context, meshes, cause, Fix(action, _how(context, main)))
        elif retile := with_whole_rows(context, int(main.producers[0]), int(main.consumers[0])):
            yield retile_suggestion(context, retile, cause, action)


def _without_a_value(context: AdviceContext, meshes: Sequence[_Mesh], cause: str, fix: Fix) -> Suggestion:
    tasks = distinct(np.concatenate([tasks for mesh in meshes for tasks in (mesh.producers, mesh.consumers)]))
    removed = [(one, other) for mesh in meshes for one in mesh.direct.tolist() for other in mesh.consumers.tolist()]
    return Suggestion(
        cause,
        fix,
        [ReplaceEdges(removed, [edge for mesh in meshes for edge in _matched(context.part, mesh)])],
        Message("each waits only for its share of them"),
        tasks,
        sources=context.sources_of(tasks),
        is_estimated=True,
        is_bound=False,
        margin=margin_without_shapes(context, tasks),
    )


def _how(context: AdviceContext, mesh: _Mesh) -> str:
    one, other = tile_setting(context, mesh.producers), tile_setting(context, mesh.consumers)
    if one == other:
        return Message("Cut both along the same axis with {setting}, so that each needs only its own.", setting=one)
    fix = N_("Cut both along the same axis, so that each needs only its own: match {one} with {other}.")
    return Message(fix, one=one, other=other)


def _meshes(part: Part, edges: Edges) -> dict[tuple[str, str], list[_Mesh]]:
    """By the names of the two sides. A consumer's other inputs do not matter."""
    tasks, before = part.tasks, edges.predecessors
    fan_in = sum_by(edges.target, np.where(tasks.is_hub, before.counts, 1)[edges.source], len(tasks))
    consumers: defaultdict[tuple[str, bytes], list[int]] = defaultdict(list)
    for task in np.flatnonzero(tasks.is_work & (fan_in >= _LEAST_ON_EACH_SIDE)).tolist():
        checkpoint()
        direct = before[task]
        names = np.where(tasks.is_hub[direct], -1, tasks.name.ids[direct])
        for name in set(names.tolist()):
            consumers[tasks.name[task], direct[names == name].tobytes()].append(task)
    found: defaultdict[tuple[str, str], list[_Mesh]] = defaultdict(list)
    for (after, sources), alike in consumers.items():
        direct = np.frombuffer(sources, before.values.dtype)
        producers = distinct(np.append(direct, before.take(direct[tasks.is_hub[direct]]).values))
        producers = producers[tasks.is_work[producers]]
        if min(len(alike), len(producers)) >= _LEAST_ON_EACH_SIDE and len(distinct(tasks.name.ids[producers])) == 1:
            found[tasks.name[producers[0]], after].append(_Mesh(producers, np.array(alike), direct))
    return found


def _matched(part: Part, mesh: _Mesh) -> list[Edge]:
    """The first to end feed the first to start."""
    producers = mesh.producers[np.argsort(part.tasks.end_ns[mesh.producers], kind="stable")]
    consumers = mesh.consumers[np.argsort(part.tasks.start_ns[mesh.consumers], kind="stable")]
    count = max(len(producers), len(consumers))
    sources, targets = (side[np.arange(count) * len(side) // count].tolist() for side in (producers, consumers))
    return list(zip(sources, targets, strict=True))
