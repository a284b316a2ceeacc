"""Shows a picture of the graph, pans and zooms it, and says which node or edge was clicked."""

from collections.abc import Callable, Hashable
from functools import reduce

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from viewer.core.graph.diagram import Edge, Node, NodeKind
from viewer.core.messages import _
from viewer.ui.graph.drawing import SMALLEST_SCALE_BY_NAME, SMALLEST_SCALE_IN_FULL, Picture, paint_picture
from viewer.ui.graph.minimap import Minimap
from viewer.ui.preferences.theme import theme
from viewer.ui.widgets.arrows import curve_through
from viewer.ui.widgets.page_view import tooltip

_MIN_SCALE, _READABLE_SCALE, _MAX_SCALE = 0.05, 0.75, 3.0
_REACH_PX = 4


class GraphCanvas(QWidget):
    clicked = Signal(object)
    shift_clicked = Signal(object)
    double_clicked = Signal(object)
    resized = Signal()

    def __init__(self, describe: Callable[[Edge], str]) -> None:
        super().__init__()
        self._describe, self.minimap = describe, Minimap(self)
        self.minimap.pointed_at.connect(self._move_to)
        self.picture = Picture()
        self.selected: Hashable = None
        self._scale, self._centre = 1.0, QPointF()
        self._was_moved = False
        self._pressed_at: QPointF | None = None
        self._pressed_centre = QPointF()
        self._pressed: Node | Edge | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(200, 80)

    def show_picture(self, picture: Picture, keep_view: bool) -> None:
        self.picture = picture
        self._was_moved &= keep_view
        if not self._was_moved:
            self._centre_on_focus()
        self._show_view()

    @property
    def was_moved(self) -> bool:
        """Whether the user has moved the view since the picture arrived."""
        return self._was_moved

    def forget_press(self) -> None:
        self._pressed = None

    def fit(self) -> None:
        self._scale = self._fitting_scale()
        self._move_to(self.picture.bounds.center())

    def position_of(self, node_id: Hashable) -> QPointF:
        return self._transform().map(self.picture.rect_of(node_id).center())

    def middle_of(self, edge: Edge) -> QPointF:
        return self._transform().map(curve_through(self.picture.route_of(edge)).pointAtPercent(0.5))

    def thing_at(self, position: QPointF) -> Node | Edge | None:
        point = self._transform().inverted()[0].map(position)
        return self.picture.node_at(point) or self.picture.edge_at(point, _REACH_PX / self._scale)

    def _fitting_scale(self) -> float:
        bounds = self.picture.bounds
        return max(_MIN_SCALE, min(1.0, self.width() / bounds.width(), self.height() / bounds.height()))

    def _centre_on_focus(self) -> None:
        """As near to the focus as leaves no more out of sight than must be, and never too small to read."""
        picture, bounds = self.picture, self.picture.bounds
        # Around a focus many nodes share a name, so their ids must show.
        smallest = SMALLEST_SCALE_IN_FULL if picture.diagram.focus else SMALLEST_SCALE_BY_NAME
        self._scale = self._fitting_scale() if self._fitting_scale() >= smallest else _READABLE_SCALE
        boxes = picture.layout.boxes
        first = sorted(boxes, key=lambda node: (boxes[node].x, boxes[node].y))[:1]
        focus = reduce(QRectF.united, map(picture.rect_of, picture.diagram.focus or first), QRectF()).center()

        def settle(wanted: float, low: float, high: float, room: int) -> float:
            ends = low + room / self._scale / 2, high - room / self._scale / 2
            if ends[0] >= ends[1] and not picture.diagram.focus:
                return (low + high) / 2
            return max(min(ends), min(wanted, max(ends)))

        self._centre = QPointF(
            settle(focus.x(), bounds.left(), bounds.right(), self.width()),
            settle(focus.y(), bounds.top(), bounds.bottom(), self.height()),
        )

    def _transform(self) -> QTransform:
        centred = QTransform().translate(self.width() / 2, self.height() / 2).scale(self._scale, self._scale)
        return centred.translate(-self._centre.x(), -self._centre.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.setTransform(self._transform())
            paint_picture(painter, self.picture, self.selected, self._in_view(), self._scale)

    def _show_view(self) -> None:
        self.minimap.show_view(self.picture, self._in_view())
        self.update()

    def _in_view(self) -> QRectF:
        in_view: QRectF = self._transform().inverted()[0].mapRect(QRectF(self.rect()))
        return in_view

    def _move_to(self, centre: QPointF) -> None:
        self._centre, self._was_moved = centre, True
        self._show_view()

    def hint_at(self, position: QPointF) -> str:
        thing = self.thing_at(position)
        if thing is None:
            return ""
        return self._describe(thing) if isinstance(thing, Edge) else _hint(thing)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hint = self.hint_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(hint) if hint else "", self)
            return True
        if event.type() == QEvent.Type.Resize:
            self.show_picture(self.picture, keep_view=True)
            self.resized.emit()
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = QPointF(event.angleDelta()) / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            from_middle = event.position() - QRectF(self.rect()).center()
            anchor = self._centre + from_middle / self._scale
            self._scale = max(_MIN_SCALE, min(self._scale * 1.2 ** turn.y(), _MAX_SCALE))
            self._move_to(anchor - from_middle / self._scale)
        else:
            sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._move_to(self._centre - (QPointF(turn.y(), turn.x()) if sideways else turn) * 50 / self._scale)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at, self._pressed_centre = event.position(), QPointF(self._centre)
            self._pressed = self.thing_at(event.position())
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            is_over = self.thing_at(event.position())
            self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.OpenHandCursor)
        elif (moved := event.position() - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            self._pressed = None
            self._move_to(self._pressed_centre - moved / self._scale)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None and self._pressed:
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            (self.shift_clicked if shifted else self.clicked).emit(self._pressed)
        self._pressed_at = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may already have redrawn the graph, so what is under the pointer now is not meant.
        if isinstance(self._pressed, Node):
            self.double_clicked.emit(self._pressed)


def _hint(node: Node) -> str:
    if node.kind is NodeKind.MORE:
        return _("Click to show more")
    if node.kind is NodeKind.STUB:
        return _("Click to follow the edges there")
    return node.tooltip or "\n".join([*node.lines, *([_("Double-click to go inside")] if node.inside else [])])
