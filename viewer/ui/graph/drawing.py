"""Paints a laid-out diagram, in the diagram's own coordinates, for the screen and for files alike."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import hypot

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPathStroker, QPen, QPolygonF

from viewer.core.checks.findings import Category
from viewer.core.export.writer import fit_for_xml
from viewer.core.graph.diagram import Diagram, DiagramOptions, Edge, EdgeKind, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.fitting import SMALLEST_LEGIBLE_SCALE, fit_to_room
from viewer.core.graph.layout import FRAME_TITLE_HEIGHT, MARGIN, Layout, Point
from viewer.core.graph.sizing import CARDS, CardStyle
from viewer.core.graph.viewpoints import diagram_at
from viewer.core.model.arrays import Ints
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.graph.cards import SMALLEST_SCALE_IN_FULL, Look, line_font, paint_node, paint_ring, text_width
from viewer.ui.preferences.fills import NEUTRAL_FILL, PHASE_FILLS, STEP_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.colouring import Colouring
from viewer.ui.widgets.arrows import curve_through, draw_arrow

_COLOUR_SAMPLE = 2000
_MOST_EDGES_TRIED = 300
_HEAD = 3.5
_LONGEST_ON_A_PAGE_PX = 8000
_EDGE_STYLES = {
    EdgeKind.INDIRECT: Qt.PenStyle.DotLine,
    EdgeKind.INFERRED: Qt.PenStyle.DashLine,
    EdgeKind.ABSENT: Qt.PenStyle.DashLine,
}


@dataclass(eq=False)
class Picture:
    diagram: Diagram = field(default_factory=Diagram)
    layout: Layout = field(default_factory=Layout)
    style: CardStyle = field(default_factory=lambda: CardStyle(text_width))
    looks: dict[Hashable, Look] = field(default_factory=dict)
    fault: Category | None = None
    """The category of the finding that it is the witness of."""

    @property
    def bounds(self) -> QRectF:
        return QRectF(-MARGIN, -MARGIN, self.layout.width + 2 * MARGIN, self.layout.height + 2 * MARGIN)

    def rect_of(self, node_id: Hashable) -> QRectF:
        return QRectF(*self.layout.boxes[node_id])

    def route_of(self, edge: Edge) -> list[QPointF]:
        return [QPointF(*point) for point in self.layout.routes[edge.source, edge.target]]

    @cached_property
    def edge_bounds(self) -> dict[Edge, QRectF]:
        """Each edge's bounds, with room for a label."""
        curves = {edge: curve_through(self.route_of(edge)) for edge in self.diagram.edges.values()}
        return {edge: curve.controlPointRect().adjusted(-30, -30, 30, 30) for edge, curve in curves.items()}

    def node_at(self, point: QPointF) -> Node | None:
        return next((node for node in self.diagram.nodes.values() if self.rect_of(node.id).contains(point)), None)

    def edge_at(self, point: QPointF, reach: float) -> Edge | None:
        """The nearest, as far as trying a thin line before a thick one tells."""
        near = [edge for edge, bounds in self.edge_bounds.items() if bounds.contains(point)][:_MOST_EDGES_TRIED]
        stroker = QPainterPathStroker()
        for width in (reach / 2, 2 * reach):
            stroker.setWidth(width)
            for edge in near:
                if stroker.createStroke(curve_through(self.route_of(edge))).contains(point):
                    return edge
        return None


def picture_at(
    viewpoint: Viewpoint,
    analysed: AnalysedPart,
    options: DiagramOptions,
    colouring: Colouring,
    shows_chain: bool,
    room_px: Point,
) -> Picture:
    """With `shows_chain`, what is not on the critical path is dimmed, as it is on the timeline."""
    whole = diagram_at(viewpoint, analysed.analyses, analysed.report, options, analysed.notable)
    faulty = [node.id for node in whole.nodes.values() if analysed.marks.category_of(node.tasks)]
    fitted = fit_to_room(whole, analysed.analyses, analysed.on_chain, faulty, options, room_px, text_width)
    diagram, looks = fitted.diagram, {}
    if diagram.is_of_the_model and not shows_chain:  # in a single row, nearly all is on the path
        diagram.critical = set()
    for node in diagram.nodes.values():
        category = None if node.kind is NodeKind.STUB else analysed.marks.category_of(node.tasks)
        is_critical = node.id in diagram.critical
        is_dimmed = shows_chain and len(node.tasks) > 0 and not (is_critical or category)
        looks[node.id] = Look(_cap_of(node, colouring, analysed.part.tasks.busy_ns), category, is_critical, is_dimmed)
    fault = analysed.report.findings[viewpoint.subject].category if viewpoint.level is Level.WITNESS else None
    if analysed.part.inside and analysed.report.findings:  # every missing flag is drawn there
        fault = fault or analysed.report.findings[0].category
    return Picture(diagram, fitted.layout, fitted.style, looks, fault)


def picture_for_a_page(viewpoint: Viewpoint, analysed: AnalysedPart, colouring: Colouring, room_px: Point) -> Picture:
    """A page cannot scroll sideways, so what is too wide to read there runs down it instead."""
    picture = picture_at(viewpoint, analysed, DiagramOptions(), colouring, False, room_px)
    if picture.bounds.width() * SMALLEST_LEGIBLE_SCALE <= room_px[0]:
        return picture
    return picture_at(viewpoint, analysed, DiagramOptions(), colouring, False, (room_px[0], _LONGEST_ON_A_PAGE_PX))


