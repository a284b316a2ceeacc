"""The dependency graph pane."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from viewer.core.analysis.lookup.touches import TensorKey
from viewer.core.graph.diagram import (
    ALL,
    DiagramOptions,
    Edge,
    EdgeKind,
    InnerOperator,
    InnerTensor,
    Level,
    Node,
    NodeKind,
    Viewpoint,
)
from viewer.core.messages import N_, _
from viewer.core.pages.edges import edges_in_brief
from viewer.core.pages.evidence import Evidence
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import Item
from viewer.ui.controllers.moves import go_to
from viewer.ui.graph.canvas import GraphCanvas
from viewer.ui.graph.drawing import Picture, picture_at
from viewer.ui.graph.files import FORMATS, write_picture
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, plain_label, row, tool_button

_DEPTHS = (0, 1, 2, 3, 4, 5, 6, 8, 12, 20, ALL)
_NOTICEABLE_PX = 40
_USUAL_CAPTION = N_(
    "Click a task to walk to it, or an edge to learn why it exists. Shift+click for the paths to a task."
)
_EDGE_HINTS = {
    EdgeKind.RECORDED: N_("Recorded edges that pass tasks which are not shown"),
    EdgeKind.INDIRECT: N_("A recorded path, through tasks that are not shown"),
    EdgeKind.INFERRED: N_("No dependency: only the order on a stream or core, or a launch"),
    EdgeKind.ABSENT: N_("This edge is missing"),
}


class GraphPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._expanded: tuple[Hashable, ...] = ()
        self._wanted: tuple[AnalysedPart, Viewpoint] | None = None
        self._shown: tuple[AnalysedPart, Viewpoint] | None = None
        self._laid_out_for = QSize()
        self._clicked_edge: Edge | None = None
        self.canvas, self.header = GraphCanvas(self._describe), QWidget()
        self.caption = plain_label(wrap=True)
        self.caption.setContentsMargins(6, 2, 6, 2)
        self.upstream = self._depth_combo(
            _("In {depth}"), _("How many steps upstream to show"), DiagramOptions().upstream
        )
        self.downstream = self._depth_combo(
            _("Out {depth}"), _("How many steps downstream to show"), DiagramOptions().downstream
        )

        self.menu = QMenu(_("&Graph"), self)
        self.by_type = self._option(_("Fold by &Type"))
        self.hide_hubs = self._option(_("Hide &Hubs"))
        self.hide_redundant = self._option(_("Hide &Redundant Edges"))
        more = tool_button(_("Options") + " ", _("Folding, hiding and saving"))
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.header.setLayout(row(None, self.upstream, self.downstream, more, margin=0))
        self.setLayout(column(self.canvas, self.caption, grow=self.canvas))

        state.emptied.connect(self._forget)
        state.selection_changed.connect(self._follow_selection)
        state.looks_changed.connect(self._redraw)
        self.canvas.resized.connect(self._suit_the_room, Qt.ConnectionType.QueuedConnection)
        self.canvas.clicked.connect(self._click)
        self.canvas.shift_clicked.connect(self._show_paths_to)
        self.canvas.double_clicked.connect(self._go_into)

    def save_picture(self) -> None:
        write = partial(write_picture, self.canvas.picture, self.canvas.selected)
        self._state.saver.save(self, "graph", FORMATS, write)

    def _depth_combo(self, title: str, tip: str, usual_depth: int) -> QComboBox:
        combo = QComboBox()
        combo.setToolTip(tip)
        combo.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for depth in _DEPTHS:
            combo.addItem(title.format(depth=_("all") if depth == ALL else depth), depth)
        combo.setCurrentIndex(combo.findData(usual_depth))
        combo.currentIndexChanged.connect(self._reshape)
        return combo

    def _option(self, text: str) -> QAction:
        action = self.menu.addAction(text)
        action.setCheckable(True)
        action.toggled.connect(self._reshape)
        return action

    def _follow_selection(self) -> None:
        state, selection = self._state, self._state.selection
        for combo in (self.upstream, self.downstream):
            combo.setVisible(selection.viewpoint.level is Level.TASK)
        if self._wanted != (state.current, selection.viewpoint):
            self._redraw()
        self._mark_selected()

    def _forget(self) -> None:
        self._state.runner.cancel(self)
        self._wanted = self._shown = None
        self.canvas.show_picture(Picture(), keep_view=False)
        self.canvas.forget_press()

    def _mark_selected(self) -> None:
        selection = self._state.selection
        nodes = self.canvas.picture.diagram.nodes.values()
        groups = (node.id for node in nodes if node.kind is NodeKind.GROUP and selection.is_set(node.tasks))
        node_id = selection.task if selection.task is not None else ("slice", selection.slice)
        self.canvas.selected = self._standing_for(selection.item) if selection.item else next(groups, node_id)
        self.canvas.update()

    def _standing_for(self, item: Item) -> Hashable:
        diagram = self.canvas.picture.diagram
        nodes = (node.id for node in diagram.nodes.values() if node.item == item)
        edges = (edge for edge in diagram.edges.values() if edge.item == item or edge == self._clicked_edge)
        return next(nodes, None) or next(edges, None)

    def _suit_the_room(self) -> None:
        room, before = self.canvas.size(), self._laid_out_for
        has_changed = max(abs(room.width() - before.width()), abs(room.height() - before.height())) > _NOTICEABLE_PX
        if has_changed and self._wanted and not self.canvas.was_moved:
            self._redraw()

    def _reshape(self) -> None:
        self._shown = None
        if self.sender() is self.by_type and self._state.selection.viewpoint.level not in (Level.RUN, Level.INSTANCE):
            self._state.look_from(Viewpoint())
        self._redraw()

    def _redraw(self) -> None:
        state = self._state
        if not state.is_open:
            return
        if self._wanted != (state.current, state.selection.viewpoint):
            self._expanded = ()
        analysed, viewpoint = state.current, state.selection.viewpoint
        options = DiagramOptions(
            upstream=self.upstream.currentData(),
            downstream=self.downstream.currentData(),
            by_type=self.by_type.isChecked(),
            hide_hubs=self.hide_hubs.isChecked(),
            hide_redundant=self.hide_redundant.isChecked(),
            expanded=self._expanded,
        )
        if self._wanted and self._wanted[0] is not analysed:  # its nodes name another part's tasks
            self._forget()
        self._wanted, self._laid_out_for = (analysed, viewpoint), self.canvas.size()
        room = self.canvas.width(), self.canvas.height()
        draw = partial(picture_at, viewpoint, analysed, options, state.colouring, state.shows_chain, room)
        state.runner.start(self, draw, self._show, self.caption.setText)

    def _show(self, picture: Picture) -> None:
        self.caption.setText(picture.diagram.caption or _(_USUAL_CAPTION))
        self.canvas.show_picture(picture, keep_view=self._shown == self._wanted)
        self._shown = self._wanted
        self._mark_selected()

    def _describe(self, edge: Edge) -> str:
        if edge.pairs:
            return edges_in_brief(Evidence(self._state.current), edge.pairs)
        return edge.tooltip or _(_EDGE_HINTS.get(edge.kind, ""))

    def _click_edge(self, edge: Edge) -> None:
        state, self._clicked_edge = self._state, edge if edge.pairs else None
        if edge.pairs:
            viewpoint = state.selection.viewpoint
            state.select(Selection.of_edges(state.current.part, edge.pairs, edge.count, viewpoint))
        elif edge.item:
            self._select_item(edge.item)
        else:
            state.runner.announced.emit(self._describe(edge))

    def _select_item(self, item: InnerOperator | InnerTensor | TensorKey) -> None:
        part, viewpoint, self._clicked_edge = self._state.current.part, self._state.selection.viewpoint, None
        if isinstance(item, TensorKey):
            self._state.select(Selection.of_tensor(part, item, viewpoint))
        else:
            self._state.select(replace(Selection.at(part, viewpoint), item=item))

    def _click(self, node: Node | Edge) -> None:
        if isinstance(node, Edge):
            self._click_edge(node)
        elif node.item:
            self._select_item(node.item)
        elif node.kind is NodeKind.STUB and node.inside:
            go_to(self._state, node.inside)
        elif node.kind is NodeKind.MORE:
            self._expanded += (node.id,)
            self._redraw()
        elif node.kind is NodeKind.GROUP:
            self._state.select_tasks(node.tasks, node.lines[0], self._state.selection.viewpoint)
        elif node.slice is not None:
            self._state.select_slice(node.slice)
        elif len(node.tasks):
            self._state.select_task(int(node.tasks[0]))

    def _show_paths_to(self, node: Node | Edge) -> None:
        task, other = self._state.selection.task, node.id if isinstance(node, Node) else None
        if task is not None and isinstance(other, int) and other != task and self._state.current.part.edges:
            self._state.look_from(Viewpoint(Level.PATHS, task, other))
        else:
            self._click(node)

    def _go_into(self, node: Node) -> None:
        if node.inside and node.kind is not NodeKind.STUB:  # its first click has led there already
            go_to(self._state, node.inside)
        elif node.kind is NodeKind.TASK and self._state.current.part.calls:
            self._state.runner.announced.emit(
                _("The operators inside a task come from program.json, which has none for it.")
            )
