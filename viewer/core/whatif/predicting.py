"""A replay with changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.replay.graphs import GraphNetwork, Rewiring, graph_network
from viewer.core.analysis.replay.network import Network
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.errors import RefusalError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Floats, Ints, gather, pair_keys
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges
from viewer.core.model.timeline import Lane
from viewer.core.whatif.machine import check_machine, lanes_of, placed_anew
from viewer.core.whatif.scenario import WHOLE_EDGE, Edge, Scenario

MOST_UNDIVIDED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Replay:
    network: Network
    start_ns: Ints
    duration_ns: Ints
    """Both are by event."""
    span_ns: int
    lanes: tuple[Lane, ...]
    lane: Ints | None = None
    """Each event's, where tasks were placed on cores anew."""


@dataclass(frozen=True, eq=False)
class Prediction:
    scenario: Scenario
    measured_ns: int
    replayed_ns: int
    """With nothing changed. Only placing tasks on cores anew makes it differ from what was measured."""
    replay: Replay
    edges: Edges | None

    @property
    def predicted_ns(self) -> int:
        return self.replay.span_ns


def predict(scenario: Scenario) -> Prediction:
    analyses = scenario.analyses
    part, network, graph = analyses.part, analyses.network, analyses.graph_network
    if network is None or part.tasks.span_ns is None:
        raise RefusalError(Message("it has no timed tasks, so there is nothing to replay"))
    edges, changed = part.edges, graph
    if scenario.added_edges or scenario.removed_edges:
        edges, rewiring = _rewired(scenario)
        changed = graph_network(part, analyses.dag, analyses.batches, rewiring)
    if scenario.changes_machine:
        check_machine(scenario)
        assert graph
        assert changed
        unchanged, replay = _on_cores(graph, Scenario(analyses)), _on_cores(changed, scenario)
    else:
        unchanged = replay_with(network, Scenario(analyses))
        replay = replay_with(changed.network if changed else network, scenario)
    return Prediction(scenario, part.tasks.span_ns[1] - part.tasks.span_ns[0], unchanged.span_ns, replay, edges)


def replay_with(network: Network, scenario: Scenario) -> Replay:
    part, (duration_ns, delay_ns) = scenario.part, changed_times(network, scenario, _factors_keeping_waits(scenario))
    start_ns = network.replay(duration_ns, delay_ns)
    return Replay(network, start_ns, duration_ns, _span_ns(part, network, start_ns, duration_ns), part.lanes)


def _on_cores(graph: GraphNetwork, scenario: Scenario) -> Replay:
    network = graph.network
    duration_ns, delay_ns = changed_times(network, scenario, _factors_keeping_waits(scenario))
    start_ns, lane = placed_anew(graph, scenario, duration_ns, delay_ns)
    span_ns = _span_ns(scenario.part, network, start_ns, duration_ns)
    return Replay(network, start_ns, duration_ns, span_ns, lanes_of(scenario), lane)


def _factors_keeping_waits(scenario: Scenario) -> Floats:
    if (waits_ns := scenario.waits_ns) is None:
        return scenario.task_factors
    kept = np.where(waits_ns >= 0, waits_ns / scenario.part.tasks.busy_ns.clip(min=1), 1)
    factors: Floats = kept + (1 - kept) * scenario.task_factors
    return factors


def changed_times(network: Network, scenario: Scenario, of_task: Floats) -> tuple[Ints, Ints]:
    """Each event's duration and each edge's delay, with these factors by task."""
    part = scenario.part
    duration_ns, delay_ns = network.scaled(gather(of_task, work_of_events(part, network), 1.0), scenario.wait_factors)
    for cut in scenario.cuts:
        cut_ns = cut(network)
        delay_ns = np.where(cut_ns == WHOLE_EDGE, -WHOLE_EDGE, delay_ns - np.minimum(cut_ns, delay_ns.clip(min=0)))
    return duration_ns, delay_ns


def can_scale(part: Part, tasks: Ints, waits_ns: Ints) -> bool:
    """Whether the transfers of nearly all of these tasks can be told from their waits."""
    scalable_ns = part.tasks.busy_ns[tasks] - waits_ns[tasks].clip(min=0)
    return bool(scalable_ns[waits_ns[tasks] < 0].sum() <= MOST_UNDIVIDED_SHARE * scalable_ns.sum())


def undivided_refusal(remedy: Message) -> RefusalError:
    cause = N_("only transfers can be scaled, and here they cannot be told from waits for other ranks; {remedy}")
    return RefusalError(Message(cause, remedy=remedy))


def _span_ns(part: Part, network: Network, start_ns: Ints, duration_ns: Ints) -> int:
    is_work = work_of_events(part, network) >= 0
    return int((start_ns + duration_ns)[is_work].max() - start_ns[is_work].min()) + rounding_ns(part, network)


def rounding_ns(part: Part, network: Network) -> int:
    """How much longer the tasks' span is than their slices', where the two come from files that round differently."""
    assert part.tasks.span_ns
    is_work, events, (begin_ns, end_ns) = work_of_events(part, network) >= 0, network.events, part.tasks.span_ns
    return end_ns - begin_ns - int(events.end_ns[is_work].max() - events.time_ns[is_work].min())


def _rewired(scenario: Scenario) -> tuple[Edges, Rewiring]:
    analyses, part, edges = scenario.analyses, scenario.part, scenario.part.edges
    if edges is None or analyses.graph_network is None:
        raise RefusalError(
            Message("it records no dependencies that a scheduler follows, so no edge can be added or removed")
        )

    def keys_of(pairs: Sequence[Edge]) -> Ints:
        return pair_keys(*np.array(pairs, np.int64).reshape(-1, 2).T)

    def refuse(key: int, template: str) -> RefusalError:
        return RefusalError(Message(template, source=part.label(key >> 32), target=part.label(key & 0xFFFFFFFF)))

    recorded, removed = pair_keys(edges.source, edges.target), keys_of(scenario.removed_edges)
    if len(absent := np.setdiff1d(removed, recorded)):
        raise refuse(int(absent[0]), N_("the edge from {source} to {target} is not recorded, so it cannot be removed"))
    added = np.setdiff1d(keys_of(scenario.added_edges), np.setdiff1d(recorded, removed))
    keys = np.append(np.setdiff1d(recorded, removed), added)
    changed = Edges.between(keys >> 32, keys & 0xFFFFFFFF, len(part.tasks))
    dag, batches = Dag.of(changed), analyses.batches
    source, target = added >> 32, added & 0xFFFFFFFF
    leads_to_earlier_batch = batches.of_task[target] < batches.ended_before[batches.of_task[source]]
    if len(closing := added[(dag.rank[source] == dag.rank[target]) | leads_to_earlier_batch]):
        raise refuse(
            int(closing[0]), N_("the edge from {source} to {target} would make a cycle, in which no task could start")
        )
    return changed, Rewiring(dag, added, removed)
