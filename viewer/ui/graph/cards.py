"""Paints one node: a card with a coloured cap, or a plain pill for what takes no time."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from viewer.core.checks.findings import Category
from viewer.core.export.writer import fit_for_xml
from viewer.core.graph.diagram import Node, NodeKind
from viewer.core.graph.sizing import CAP_HEIGHT, CARDS, LINE_HEIGHT, PADDING, CardStyle
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.widgets.badges import draw_badge
from viewer.ui.widgets.controls import fitted

SMALLEST_SCALE_IN_FULL = 0.6
_NAME_PX, _DETAIL_PX = 11, 10
_RADIUS, _PILL_RADIUS, _STACK_OFFSET = 5, 11, 3
_DIMMED = 0.4


@dataclass(frozen=True)
class Look:
    cap: str | None = None
    category: Category | None = None
    is_critical: bool = False
    is_dimmed: bool = False


def line_font(is_name: bool) -> QFont:
    """Unhinted, so that a line keeps its measured width at any zoom."""
    font = canvas_font(_NAME_PX if is_name else _DETAIL_PX, bold=is_name)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def text_width(line: str, is_name: bool) -> float:
    return sum(_advance(character, is_name) for character in line)


@cache
def _advance(character: str, is_name: bool) -> float:
    """Kept, since every worker thread that measures text must first load the font anew."""
    return QFontMetricsF(line_font(is_name)).horizontalAdvance(character)


def paint_node(painter: QPainter, node: Node, rect: QRectF, look: Look, style: CardStyle, scale: float) -> None:
    is_card, leads_on = node.kind in CARDS, node.kind in (NodeKind.MORE, NodeKind.STUB)
    outline = _outline(look, leads_on)
    painter.setOpacity(_DIMMED if look.is_dimmed else 1)
    painter.setBrush(QColor(theme().base if is_card else theme().stripe))
    if node.members:  # a second card behind says that it opens
        painter.setPen(QPen(translucent(theme().faint, 130), 1))
        painter.drawRoundedRect(rect.translated(_STACK_OFFSET, _STACK_OFFSET), _radius(node), _radius(node))
    shape = QPainterPath()
    shape.addRoundedRect(rect, _radius(node), _radius(node))
    painter.fillPath(shape, painter.brush())
    if look.cap:
        painter.fillPath(_cap(rect), QColor(look.cap))
    painter.strokePath(shape, outline)
    painter.setBrush(Qt.BrushStyle.NoBrush)

    ink = theme().accent if leads_on else theme().ink
    inside = rect.adjusted(1, CAP_HEIGHT if is_card else 0, -1, 0)
    name, details = style.text_of(node)
    lines = [(line, True) for line in name] + [(line, False) for line in details if scale >= SMALLEST_SCALE_IN_FULL]
    del lines[int((inside.height() - PADDING + 1) // LINE_HEIGHT) :]
    top = inside.center().y() - len(lines) * LINE_HEIGHT / 2
    for number, (line, is_name) in enumerate(lines):
        painter.setFont(line_font(is_name))
        painter.setPen(QColor(ink if is_name else theme().faint))
        text = fit_for_xml(fitted(painter.fontMetrics(), line, int(inside.width()) - 2))
        place = QRectF(inside.left(), top + number * LINE_HEIGHT, inside.width(), LINE_HEIGHT)
        painter.drawText(
            place, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip, text
        )
    painter.setOpacity(1)
    if look.category:
        draw_badge(painter, rect.topRight() + QPointF(-2, 1), 8, look.category)


def paint_ring(painter: QPainter, node: Node, rect: QRectF, *, is_selected: bool) -> None:
    """Filled around what is selected, and dotted around where the keyboard stands."""
    painter.setPen(QPen(QColor(theme().accent), 1.8, Qt.PenStyle.SolidLine if is_selected else Qt.PenStyle.DotLine))
    painter.setBrush(translucent(theme().accent, 50 if is_selected else 20))
    painter.drawRoundedRect(rect.adjusted(-4, -4, 4, 4), _radius(node) + 3, _radius(node) + 3)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _radius(node: Node) -> int:
    return _RADIUS if node.kind in CARDS else _PILL_RADIUS


def _outline(look: Look, leads_on: bool) -> QPen:
    if look.category:
        return QPen(QColor(theme().of_category(look.category)), 2.4)
    if look.is_critical:
        return QPen(QColor(theme().ink), 1.5)
    return QPen(translucent(theme().faint, 110), 1, Qt.PenStyle.DashLine if leads_on else Qt.PenStyle.SolidLine)


def _cap(card: QRectF) -> QPainterPath:
    corner = QRectF(card.left(), card.top(), 2 * _RADIUS, 2 * _RADIUS)
    cap = QPainterPath(QPointF(card.left(), card.top() + CAP_HEIGHT + 1))
    cap.arcTo(corner, 180, -90)
    cap.arcTo(corner.translated(card.width() - corner.width(), 0), 90, -90)
    cap.lineTo(card.right(), card.top() + CAP_HEIGHT + 1)
    return cap
