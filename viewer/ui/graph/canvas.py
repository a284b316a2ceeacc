"""Shows a picture of the graph, pans and zooms it, and says which node or edge the mouse or the keys chose."""

from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from viewer.core.graph.diagram import Edge, Node, NodeKind
from viewer.core.graph.layout import MARGIN, Point
from viewer.core.graph.walking import Camera, first_node, legible_view, next_node, whole_view
from viewer.core.messages import _
from viewer.ui.graph.cues import DIRECTIONS, ScrollCue
from viewer.ui.graph.drawing import Picture, paint_picture
from viewer.ui.graph.minimap import Minimap
from viewer.ui.graph.transition import Transition
from viewer.ui.preferences.theme import theme
from viewer.ui.widgets.arrows import curve_through
from viewer.ui.widgets.page_view import tooltip

_MIN_SCALE, _MAX_SCALE, _ZOOM_STEP = 0.05, 3.0, 1.2
_REACH_PX, _WHEEL_STEP_PX, _PAGE_SHARE = 4, 50, 0.75
_Key = Qt.Key
_ARROWS: dict[int, tuple[int, int]] = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}


class GraphCanvas(QWidget):
    clicked = Signal(object)
    shift_clicked = Signal(object)
    entered = Signal(object)
    """With the node that was double-clicked, or that Enter was pressed on."""
    escaped = Signal()
    resized = Signal()

    def __init__(self, describe: Callable[[Node | Edge], str]) -> None:
        super().__init__()
        self._describe, self.minimap, self.transition = describe, Minimap(self), Transition(self)
        self.minimap.pointed_at.connect(self._move_to)
        self.cues = [ScrollCue(self, direction) for direction in DIRECTIONS]
        for cue in self.cues:
            cue.clicked.connect(partial(self._turn_page, cue.direction))
        self.picture = Picture()
        self.selected: Hashable = None
        self.marked: Hashable = None
        """The node that the keys stand on, which after coming out is the one that was left."""
        self.can_escape = False
        """Whether Esc is the pane's. Otherwise it is left to the window."""
        self.camera, self.was_moved = Camera(), False
        self._around: Hashable = None
        self._pressed_at: QPointF | None = None
        self._pressed_camera = Camera()
        self._pressed: Node | Edge | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(_("Dependency graph"))
        self.setMinimumSize(200, 80)

    @property
    def room(self) -> Point:
        return self.width(), self.height()

    def show_picture(self, picture: Picture, camera: Camera | None = None, around: Hashable = None) -> None:
        """Without a camera, the view is chosen to be legible, with the node `around` or the focus in it."""
        self.transition.finish()
        self.picture, self._around, self.was_moved = picture, around, camera is not None
        if self.marked not in picture.diagram.nodes:
            self.marked = None
        self._look(camera or legible_view(picture.layout, self.room, self._nodes_to_show()))

    def forget_press(self) -> None:
        self._pressed = None

    def fit(self) -> None:
        self._move(whole_view(self.picture.layout, self.room))

    def mark(self, node_id: Hashable) -> None:
        """Stand on a node, and scroll to it if it is out of sight."""
        self.marked = node_id
        if node_id is not None:
            self.setAccessibleDescription(self._describe(self.picture.diagram.nodes[node_id]))
            if not QRectF(self.rect()).contains(self.position_of(node_id)):
                self._move_to(self.picture.rect_of(node_id).center())
        self.update()

    def position_of(self, node_id: Hashable) -> QPointF:
        return self._transform().map(self.picture.rect_of(node_id).center())

    def middle_of(self, edge: Edge) -> QPointF:
        return self._transform().map(curve_through(self.picture.route_of(edge)).pointAtPercent(0.5))

    def thing_at(self, position: QPointF) -> Node | Edge | None:
        point = self._transform().inverted()[0].map(position)
        return self.picture.node_at(point) or self.picture.edge_at(point, _REACH_PX / self.camera.scale)

    def hint_at(self, position: QPointF) -> str:
        thing = self.thing_at(position)
        return self._describe(thing) if thing else ""

    def _nodes_to_show(self) -> list[Hashable]:
        diagram = self.picture.diagram
        faulty = [node for node, look in self.picture.looks.items() if look.category]
        choices = ([self._around], diagram.focus, faulty[:1], [first_node(diagram, self.picture.layout)])
        return next((list(nodes) for nodes in choices if nodes and nodes[0] in diagram.nodes), [])

    def _transform(self) -> QTransform:
        x, y, scale = self.camera
        return QTransform().translate(self.width() / 2, self.height() / 2).scale(scale, scale).translate(-x, -y)

    def _in_view(self) -> QRectF:
        in_view: QRectF = self._transform().inverted()[0].mapRect(QRectF(self.rect()))
        return in_view

    def _look(self, camera: Camera) -> None:
        camera = camera._replace(scale=max(_MIN_SCALE, min(camera.scale, _MAX_SCALE)))
        self.camera = camera.within(self.picture.layout, self.room)
        for cue in self.cues:
            cue.count_beyond(self.picture.layout.boxes.values(), self._in_view())
        self.minimap.show_view(self.picture, self._in_view())
        self.update()

    def _move(self, camera: Camera) -> None:
        self.transition.finish()
        self.was_moved = True
        self._look(camera)

    def _move_to(self, centre: QPointF) -> None:
        self._move(Camera(centre.x(), centre.y(), self.camera.scale))

    def _scroll(self, camera: Camera, by_px: QPointF) -> None:
        self._move_to(QPointF(camera.x, camera.y) + by_px / camera.scale)

    def _turn_page(self, direction: QPoint) -> None:
        self._scroll(self.camera, QPointF(direction.x() * self.width(), direction.y() * self.height()) * _PAGE_SHARE)

    def _walk(self, right: int, down: int) -> None:
        diagram, layout = self.picture.diagram, self.picture.layout
        here = self._node_under_keys()
        node = next_node(diagram, layout, here.id, right, down) if here else first_node(diagram, layout)
        if node is not None and not self._in_view().contains(
            self.picture.rect_of(node).adjusted(-MARGIN, 0, MARGIN, 0)
        ):
            self._move_to(self.picture.rect_of(node).center())
        self.mark(node)

    def _node_under_keys(self) -> Node | None:
        return self.picture.diagram.nodes.get(self.selected if self.marked is None else self.marked)

    def _response_to(self, event: QKeyEvent) -> Callable[[], object] | None:
        node, key = self._node_under_keys(), event.key()
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if node and key == _Key.Key_Space and modifiers == Qt.KeyboardModifier.ShiftModifier:
            return partial(self.shift_clicked.emit, node)
        if modifiers:
            return None
        if key in _ARROWS:
            return partial(self._walk, *_ARROWS[key])
        if key in (_Key.Key_Escape, _Key.Key_Backspace) and self.can_escape:
            return self.escaped.emit
        if node and key in (_Key.Key_Return, _Key.Key_Enter):
            return partial(self.entered.emit, node)
        return partial(self.clicked.emit, node) if node and key == _Key.Key_Space else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.setTransform(self._transform())
            paint_picture(painter, self.picture, self.selected, self._in_view(), self.camera.scale, self.marked)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hint = self.hint_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(hint) if hint else "", self)
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._response_to(event):
            event.accept()
            return True
        if event.type() == QEvent.Type.Resize:
            self.show_picture(self.picture, self.camera if self.was_moved else None, self._around)
            self.resized.emit()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if respond := self._response_to(event):
            respond()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, (x, y, scale) = QPointF(event.angleDelta()) / 120, self.camera
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            zoomed = max(_MIN_SCALE, min(scale * _ZOOM_STEP ** turn.y(), _MAX_SCALE))
            shift = (event.position() - QRectF(self.rect()).center()) * (1 / scale - 1 / zoomed)
            self._move(Camera(x + shift.x(), y + shift.y(), zoomed))
            return
        is_all_in_height = self.picture.layout.height * scale <= self.height()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or is_all_in_height:
            turn = QPointF(turn.x() + turn.y(), 0)
        self._scroll(self.camera, -turn * _WHEEL_STEP_PX)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at, self._pressed_camera = event.position(), self.camera
            self._pressed = self.thing_at(event.position())
            self.mark(None)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            is_over = self.thing_at(event.position())
            self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.OpenHandCursor)
        elif (moved := event.position() - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            self._pressed = None
            self._scroll(self._pressed_camera, -moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None and self._pressed:
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            (self.shift_clicked if shifted else self.clicked).emit(self._pressed)
        self._pressed_at = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may already have redrawn the graph, so what is under the pointer now is not meant.
        if isinstance(self._pressed, Node) and self._pressed.kind not in (NodeKind.STUB, NodeKind.MORE):
            self.entered.emit(self._pressed)
