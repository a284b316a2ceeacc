"""Paints a laid-out diagram, in the diagram's own coordinates, for the screen and for files alike."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from viewer.core.checks.findings import Category
from viewer.core.export.writer import fit_for_xml
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, Node, NodeKind
from viewer.core.graph.layout import Layout
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.colouring import Colouring
from viewer.ui.theme import BOUND_FILLS, INK_ON_FILL, NEUTRAL_FILL, canvas_font, theme, translucent
from viewer.ui.widgets.arrows import draw_arrow
from viewer.ui.widgets.badges import draw_badge

MARGIN = 16
_LINE_HEIGHT = 15
_COLOUR_SAMPLE = 2000
_MOST_LABELS = 24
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


def look_of(node: Node, analysed: AnalysedPart, colouring: Colouring, shows_chain: bool) -> Look:
    if node.kind is NodeKind.OPERATOR and node.component is not None:
        return Look(BOUND_FILLS[node.component])
    if node.kind is NodeKind.HOST:
        return Look(NEUTRAL_FILL)
    fill = None
    if node.kind in (NodeKind.TASK, NodeKind.GROUP):
        sample = node.tasks[:: 1 + len(node.tasks) // _COLOUR_SAMPLE]
        colours, counts = np.unique(colouring.of_tasks(sample), return_counts=True)
        fill = QColor.fromRgba(int(colours[counts.argmax()])).name()
    return Look(fill, analysed.marks.category_of(node.tasks), shows_chain and bool(analysed.on_chain[node.tasks].any()))


def paint_picture(painter: QPainter, picture: Picture, selected: Hashable, area: QRectF) -> None:
    """Only what touches `area` is painted."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    edges = [
        edge
        for edge in picture.diagram.edges.values()
        if area.intersects((picture.rect_of(edge.source) | picture.rect_of(edge.target)).adjusted(0, -400, 0, 400))
    ]
    for edge in sorted(edges, key=lambda edge: (edge.kind.value, selected in (edge.source, edge.target))):
        _paint_edge(painter, picture, edge, selected)
    for node in picture.diagram.nodes.values():
        if area.intersects(picture.rect_of(node.id)):
            _paint_node(painter, node, picture.rect_of(node.id), picture.looks[node.id], node.id == selected)
    has_few_labels = sum(bool(edge.label) for edge in edges) <= _MOST_LABELS
    for edge in edges:
        if edge.label and (
            has_few_labels or edge.kind is not EdgeKind.RECORDED or selected in (edge.source, edge.target)
        ):
            _paint_label(painter, picture, edge)


def _fault_colour(picture: Picture, edge: Edge) -> str | None:
    is_fault = edge.kind in (EdgeKind.ABSENT, EdgeKind.ILLEGAL)
    return theme().of_category(picture.fault) if is_fault and picture.fault else None


def _paint_edge(painter: QPainter, picture: Picture, edge: Edge, selected: Hashable) -> None:
    if fault := _fault_colour(picture, edge):
        pen = QPen(QColor(fault), 2.2)
    elif picture.looks[edge.source].on_chain and picture.looks[edge.target].on_chain:
        pen = QPen(QColor(theme().ink), 2)
    elif selected in (edge.source, edge.target):
        pen = QPen(QColor(theme().accent), 1.4)
    else:
        pen = QPen(translucent(theme().faint, 170), 1)
    pen.setStyle(_EDGE_STYLES.get(edge.kind, Qt.PenStyle.SolidLine))
    points = [QPointF(*point) for point in picture.layout.routes[edge.source, edge.target]]
    if edge.source == edge.target:
        rect = picture.rect_of(edge.source)
        points = [rect.topRight(), QPointF(rect.center().x(), rect.top() - 12), rect.topLeft() + QPointF(0, 4)]
    draw_arrow(painter, points, pen, -1 if points[-1].x() < points[0].x() else 1)


def _paint_label(painter: QPainter, picture: Picture, edge: Edge) -> None:
    route = picture.layout.routes[edge.source, edge.target]
    if not route:
        return
    fault = _fault_colour(picture, edge)
    painter.setFont(canvas_font(10, bold=bool(fault)))
    size = painter.fontMetrics().size(0, edge.label)
    (x0, y0), (x1, y1) = route[:2] if route[0] < route[-1] else route[-2:]
    lift = size.height() / 2 + 2 if abs(y1 - y0) < 12 else 0
    rect = QRectF(0, 0, size.width() + 4, size.height())
    rect.moveCenter(QPointF((x0 + x1) / 2 - 2, (y0 + y1) / 2 - lift))
    painter.fillRect(rect, translucent(theme().base, 215))
    painter.setPen(QColor(fault or theme().faint))
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, fit_for_xml(edge.label))


def _paint_node(painter: QPainter, node: Node, rect: QRectF, look: Look, is_selected: bool) -> None:
    radius = 14 if node.kind in (NodeKind.HUB, NodeKind.MORE, NodeKind.TENSOR) else 4
    fill = QColor(look.fill or theme().window)
    outline = QPen(fill.darker(135) if look.fill else QColor(theme().faint), 1)
    if look.category:
        outline = QPen(QColor(theme().of_category(look.category)), 3)
    elif look.on_chain:
        outline = QPen(QColor(theme().ink), 2.2)
    if node.kind is NodeKind.MORE:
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

    painter.setPen(QColor(INK_ON_FILL if look.fill else theme().accent if node.kind is NodeKind.MORE else theme().ink))
    for number, line in enumerate(node.lines):
        painter.setFont(canvas_font(11 if number else 12, bold=not number))
        text = painter.fontMetrics().elidedText(line[:300], Qt.TextElideMode.ElideMiddle, int(rect.width()) - 10)
        line_rect = QRectF(rect.left(), rect.top() + 5 + number * _LINE_HEIGHT, rect.width(), _LINE_HEIGHT)
        painter.drawText(line_rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, fit_for_xml(text))
    if look.category:
        draw_badge(painter, rect.topRight() + QPointF(-2, 2), 9, look.category)
