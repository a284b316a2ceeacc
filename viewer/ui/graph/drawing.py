"""Paints a laid-out diagram, in the diagram's own coordinates, for the screen and for files alike."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPathStroker, QPen

from viewer.core.checks.findings import Category
from viewer.core.export.writer import fit_for_xml
from viewer.core.graph.diagram import Diagram, DiagramOptions, Edge, EdgeKind, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.layout import FRAME_TITLE_HEIGHT, MARGIN, Layout, lay_out
from viewer.core.graph.viewpoints import diagram_at
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.preferences.fills import BOUND_FILLS, INK_ON_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.colouring import Colouring
from viewer.ui.widgets.arrows import curve_through, draw_arrow, draw_curved_arrow
from viewer.ui.widgets.badges import draw_badge
from viewer.ui.widgets.controls import fitted

SMALLEST_SCALE_IN_FULL, SMALLEST_SCALE_BY_NAME = 0.55, 0.35
_LINE_HEIGHT, _NAME_ALONE_PX = 15, 11
_COLOUR_SAMPLE = 2000
_MOST_LABELS, _MOST_EDGES_TRIED = 24, 300
_EDGE_STYLES = {
    EdgeKind.INDIRECT: Qt.PenStyle.DotLine,
    EdgeKind.INFERRED: Qt.PenStyle.DashLine,
    EdgeKind.ABSENT: Qt.PenStyle.DashLine,
}


@dataclass(frozen=True)
class Look:
    fill: str | None
    category: Category | None = None
    on_chain: bool = False


@dataclass(eq=False)
class Picture:
    diagram: Diagram = field(default_factory=Diagram)
    layout: Layout = field(default_factory=Layout)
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
    room_px: tuple[int, int],
) -> Picture:
    diagram = diagram_at(viewpoint, analysed.analyses, analysed.report, options, analysed.notable)
    looks = {node.id: _look_of(node, analysed, colouring, shows_chain) for node in diagram.nodes.values()}
    fault = analysed.report.findings[viewpoint.subject].category if viewpoint.level is Level.WITNESS else None
    return Picture(diagram, lay_out(diagram, room_px), looks, fault)


def _look_of(node: Node, analysed: AnalysedPart, colouring: Colouring, shows_chain: bool) -> Look:
    if node.kind is NodeKind.OPERATOR and node.component is not None:
        return Look(BOUND_FILLS[node.component])
    if node.kind is NodeKind.HOST:
        return Look(NEUTRAL_FILL)
    if node.kind is NodeKind.STUB:
        return Look(None)
    fill = None
    if node.kind in (NodeKind.TASK, NodeKind.GROUP):
        sample = node.tasks[:: 1 + len(node.tasks) // _COLOUR_SAMPLE]
        colours, counts = np.unique(colouring.of_tasks(sample), return_counts=True)
        fill = QColor.fromRgba(int(colours[counts.argmax()])).name()
    return Look(fill, analysed.marks.category_of(node.tasks), shows_chain and bool(analysed.on_chain[node.tasks].any()))


def paint_picture(painter: QPainter, picture: Picture, selected: Hashable, area: QRectF, scale: float = 1) -> None:
    """Paint what touches `area`. At a small `scale`, nodes give only their names, in larger letters."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_frames(painter, picture)
    edges = [edge for edge, bounds in picture.edge_bounds.items() if area.intersects(bounds)]
    for edge in sorted(edges, key=lambda edge: (edge.kind.value, selected in (edge.source, edge.target))):
        _paint_edge(painter, picture, edge, selected, scale)
    for node in picture.diagram.nodes.values():
        if area.intersects(picture.rect_of(node.id)):
            _paint_node(painter, node, picture.rect_of(node.id), picture.looks[node.id], node.id == selected, scale)
    has_few_labels = scale >= SMALLEST_SCALE_IN_FULL and sum(bool(edge.label) for edge in edges) <= _MOST_LABELS
    for edge in edges:
        if edge.label and (
            has_few_labels or edge.kind is not EdgeKind.RECORDED or selected in (edge.source, edge.target)
        ):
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


