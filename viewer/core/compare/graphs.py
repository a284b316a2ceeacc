"""What else differs between two task graphs: floors, load, shape, tile settings and findings."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import Enum

from viewer.core.checks.findings import Finding, Races
from viewer.core.compare.matching import RowNames
from viewer.core.compare.side import Side
from viewer.core.model.columns import Text
from viewer.core.model.program import Tile


class GraphFigure(Enum):
    """A figure by which two task graphs are compared. The value is its key in JSON."""

    DEPENDENCY_FLOOR = "dependency_floor_ns"
    WORK_FLOOR = "work_floor_ns"
    UTILISATION = "utilisation"
    TASKS = "tasks"
    EDGES = "edges"
    TYPES = "types"
    DEPTH = "depth"
    WIDTH = "width"
    FAN_IN = "max_fan_in"
    FAN_OUT = "max_fan_out"


@dataclass(frozen=True)
class FigureChange:
    figure: GraphFigure
    core_type: str
    """Set for utilisation."""
    base: float | None
    new: float | None


@dataclass(frozen=True)
class ComparedTiles:
    """The settings of one row of operators, on one kind of core. They may be the same on both sides."""

    name: str
    is_cube: bool
    base: tuple[Tile, ...]
    new: tuple[Tile, ...]


@dataclass(frozen=True)
class GraphChanges:
    figures: tuple[FigureChange, ...]
    tiles: tuple[ComparedTiles, ...]
    came: tuple[Finding, ...]
    went: tuple[Finding, ...]
    """Of the new run, and of the base."""
    races: tuple[Races, Races]
    """A race that went says little if the new run was not checked for races."""


def graph_changes(base: Side, new: Side, rows: RowNames) -> GraphChanges:
    before, after = dict(_figures(base)), dict(_figures(new))
    figures = [FigureChange(*key, before.get(key), after.get(key)) for key in before | after]
    old_tiles, new_tiles = _tiles(base, rows[0]), _tiles(new, rows[1])
    tiles = [ComparedTiles(*key, old_tiles.get(key, ()), new_tiles.get(key, ())) for key in old_tiles | new_tiles]
    old_report, new_report = base.report(), new.report()
    old_findings = [(_identity(finding, rows[0]), finding) for finding in old_report.findings]
    new_findings = [(_identity(finding, rows[1]), finding) for finding in new_report.findings]
    return GraphChanges(
        figures=tuple(figures),
        tiles=tuple(sorted(tiles, key=lambda change: change.base == change.new)),
        came=_beyond(new_findings, old_findings),
        went=_beyond(old_findings, new_findings),
        races=(old_report.races, new_report.races),
    )


def _figures(side: Side) -> Iterator[tuple[tuple[GraphFigure, str], float]]:
    analyses, stats, floor = side.analyses, side.analyses.graph_stats, side.analyses.dependency_floor
    assert stats
    assert floor
    yield (GraphFigure.DEPENDENCY_FLOOR, ""), floor.floor_ns
    if analyses.work_floor_ns is not None:
        yield (GraphFigure.WORK_FLOOR, ""), analyses.work_floor_ns
    for load in analyses.core_loads:
        yield (GraphFigure.UTILISATION, load.core_type), load.utilisation(side.timing.time_ns)
    counts = {
        GraphFigure.TASKS: len(side.part.tasks),
        GraphFigure.EDGES: len(side.part.edges or ()),
        GraphFigure.TYPES: len(stats.by_type),
        GraphFigure.DEPTH: stats.depth,
        GraphFigure.WIDTH: stats.width,
        GraphFigure.FAN_IN: stats.fan_in.most if stats.fan_in else 0,
        GraphFigure.FAN_OUT: stats.fan_out.most if stats.fan_out else 0,
    }
    yield from (((figure, ""), count) for figure, count in counts.items())


def _tiles(side: Side, row_of_task: Text) -> dict[tuple[str, bool], tuple[Tile, ...]]:
    tiles: dict[tuple[str, bool], set[Tile]] = {}
    for setting in side.analyses.tile_settings:
        for row in row_of_task.take(setting.tasks).compact().values:
            tiles.setdefault((row, setting.is_cube), set()).add(setting.tile)
    return {key: tuple(sorted(settings)) for key, settings in tiles.items()}


def _identity(finding: Finding, row_of_task: Text) -> Hashable:
    """What stays the same when tasks are numbered anew."""
    tasks, fault = frozenset(row_of_task[task] for task in finding.tasks), finding.in_kernel
    return finding.rule, finding.category, finding.severity, tasks, fault and (fault.hazard, fault.opcodes)


def _beyond(findings: list[tuple[Hashable, Finding]], others: list[tuple[Hashable, Finding]]) -> tuple[Finding, ...]:
    """Those that are left once each of the others has cancelled one like it, and for choice its exact twin."""
    to_cancel, messages = Counter(identity for identity, _ in others), {finding.message for _, finding in others}
    cancelled = set()
    for identity, finding in sorted(findings, key=lambda entry: entry[1].message not in messages):
        if to_cancel[identity]:
            to_cancel[identity] -= 1
            cancelled.add(finding)
    return tuple(finding for _, finding in findings if finding not in cancelled)
