"""Graph statistics under the key names of the PyPTO compiler's health report."""

from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.task_graph.graph_stats import Extremes, GraphStats
from viewer.core.errors import RefusalError
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints
from viewer.core.model.health_report import HealthReport
from viewer.core.model.part import Part

_KIND_KEYS = {
    "AIC": "aic", "AIV": "aiv", "AICPU": "aicpu", "MIX": "mix", "HUB": "hub", "GMATOMIC": "gmatomic",
    "INVALID": "invalid", "HUB_MIX": "hubMix",
}  # fmt: skip


def graph_stats_document(analyses: Analyses) -> dict[str, Any]:
    part, stats = analyses.part, analyses.graph_stats
    if health_report := part.tables.get(HealthReport):
        return {"execution_graph_analysis": health_report.figures}
    if stats is None:
        raise RefusalError(N_("it records no dependencies, so it has no graph statistics"))
    is_static = part.calls is not None and part.calls.is_static

    def ids(tasks: Ints) -> list[Any]:
        return list(part.tasks.ident[tasks].tolist()) if is_static else part.tasks.keys_of(tasks)

    def extremes(figure: Extremes | None) -> dict[str, Any] | None:
        if figure is None:
            return None
        return {
            "MIN": {"value": figure.least, "subgraph": ids(figure.least_tasks)},
            "MAX": {"value": figure.most, "subgraph": ids(figure.most_tasks)},
            "AVG": figure.mean,
        }

    def most(value_key: str, tasks_key: str, figure: Extremes | None) -> dict[str, Any]:
        return {value_key: figure and figure.most, tasks_key: figure and ids(figure.most_tasks)}

    cycles = stats.cycles
    figures = {
        "functionType": None if part.calls is None else "STATIC" if is_static else "DYNAMIC",
        "totalSubgraphCount": len(part.tasks),
        **{f"{key}SubgraphCount": len(stats.by_kind.get(kind, ())) for kind, key in _KIND_KEYS.items()},
        "maxSubgraphDepth": stats.depth,
        "maxSubgraphWidth": stats.width,
        **most("maxSubgraphFanin", "maxFaninSubgraphs", stats.fan_in),
        **most("maxSubgraphFanout", "maxFanoutSubgraphs", stats.fan_out),
        "dependencies": {"Predecessors": extremes(stats.fan_in), "Successors": extremes(stats.fan_out)},
        **most("maxSubgraphCycle", "maxCycleSubgraphs", cycles),
        "minSubgraphCycle": cycles and cycles.least,
        "minCycleSubgraphs": cycles and ids(cycles.least_tasks),
        "avgSubgraphCycle": cycles and cycles.total // cycles.count,
        "measuredDurationNs": extremes(stats.duration_ns),
        "durationsAreSimulated": part.capture.is_simulated,
        **most("peakMemoryUsage", "peakMemoryUsageSubgraphs", stats.memory_bytes),
        "uniqueSubgraphTypes": len(stats.by_type),
        "homogeneityRatio": stats.tasks_per_type,
        "instanceMapping": {name: ids(tasks) for name, tasks in _types(part, stats, is_static).items()},
    }
    return {"execution_graph_analysis": figures}


def _types(part: Part, stats: GraphStats, is_static: bool) -> dict[str, Ints]:
    """The compiler names a type by its leaf's number, which is unique only where there is one root."""
    if not is_static:
        return stats.by_type
    calls = [part.program.call(int(tasks[0])) if part.program else None for tasks in stats.by_type.values()]
    numbers = [call.leaf_index if call else None for call in calls]
    known = None not in numbers and len(set(numbers)) == len(numbers)
    return dict(zip(map(str, numbers if known else range(len(numbers))), stats.by_type.values(), strict=True))