def _paint_edge(painter: QPainter, picture: Picture, edge: Edge, selected: Hashable, scale: float) -> None:
    if fault := _fault_colour(picture, edge):
        pen = QPen(QColor(fault), 2.2)
    elif selected == edge:
        pen = QPen(QColor(theme().accent), 3)
    elif picture.looks[edge.source].on_chain and picture.looks[edge.target].on_chain:
        pen = QPen(QColor(theme().ink), 2)
    elif selected in (edge.source, edge.target):
        pen = QPen(QColor(theme().accent), 1.4)
    else:
        pen = QPen(translucent(theme().faint, 170), 1)
    if scale < SMALLEST_SCALE_IN_FULL:  # or the lines would fade away
        pen.setWidthF(pen.widthF() * 2)
    pen.setStyle(_EDGE_STYLES.get(edge.kind, Qt.PenStyle.SolidLine))
    draw_curved_arrow(painter, picture.route_of(edge), pen)


def _paint_label(painter: QPainter, picture: Picture, edge: Edge) -> None:
    fault = _fault_colour(picture, edge)
    painter.setFont(canvas_font(10, bold=bool(fault)))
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


def _paint_node(painter: QPainter, node: Node, rect: QRectF, look: Look, is_selected: bool, scale: float) -> None:
    radius = 14 if node.kind in (NodeKind.HUB, NodeKind.MORE, NodeKind.TENSOR, NodeKind.STUB) else 4
    fill = QColor(look.fill or theme().window)
    outline = QPen(fill.darker(135) if look.fill else QColor(theme().faint), 1)
    if look.category:
        outline = QPen(QColor(theme().of_category(look.category)), 3)
    elif look.on_chain:
        outline = QPen(QColor(theme().ink), 2.2)
    leads_on = node.kind in (NodeKind.MORE, NodeKind.STUB)
    if leads_on:
        outline.setStyle(Qt.PenStyle.DashLine)
    if is_selected:
        painter.setPen(QPen(QColor(theme().accent), 2))
        painter.setBrush(translucent(theme().accent, 50))
        painter.drawRoundedRect(rect.adjusted(-4, -4, 4, 4), radius + 3, radius + 3)
    painter.setBrush(fill)
    if node.kind is NodeKind.GROUP:  # a second card behind says that there is more inside
        painter.setPen(QPen(fill.darker(135), 1))
        painter.drawRoundedRect(rect.translated(3, 3), radius, radius)
    painter.setPen(outline)
    painter.drawRoundedRect(rect, radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)

    painter.setPen(QColor(INK_ON_FILL if look.fill else theme().accent if leads_on else theme().ink))
    if scale < SMALLEST_SCALE_IN_FULL:
        _paint_name_alone(painter, node.lines[0], rect, scale)
    else:
        for number, line in enumerate(node.lines):
            painter.setFont(canvas_font(11 if number else 12, bold=not number))
            top = rect.top() + 5 + number * _LINE_HEIGHT
            _paint_line(painter, line, QRectF(rect.left(), top, rect.width(), _LINE_HEIGHT))
    if look.category:
        draw_badge(painter, rect.topRight() + QPointF(-2, 2), 9, look.category)


def _paint_name_alone(painter: QPainter, name: str, rect: QRectF, scale: float) -> None:
    """As large as its node allows, up to what is easy to read."""
    painter.setFont(canvas_font(12))
    widest = 12 * (rect.width() - 8) / max(1, painter.fontMetrics().horizontalAdvance(name[:300]))
    painter.setFont(canvas_font(max(12, int(min(_NAME_ALONE_PX / scale, 0.7 * rect.height(), widest)))))
    _paint_line(painter, name, rect)


def _paint_line(painter: QPainter, line: str, rect: QRectF) -> None:
    text = fitted(painter.fontMetrics(), line, int(rect.width()) - 6)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, fit_for_xml(text))
