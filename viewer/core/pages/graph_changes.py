"""What else differs between two task graphs."""

from collections.abc import Callable, Sequence

from viewer.core import units
from viewer.core.checks.findings import Finding, Races
from viewer.core.compare.graphs import ComparedTiles, FigureChange, GraphChanges, GraphFigure
from viewer.core.messages import N_, _
from viewer.core.model.program import Tile
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, bold, coloured, faint, join

_MOST_FINDINGS = 10
_COUNT = "{:,.0f}".format
_FIGURES: dict[GraphFigure, tuple[str, Callable[[float], str]]] = {
    GraphFigure.DEPENDENCY_FLOOR: (N_("Dependency floor"), units.duration),
    GraphFigure.WORK_FLOOR: (N_("Work floor"), units.duration),
    GraphFigure.UTILISATION: (N_("Utilisation of {core_type}"), units.percent),
    GraphFigure.TASKS: (N_("Tasks"), _COUNT),
    GraphFigure.EDGES: (N_("Edges"), _COUNT),
    GraphFigure.TYPES: (N_("Types"), _COUNT),
    GraphFigure.DEPTH: (N_("Depth"), _COUNT),
    GraphFigure.WIDTH: (N_("Width"), _COUNT),
    GraphFigure.FAN_IN: (N_("Largest fan-in"), _COUNT),
    GraphFigure.FAN_OUT: (N_("Largest fan-out"), _COUNT),
}


def write_graph_changes(page: Page, changes: GraphChanges) -> None:
    page.heading(_("Findings"))
    _write_findings(page, _("Came"), Hue.BAD, changes.came)
    _write_findings(page, _("Went"), Hue.GOOD, changes.went)
    if not changes.came and not changes.went:
        page.paragraph(_("None came or went."))
    if changes.races[1] is Races.UNCHECKED:
        page.paragraph(coloured(Hue.DOUBTFUL, _("The new run was not checked for races, so it may have some.")))
    elif changes.races[0] is Races.UNCHECKED:
        page.paragraph(coloured(Hue.DOUBTFUL, _("The base was not checked for races, so it may have had some.")))
    if changes.tiles:
        page.heading(_("Tile settings"))
        page.grid((_("Tasks"), _("Tile"), _("Base"), _("New")), map(_tile_row, changes.tiles))
    page.heading(_("The graph"))
    page.grid((_("Figure"), _("Base"), _("New")), map(_figure_row, changes.figures), numbers=(1, 2))


def _write_findings(page: Page, title: str, hue: Hue, findings: Sequence[Finding]) -> None:
    for finding in findings[:_MOST_FINDINGS]:
        page.paragraph(coloured(hue, bold(title)), " ", _(finding.message))
    if len(findings) > _MOST_FINDINGS:
        page.paragraph(faint(_("… and {count:,} more").format(count=len(findings) - _MOST_FINDINGS)))


def _figure_row(change: FigureChange) -> tuple[object, ...]:
    title, show = _FIGURES[change.figure]
    base, new = ("–" if value is None else show(value) for value in (change.base, change.new))
    return _(title).format(core_type=change.core_type), base, faint(new) if base == new else bold(new)


def _tile_row(change: ComparedTiles) -> tuple[object, ...]:
    def listed(tiles: Sequence[Tile]) -> object:
        return join(*tiles, separator="; ") or "–"

    new = faint(_("the same")) if change.base == change.new else bold(listed(change.new))
    return change.name, _("cube") if change.is_cube else _("vector"), listed(change.base), new