def _cap_of(node: Node, colouring: Colouring, busy_ns: Ints) -> str | None:
    """The colour of most of its tasks' time. A fold takes that of its largest node."""
    if node.kind not in CARDS:
        return None
    if node.phase is not None:
        return (*PHASE_FILLS, STEP_FILL)[node.phase]
    if node.kind is NodeKind.FOLD:
        return _cap_of(max(node.members, key=lambda member: member.time), colouring, busy_ns)
    if not len(node.tasks):
        return NEUTRAL_FILL
    sample = node.tasks[:: 1 + len(node.tasks) // _COLOUR_SAMPLE]
    colours, place = np.unique(colouring.of_tasks(sample), return_inverse=True)
    return QColor.fromRgba(int(colours[np.bincount(place, busy_ns[sample] + 1).argmax()])).name()


def paint_picture(
    painter: QPainter, picture: Picture, selected: Hashable, area: QRectF, scale: float = 1, marked: Hashable = None
) -> None:
    """Paint what touches `area`. At a small `scale`, nodes give only their names."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_frames(painter, picture)
    edges = [edge for edge, bounds in picture.edge_bounds.items() if area.intersects(bounds)]
    pens = {edge: _pen_for(picture, edge, selected) for edge in edges}
    for edge in sorted(edges, key=lambda edge: pens[edge].widthF()):
        _paint_edge(painter, picture.route_of(edge), pens[edge])
    for node in picture.diagram.nodes.values():
        if area.intersects(rect := picture.rect_of(node.id)):
            if node.id in (selected, marked):
                paint_ring(painter, node, rect, is_selected=node.id == selected)
            paint_node(painter, node, rect, picture.looks[node.id], picture.style, scale)
    for edge in edges:
        if edge.label and scale >= SMALLEST_SCALE_IN_FULL:
            _paint_label(painter, picture, edge)


def _paint_frames(painter: QPainter, picture: Picture) -> None:
    rects = {title: QRectF(*box) for title, box in picture.layout.frames.items()}
    painter.setFont(canvas_font(11, bold=True))
    for title, rect in rects.items():
        painter.setPen(QColor(theme().line))
        painter.setBrush(QColor(theme().stripe))
        painter.drawRoundedRect(rect, 6, 6)
        painter.setPen(QColor(theme().faint))
        painter.drawText(
            QRectF(rect.left() + 10, rect.top(), rect.width(), FRAME_TITLE_HEIGHT), Qt.AlignmentFlag.AlignVCenter, title
        )
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for earlier, later in pairwise(rects.values()) if picture.diagram.frames_are_in_turn else ():
        if earlier.top() == later.top():
            y = earlier.top() + min(earlier.height(), later.height()) / 2
            draw_arrow(painter, [QPointF(earlier.right(), y), QPointF(later.left(), y)], QPen(QColor(theme().faint), 3))


def _fault_colour(picture: Picture, edge: Edge) -> str | None:
    is_fault = edge.kind in (EdgeKind.ABSENT, EdgeKind.ILLEGAL)
    return theme().of_category(picture.fault) if is_fault and picture.fault else None


def _pen_for(picture: Picture, edge: Edge, selected: Hashable) -> QPen:
    if fault := _fault_colour(picture, edge):
        pen = QPen(QColor(fault), 2.2)
    elif selected == edge:
        pen = QPen(QColor(theme().accent), 3)
    elif (edge.source, edge.target) in picture.diagram.critical:
        pen = QPen(QColor(theme().ink), 2)
    elif selected in (edge.source, edge.target):
        pen = QPen(QColor(theme().accent), 1.2)
    else:
        pen = QPen(translucent(theme().faint, 150), 1)
    pen.setStyle(_EDGE_STYLES.get(edge.kind, Qt.PenStyle.SolidLine))
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


def _paint_edge(painter: QPainter, route: list[QPointF], pen: QPen) -> None:
    """With a small head, since cards stand close together."""
    tip, heading = route[-1], route[-1] - route[-2]
    back = heading * (_HEAD + pen.widthF()) / (hypot(heading.x(), heading.y()) or 1)
    spread = QPointF(-back.y(), back.x()) * 0.55
    painter.strokePath(curve_through([*route[:-2], route[-2] - back / 2, tip - back]), pen)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(pen.color())
    painter.drawPolygon(QPolygonF([tip, tip - back + spread, tip - back - spread]))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _paint_label(painter: QPainter, picture: Picture, edge: Edge) -> None:
    fault = _fault_colour(picture, edge)
    painter.setFont(line_font(is_name=False))
    size = painter.fontMetrics().size(0, edge.label)
    rect, start, end = QRectF(0, 0, size.width() + 4, size.height()), *picture.route_of(edge)[0:4:3]
    rect.moveCenter(curve_through(picture.route_of(edge)[:4]).pointAtPercent(0.5))
    if abs(end.y() - start.y()) < 12:  # a straight edge is not hidden by its own label
        rect.translate(-2, -size.height() / 2 - 2)
    elif abs(rect.center().x() - start.x()) < 6:
        rect.translate(rect.width() / 2 + 3, 0)
    painter.fillRect(rect, translucent(theme().base, 215))
    painter.setPen(QColor(fault or theme().faint))
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, fit_for_xml(edge.label))
