"""The analyses of one part that do not depend on the view, each computed when first asked for."""

from functools import cached_property

from viewer.core.analysis.device.overlap import step_extents
from viewer.core.analysis.device.records import ProfilerFigures, records_of
from viewer.core.analysis.efficiency.devices import DeviceGuess, guess_device
from viewer.core.analysis.efficiency.rates import Efficiency, UserHints
from viewer.core.analysis.efficiency.workloads import Workloads, workloads_of
from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.host.launches import launching_calls
from viewer.core.analysis.kernels.bounds import Bounds, bounds_of
from viewer.core.analysis.kernels.limiters import Limiters, limiters_of
from viewer.core.analysis.pipes.buffer_map import BufferMap, buffer_map
from viewer.core.analysis.pipes.buffers import BufferUse, buffer_uses
from viewer.core.analysis.replay.graphs import GraphNetwork, graph_network
from viewer.core.analysis.replay.lateness import lateness_ns
from viewer.core.analysis.replay.network import Network
from viewer.core.analysis.replay.path import Chain, CriticalPath, chain_of, critical_path, slack_of_tasks
from viewer.core.analysis.replay.pipes import pipe_network, scheduled_network
from viewer.core.analysis.replay.profiles import profile_network
from viewer.core.analysis.replay.schedulers import Schedulers, schedulers_of
from viewer.core.analysis.replay.segments import PathSegments, segments_of
from viewer.core.analysis.replay.streams import graph_launches
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.analysis.structure.finding import structure_of
from viewer.core.analysis.structure.iterations import LikeIterations, like_iterations
from viewer.core.analysis.structure.mfu import GroupMfu
from viewer.core.analysis.structure.peers import Peers
from viewer.core.analysis.structure.standouts import Standout, standouts_of
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.tree import Structure
from viewer.core.analysis.task_graph.batches import Batches
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.analysis.task_graph.floors import CoreLoad, DependencyFloor, core_loads, dependency_floor
from viewer.core.analysis.task_graph.graph_stats import GraphStats, graph_stats
from viewer.core.analysis.task_graph.reach import Reach
from viewer.core.analysis.task_graph.regions import LoopIndexes, loop_indexes
from viewer.core.analysis.tiling.lines import TiledLine, tiled_lines
from viewer.core.analysis.tiling.settings import TileSetting, tile_settings
from viewer.core.analysis.waiting.hold_ups import HoldUps
from viewer.core.analysis.waiting.idle_cores import IdleCause, idle_causes
from viewer.core.analysis.waiting.waits import Waits, ready_counters, waits_of
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.kernel_insides import Instructions
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges
from viewer.core.model.timeline import Counter
from viewer.core.progress import report


