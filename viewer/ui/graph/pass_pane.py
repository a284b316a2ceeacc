"""What the graph pane shows of pass dumps: a function's graph, or its text, after one pass."""

from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from viewer.core.analysis.pass_changes.texts import DiffLine
from viewer.core.graph.diagram import Edge, Node, NodeKind
from viewer.core.graph.layout import Point
from viewer.core.graph.pass_graph import MOST_DRAWN_WHOLE, PassMark, marks_of
from viewer.core.graph.pass_layout import held_still
from viewer.core.model.pass_dumps import PassDumps, PassPlace
from viewer.core.pages.pass_texts import text_after_pass
from viewer.core.pages.pass_wording import pass_caption
from viewer.core.workspace.pass_history import history_of
from viewer.core.workspace.pass_trails import is_same_line
from viewer.ui.controllers.pass_moves import current_dumps, go_to_pass, leave_passes, shown_place
from viewer.ui.graph.canvas import GraphCanvas
from viewer.ui.graph.cards import Look, text_width
from viewer.ui.graph.diff_view import DiffView
from viewer.ui.graph.drawing import Picture
from viewer.ui.graph.files import FORMATS, write_picture
from viewer.ui.graph.pass_header import PassHeader
from viewer.ui.preferences.fills import NEUTRAL_FILL
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label, row

_NOTICEABLE_PX = 60


@dataclass(frozen=True, eq=False)
class PassView:
    """All that is shown of one place."""

    caption: str = ""
    picture: Picture = field(default_factory=Picture)
    callees: dict[int, str] = field(default_factory=dict)
    lines: list[DiffLine] | None = None
    names: list[str] = field(default_factory=list)


def _view_of(dumps: PassDumps, place: PassPlace, room: Point) -> PassView:
    history, function = history_of(dumps), dumps.function(place.function)
    assert function is not None
    caption = pass_caption(dumps, function, place.after)
    if dumps.is_text:
        files = function.files_of(place.after)
        names = history.names_around(files) if files else history.names_at_start(function)
        return PassView(caption, lines=text_after_pass(dumps, function, place.after), names=sorted(names))
    scene = history.scene(function, place.after)
    if scene is None:
        return PassView(caption)
    scenes = history.scenes_beside(function, place.after, MOST_DRAWN_WHOLE)
    fitted, marks = held_still(scene, scenes, place.operation, room, text_width), marks_of(scene)
    caps = {PassMark.ADDED: theme().good, PassMark.CHANGED: theme().accent, PassMark.REMOVED: theme().doubtful}
    diagram, looks, callees = fitted.diagram, dict.fromkeys(fitted.diagram.nodes, Look()), {}
    drawn = [operation for node in diagram.nodes if isinstance(node, int) and (operation := scene.operation(node))]
    of_line = [operation.magic for operation in drawn if is_same_line(operation.source, place.line)]
    for operation in drawn:
        mark, callees[operation.magic] = marks.get(operation.magic), operation.callee
        cap = caps[mark] if mark else NEUTRAL_FILL
        looks[operation.magic] = Look(cap, is_critical=operation.magic in of_line, is_dimmed=mark is PassMark.REMOVED)
    followed = [place.operation] if place.operation in diagram.nodes else of_line
    diagram.focus = tuple(followed or (node for node in diagram.nodes if node in marks))
    picture = Picture(diagram, fitted.layout, fitted.style, looks)
    return PassView("\n".join(filter(None, (caption, diagram.caption))), picture, callees)


class PassPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state, self._view = state, PassView()
        self._asked: tuple[PassDumps, PassPlace] | None = None
        self._room: Point = 0, 0
        self.header, self.canvas, self.text = PassHeader(state), GraphCanvas(_describe), DiffView()
        self.caption, self._stack = faint_label(wrap=True), QStackedWidget()
        self._stack.addWidget(self.canvas)
        self._stack.addWidget(self.text)
        footer = row(self.header.function, self.caption, self.header.close_button, grow=self.caption, margin=0)
        self.setLayout(column(self._stack, footer, grow=self._stack))
        self.setFocusProxy(self.canvas)

        state.emptied.connect(self._forget)
        state.part_changed.connect(self._forget)
        state.selection_changed.connect(self._refresh)
        state.theme_changed.connect(self._redraw)
        self.canvas.resized.connect(self._suit_the_room, Qt.ConnectionType.QueuedConnection)
        self.canvas.clicked.connect(self._click)
        self.canvas.shift_clicked.connect(self._click)
        self.canvas.entered.connect(self._go_into)
        self.canvas.escaped.connect(self.come_out)

    def come_out(self) -> None:
        leave_passes(self._state)

    def save_picture(self) -> None:
        write = partial(write_picture, self.canvas.picture, self.canvas.selected)
        self._state.saver.save(self, "graph", FORMATS, write)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _forget(self) -> None:
        self._state.runner.cancel(self)
        self._asked, self._view, self.header.names_in_text = None, PassView(), []
        self.canvas.show_picture(Picture())
        self.canvas.forget_press()
        self.text.show_lines(())
        self.caption.clear()

    def _redraw(self) -> None:
        self._asked = None
        self._refresh()

    def _suit_the_room(self) -> None:
        """A caption that takes a line more must not move the layout."""
        if max(abs(now - before) for now, before in zip(self.canvas.room, self._room, strict=True)) > _NOTICEABLE_PX:
            self._room = self.canvas.room
            self.canvas.show_picture(Picture())  # or the view would stay as it suited the old room
            self._redraw()

    def _refresh(self) -> None:
        dumps, place = current_dumps(self._state), shown_place(self._state)
        if dumps is None or place is None or not self.isVisible() or self._asked == (dumps, place):
            return
        self._asked, self._room = (dumps, place), self._room if all(self._room) else self.canvas.room
        self._stack.setCurrentWidget(shown := self.text if dumps.is_text else self.canvas)
        self.setFocusProxy(shown)
        draw = partial(_view_of, dumps, place, self._room)
        self._state.runner.start(self, draw, partial(self._show, place), self.caption.setText)

    def _show(self, place: PassPlace, view: PassView) -> None:
        canvas, before, layout = self.canvas, self.canvas.picture.layout, view.picture.layout
        self._view, self.header.names_in_text = view, view.names
        self.caption.setText(view.caption)
        self.text.show_lines(view.lines or ())
        is_same_layout = bool(before.boxes) and (before.width, before.height) == (layout.width, layout.height)
        canvas.selected = place.operation if place.operation in view.picture.diagram.nodes else None
        canvas.show_picture(view.picture, canvas.camera if is_same_layout else None)
        focus = view.picture.diagram.focus
        if focus and not any(QRectF(canvas.rect()).contains(canvas.position_of(node)) for node in focus):
            canvas.mark(focus[0])

    def _click(self, thing: Node | Edge) -> None:
        place = shown_place(self._state)
        if place and isinstance(thing, Node) and isinstance(thing.id, int):
            go_to_pass(self._state, replace(place, operation=thing.id, line=""))
        else:
            self._state.runner.announced.emit(_describe(thing).replace("\n", ", "))

    def _go_into(self, node: Node) -> None:
        """From a call of the execute graph into its block graph."""
        dumps, place = current_dumps(self._state), shown_place(self._state)
        callee = self._view.callees.get(node.id, "") if isinstance(node.id, int) else ""
        if dumps and place and (leaf := dumps.leaf(callee)):
            go_to_pass(self._state, leaf.place_like(place))
        elif node.kind is NodeKind.OPERATOR:
            self._click(node)


def _describe(thing: Node | Edge) -> str:
    return thing.tooltip
