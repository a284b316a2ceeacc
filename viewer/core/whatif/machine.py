"""The cores and schedulers that a scenario asks for, and a task graph placed on them."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from viewer.core import units
from viewer.core.analysis.replay.graphs import GraphNetwork
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.replay.placing import replay_on_cores
from viewer.core.analysis.replay.queueing import QueueInputs, replay_with_schedulers
from viewer.core.analysis.replay.schedulers import Schedulers, shared_out
from viewer.core.analysis.waiting.dispatch import submitted_ns
from viewer.core.errors import RefusalError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, Floats, Ints, gather, sum_by
from viewer.core.model.timeline import Lane
from viewer.core.whatif.scenario import WHOLE_EDGE, Scenario


def check_machine(scenario: Scenario) -> None:
    known = list(dict.fromkeys(lane.core_type for lane in scenario.part.lanes if lane.core_type))
    if scenario.cores and not known:
        raise RefusalError(Message("it does not say which core each task ran on, so their number cannot be changed"))
    if unknown := [name for name in scenario.cores if name not in known]:
        cause = N_("it has no cores of the type {name}; it has {types}")
        raise RefusalError(Message(cause, name=repr(unknown[0]), types=units.listed(known)))
    if scenario.schedulers and not scenario.analyses.schedulers:
        cause = N_("its schedulers are not recorded and do not show in its timings, so their number cannot be changed")
        raise RefusalError(Message(cause))


def lanes_of(scenario: Scenario) -> tuple[Lane, ...]:
    """The part's lanes, and after them the cores that are added."""
    lanes = list(scenario.part.lanes)
    for name, count in scenario.cores.items():
        alike = [lane for lane in lanes if lane.core_type == name]
        lanes += [replace(alike[0], name=f"{name} +{number + 1}") for number in range(count - len(alike))]
    return tuple(lanes)


def changed_schedulers(scenario: Scenario, measured: Schedulers) -> Schedulers:
    """Unless their number is set they stay as many, and share whatever cores there are."""
    types, count = kept_core_types(scenario), scenario.schedulers or measured.count
    is_same = count == measured.count and types == [lane.core_type for lane in scenario.part.lanes]
    of_lane = measured.of_lane if is_same else shared_out(types, count)
    return replace(measured.scaled(scenario.wait_factors[Wait.CORE]), of_lane=of_lane)


def placed_anew(graph: GraphNetwork, scenario: Scenario, duration_ns: Ints, delay_ns: Ints) -> tuple[Ints, Ints]:
    """Each event's start and lane."""
    part, analyses, factor = scenario.part, scenario.analyses, scenario.wait_factors[Wait.CORE]
    types = [lane.core_type for lane in lanes_of(scenario)]
    if (measured := analyses.schedulers) is None:
        kept = kept_core_types(scenario)
        cores = {name: [n for n, kind in enumerate(types) if kind == kept[n] == name] for name in set(types)}
        core_delay_ns = np.rint(graph.core_delay_ns.clip(min=0) * factor).astype(np.int64)
        return replay_on_cores(graph, types, cores, duration_ns, delay_ns, core_delay_ns)
    assert analyses.lateness_ns is not None
    schedulers, share = changed_schedulers(scenario, measured), _untrimmed_share(graph, scenario)
    submitted = gather(submitted_ns(part), work_of_events(part, graph.network), NO_TIME)
    late_ns = analyses.lateness_ns * factor * share
    demands = QueueInputs(delay_ns, delay_ns == -WHOLE_EDGE, duration_ns, submitted, late_ns, share)
    first_dispatch_ns = int(graph.network.events.time_ns[graph.lane >= 0].min()) - round(measured.dispatch_ns)
    return replay_with_schedulers(graph, types, schedulers, demands, first_dispatch_ns)


def kept_core_types(scenario: Scenario) -> list[str]:
    """Each lane's core type, or none if it is a core that is taken away."""
    seen: Counter[str] = Counter()
    types = []
    for lane in lanes_of(scenario):
        seen[lane.core_type] += 1
        types.append(lane.core_type if seen[lane.core_type] <= scenario.cores.get(lane.core_type, math.inf) else "")
    return types


def _untrimmed_share(graph: GraphNetwork, scenario: Scenario) -> Floats:
    """Advice that takes time off an event's dispatch delays takes as large a share off its scheduler's work for it."""
    network = graph.network
    target, delay_ns = network.edges.target, network.delay_ns.clip(min=0)
    if not scenario.cuts:
        return np.ones(len(network.events))
    cut_ns = np.minimum(delay_ns, np.sum([np.minimum(cut(network), delay_ns) for cut in scenario.cuts], axis=0))
    cut_ns[network.edges.kind == Wait.BATCH] = 0
    count = len(network.events)
    share: Floats = 1 - sum_by(target, cut_ns, count) / sum_by(target, delay_ns, count).clip(min=1)
    return share