class Analyses:
    """A part's analyses. Each is None where the part lacks what it needs: a graph, timings or both."""

    def __init__(self, part: Part) -> None:
        self.part = part

    def compute_all(self) -> None:
        """Compute every analysis now. The window does so in the background, and can then ask at no cost."""
        names = [name for name, member in vars(Analyses).items() if isinstance(member, cached_property)]
        for done, name in enumerate(names):
            report(N_("Analysing"), done / len(names))
            getattr(self, name)
        _ = (self.part.executions, self.part.slices.tracks(0), self.part.links.touching(0), self.part.tasks.duration_ns)
        _ = (self.host_calls.nested_end_ns, self.host_calls.asked_by, self.host_calls.rows_of(no_rows()))

    @cached_property
    def step_extents(self) -> dict[int, TimeRange]:
        return step_extents(self.part)

    @property
    def is_timed_graph(self) -> bool:
        return self.part.edges is not None and self._is_scheduled

    @property
    def _is_scheduled(self) -> bool:
        """Its tasks are timed, and start when a scheduler picks them, not in the order of a stream or a program."""
        part = self.part
        is_in_order = part.kernels or part.inside or part.tables.get(Instructions)
        return part.tasks.span_ns is not None and not is_in_order

    @property
    def is_path_inferred(self) -> bool:
        return not (self.is_timed_graph or self.part.inside)

    @cached_property
    def dag(self) -> Dag:
        return Dag.of(self.part.edges or Edges.between(no_rows(), no_rows(), len(self.part.tasks)))

    @cached_property
    def batches(self) -> Batches:
        return Batches.of(self.part.tasks)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.dag)

    @cached_property
    def graph_stats(self) -> GraphStats | None:
        return graph_stats(self.part, self.part.edges, self.dag) if self.part.edges else None

    @cached_property
    def dependency_floor(self) -> DependencyFloor | None:
        return dependency_floor(self.part, self.dag, self.batches) if self.is_timed_graph else None

    @cached_property
    def core_loads(self) -> list[CoreLoad]:
        return core_loads(self.part, scope_of(self.part))

    @property
    def work_floor_ns(self) -> int | None:
        return max((load.floor_ns for load in self.core_loads), default=None)

    @cached_property
    def waits(self) -> Waits | None:
        return waits_of(self.part, self.dag, self.batches) if self.is_timed_graph else None

    @cached_property
    def hold_ups(self) -> HoldUps | None:
        return HoldUps(self.part, self.network) if self.waits and self.network else None

    @cached_property
    def idle_causes(self) -> dict[str, list[IdleCause]]:
        return self.idle_causes_in(None)

    def idle_causes_in(self, time_range: TimeRange | None) -> dict[str, list[IdleCause]]:
        return idle_causes(self.part, self.waits, self.hold_ups, time_range) if self.waits and self.hold_ups else {}

    @cached_property
    def ready_counters(self) -> tuple[Counter, ...]:
        return ready_counters(self.part, self.waits) if self.waits else ()

    @cached_property
    def host_calls(self) -> HostCalls:
        return HostCalls.of(self.part)

    @cached_property
    def graph_network(self) -> GraphNetwork | None:
        return graph_network(self.part, self.dag, self.batches) if self._is_scheduled else None

    @cached_property
    def schedulers(self) -> Schedulers | None:
        return schedulers_of(self.part, self.dag) if self.is_timed_graph else None

    @cached_property
    def lateness_ns(self) -> Ints | None:
        graph = self.graph_network
        return lateness_ns(self.part, graph, self.schedulers) if graph and self.schedulers else None

    @cached_property
    def network(self) -> Network | None:
        if self.graph_network or self.part.tasks.span_ns is None:
            return self.graph_network.network if self.graph_network else None
        if (inside := self.part.inside) and self.part.edges:
            return scheduled_network(self.part, self.part.edges) if inside.is_scheduled else None
        if self.part.kernels is None and self.part.edges:
            return pipe_network(self.part, self.part.edges)
        return profile_network(self.part, self.host_calls)

    @cached_property
    def path(self) -> CriticalPath | None:
        """The critical path, or None where neither edges nor a runtime say what anything waits for."""
        has_order = self.part.edges is not None or self.part.kernels is not None
        return critical_path(self.part, self.network) if has_order and self.network else None

    @cached_property
    def segments(self) -> PathSegments | None:
        return segments_of(self.path, self.host_calls) if self.path else None

    @cached_property
    def chain(self) -> Chain | None:
        span_ns = self.part.tasks.span_ns
        return chain_of(self.path, span_ns[0]) if self.path and span_ns else None

    @cached_property
    def replay_slack_ns(self) -> Ints | None:
        return slack_of_tasks(self.part, self.network) if self.path and self.network else None

    @cached_property
    def loop_indexes(self) -> LoopIndexes | None:
        return loop_indexes(self.part.program, self.part.calls) if self.part.program and self.part.calls else None

    @cached_property
    def tiled_lines(self) -> list[TiledLine]:
        return tiled_lines(self.part, self.buffer_uses)

    @cached_property
    def tile_settings(self) -> list[TileSetting]:
        """As far as the run alone tells them, without the kernel's source."""
        return tile_settings(self.tiled_lines)

    @cached_property
    def bounds(self) -> Bounds | None:
        return bounds_of(self.part)

    @cached_property
    def limiters(self) -> Limiters | None:
        return limiters_of(self.part.components)

    @cached_property
    def buffer_uses(self) -> list[list[BufferUse]]:
        """For each compiled kernel."""
        compiled = self.part.tables.get(CompiledKernels)
        return list(map(buffer_uses, compiled.kernels)) if compiled else []

    @cached_property
    def buffer_map(self) -> BufferMap | None:
        return buffer_map(self.part.inside, self.part.tasks) if self.part.inside else None

    @cached_property
    def workloads(self) -> Workloads:
        return workloads_of(self.part)

    @cached_property
    def device_guess(self) -> DeviceGuess:
        return guess_device(self.part)

    def efficiency(self, hints: UserHints) -> Efficiency:
        return Efficiency(self.workloads, self.device_guess, self.part, hints)

    @cached_property
    def records(self) -> ProfilerFigures:
        return records_of(self.part)

    @cached_property
    def launching_calls(self) -> Ints:
        return launching_calls(self.part)

    @cached_property
    def graph_launches(self) -> Ints:
        return graph_launches(self.part, self.host_calls)

    @cached_property
    def structure(self) -> Structure | None:
        return structure_of(self.part, self.host_calls)

    @cached_property
    def peers(self) -> Peers | None:
        return Peers.of(self.structure) if self.structure else None

    @cached_property
    def group_times(self) -> GroupTimes | None:
        return None if self.structure is None else GroupTimes.of(self.part, self.structure, self.launching_calls)

    @cached_property
    def iterations(self) -> list[LikeIterations]:
        return like_iterations(self.peers, self.group_times) if self.peers and self.group_times else []

    @property
    def backlog_ns(self) -> int:
        """How long the run waited for work from before the capture, if it has whole iterations to be judged by."""
        return self.group_times.backlog_ns if self.group_times and self.iterations else 0

    @cached_property
    def standouts(self) -> list[Standout]:
        return standouts_of(self.peers, self.group_times) if self.peers and self.group_times else []

    def mfu(self, hints: UserHints) -> GroupMfu | None:
        return GroupMfu.of(self.part, self.group_times, self.efficiency(hints)) if self.group_times else None
