"""The dependency graph pane."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtWidgets import QMenu, QWidget

from viewer.core.graph.diagram import Edge, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.folds import FOLD_PREFIX
from viewer.core.graph.viewpoints import breadcrumb, has_depths, way_in
from viewer.core.graph.walking import Camera
from viewer.core.graph.wording import edge_hint, node_hint
from viewer.core.messages import _
from viewer.core.pages.edges import edges_in_brief
from viewer.core.pages.evidence import Evidence
from viewer.core.views.view_position import GraphChoices
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.selection import Selection
from viewer.ui.controllers.moves import go_inside, go_out, go_to
from viewer.ui.graph.canvas import GraphCanvas
from viewer.ui.graph.drawing import Picture, picture_at
from viewer.ui.graph.files import FORMATS, write_picture
from viewer.ui.graph.header import GraphHeader
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label

_NOTICEABLE_PX = 40


@dataclass(frozen=True)
class GraphStop:
    """One picture on the way in or out: a viewpoint, and what has been opened there."""

    viewpoint: Viewpoint
    expanded: tuple[str, ...] = ()


def _stands_for(node: Node, selection: Selection) -> bool:
    return np.array_equal(node.groups, selection.groups) if len(node.groups) else selection.is_set(node.tasks)


class GraphPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._part: AnalysedPart | None = None
        self._wanted: GraphStop | None = None
        self._shown: GraphStop | None = None
        self._expanded: dict[Viewpoint, tuple[str, ...]] = defaultdict(tuple)
        self._cameras: dict[GraphStop, Camera | None] = {}
        """Where the user left each picture. None if they did not move it."""
        self._laid_out_for = QSize()
        self._clicked_edge: Edge | None = None
        self.menu = QMenu(_("&Graph"), self)
        self.canvas, self.header = GraphCanvas(self._describe), GraphHeader(self.menu)
        self.caption = faint_label(wrap=True)
        self.caption.setContentsMargins(8, 2, 8, 2)
        self._show_caption("")
        self.setLayout(column(self.canvas, self.caption, grow=self.canvas))
        self.setFocusProxy(self.canvas)

        state.emptied.connect(self._forget)
        state.selection_changed.connect(self._follow_selection)
        state.looks_changed.connect(self._redraw)
        state.runner.settled.connect(self.canvas.transition.finish)
        self.header.changed.connect(self._reshape)
        self.header.by_type.triggered.connect(self._go_to_where_types_fold)
        self.canvas.resized.connect(self._suit_the_room, Qt.ConnectionType.QueuedConnection)
        self.canvas.clicked.connect(self._click)
        self.canvas.shift_clicked.connect(self._show_paths_to)
        self.canvas.entered.connect(self._go_into)
        self.canvas.escaped.connect(self.come_out)

    def save_picture(self) -> None:
        write = partial(write_picture, self.canvas.picture, self.canvas.selected)
        self._state.saver.save(self, "graph", FORMATS, write)

    def choices(self) -> GraphChoices:
        self._note_camera()
        stop = self._wanted or GraphStop(Viewpoint())
        return GraphChoices(replace(self.header.options, expanded=stop.expanded), self._cameras.get(stop))

    def restore(self, choices: GraphChoices) -> None:
        """Apply these to the viewpoint that the selection has."""
        self.header.show_options(choices.options)
        if self._state.is_open:
            stop = GraphStop(self._state.selection.viewpoint, choices.options.expanded)
            self._shown, self._expanded[stop.viewpoint], self._cameras[stop] = None, stop.expanded, choices.camera
            self._redraw()

    def come_out(self) -> None:
        """Close what was opened last, or else go out by one level."""
        viewpoint, opened = self._state.selection.viewpoint, self.canvas.picture.diagram.opened
        # A fold that was opened in a smaller pane may not be made in this one at all.
        in_effect = [node for node in self._expanded[viewpoint] if node in opened or not node.startswith(FOLD_PREFIX)]
        self._expanded[viewpoint] = tuple(in_effect[:-1])
        if in_effect:
            self._redraw()
        else:
            go_out(self._state)

    def _follow_selection(self) -> None:
        state = self._state
        self.header.show_depths(has_depths(state.current.analyses, state.selection.viewpoint))
        if self._part is not state.current or not self._wanted or self._wanted.viewpoint != state.selection.viewpoint:
            self._redraw()
        self._mark_selected()

    def _forget(self) -> None:
        self._state.runner.cancel(self)
        self._part = self._wanted = self._shown = None
        self._expanded.clear()
        self._cameras.clear()
        self.canvas.show_picture(Picture())
        self.canvas.forget_press()

    def _mark_selected(self) -> None:
        selection, diagram = self._state.selection, self.canvas.picture.diagram
        if selection.edges:
            self.canvas.selected = next((edge for edge in diagram.edges.values() if edge == self._clicked_edge), None)
        elif selection.task is not None or selection.slice is not None:
            node_id = selection.task if selection.task is not None else ("slice", selection.slice)
            self.canvas.selected = diagram.holder_of(lambda node: node.id == node_id)
        else:
            groups = (node for node in diagram.nodes.values() if node.kind in (NodeKind.GROUP, NodeKind.FOLD))
            self.canvas.selected = next((node.id for node in groups if _stands_for(node, selection)), None)
        self.canvas.update()

    def _suit_the_room(self) -> None:
        room, before = self.canvas.size(), self._laid_out_for
        if (
            self._wanted
            and max(abs(room.width() - before.width()), abs(room.height() - before.height())) > _NOTICEABLE_PX
        ):
            self._redraw()

    def _go_to_where_types_fold(self) -> None:
        if self._state.selection.viewpoint.level not in (Level.RUN, Level.INSTANCE):
            self._state.look_from(Viewpoint())

    def _reshape(self) -> None:
        """The options have changed, so what was opened and where it was looked at mean nothing any more."""
        self._shown = None
        self._expanded.clear()
        self._cameras.clear()
        self._redraw()

    def _redraw(self) -> None:
        state = self._state
        if not state.is_open:
            return
        if self._part is not state.current:  # its nodes name another part's tasks
            self._forget()
        viewpoint = state.selection.viewpoint
        self._part, self._laid_out_for = state.current, self.canvas.size()
        self._wanted = GraphStop(viewpoint, self._expanded[viewpoint])
        self.canvas.can_escape = self._wanted != GraphStop(Viewpoint()) or state.kernel is not None
        options = replace(self.header.options, expanded=self._wanted.expanded)
        draw = partial(picture_at, viewpoint, self._part, options, state.colouring, state.shows_chain, self.canvas.room)
        state.runner.start(self, draw, partial(self._show, self._wanted), self._show_caption)

    def _note_camera(self) -> None:
        if self._shown:
            self._cameras[self._shown] = self.canvas.camera if self.canvas.was_moved else None

    def _show_caption(self, text: str) -> None:
        self.caption.setText(text)
        self.caption.setVisible(bool(text))

    def _show(self, stop: GraphStop, picture: Picture) -> None:
        canvas, left, diagram = self.canvas, self._shown, picture.diagram
        self._note_camera()
        if left == stop and diagram.nodes.keys() != canvas.picture.diagram.nodes.keys():  # folded anew for its room
            self._cameras[stop] = None
        deeper = self._depth_of(stop) - self._depth_of(left) if left else 0
        before = canvas.grab() if deeper and canvas.isVisible() else None
        door = self._position_of(self._way_in(left, stop)) if left and deeper > 0 else QPointF()

        self._shown = stop
        self._show_caption(diagram.caption if diagram.needs_caption else "")
        self.header.describe(diagram)
        opened = stop.expanded[-1] if stop.expanded else ""
        around = diagram.opened.get(opened, opened)
        canvas.show_picture(picture, self._cameras.get(stop), around)
        self._mark_selected()
        if left and deeper < 0:
            canvas.mark(self._way_in(stop, left))
            door = self._position_of(canvas.marked)
        elif left != stop:
            canvas.mark(diagram.opened.get(opened) if left else None)
        if before:
            canvas.transition.play(before, canvas.grab(), door, goes_in=deeper > 0)

    def _depth_of(self, stop: GraphStop) -> float:
        """Opening nodes leads deeper, but never as far as the next level."""
        return len(breadcrumb(self._state.current.analyses, stop.viewpoint)) - 1 / (2 + len(stop.expanded))

    def _way_in(self, outer: GraphStop, inner: GraphStop) -> Hashable:
        """The node on the canvas, which shows the outer picture, that leads to the inner one."""
        diagram = self.canvas.picture.diagram
        if outer.viewpoint == inner.viewpoint:
            return inner.expanded[-1] if inner.expanded[-1] in diagram.nodes else None
        return way_in(self._state.current.analyses, diagram, inner.viewpoint)

    def _position_of(self, node_id: Hashable) -> QPointF:
        return QRectF(self.canvas.rect()).center() if node_id is None else self.canvas.position_of(node_id)

    def _describe(self, thing: Node | Edge) -> str:
        if isinstance(thing, Node):
            return node_hint(self.canvas.picture.diagram, thing)
        return edges_in_brief(Evidence(self._state.current), thing.pairs) if thing.pairs else edge_hint(thing)

    def _click_edge(self, edge: Edge) -> None:
        state, self._clicked_edge = self._state, edge if edge.pairs else None
        if edge.pairs:
            viewpoint = state.selection.viewpoint
            state.select(Selection.of_edges(state.current.part, edge.pairs, edge.count, viewpoint))
        else:
            state.runner.announced.emit(self._describe(edge))

    def _click(self, node: Node | Edge) -> None:
        if isinstance(node, Edge):
            self._click_edge(node)
        elif node.kind in (NodeKind.STUB, NodeKind.MORE):
            self._go_into(node)
        elif len(node.groups):
            self._state.select_groups(node.groups, viewpoint=self._state.selection.viewpoint)
        elif node.kind in (NodeKind.GROUP, NodeKind.FOLD) and len(node.tasks):
            self._state.select_tasks(node.tasks, node.title, self._state.selection.viewpoint)
        elif node.slice is not None:
            self._state.select_slice(node.slice)
        elif len(node.tasks) and self.canvas.picture.diagram.is_of_the_model:  # which stays in view
            self._state.select(
                Selection.of_task(self._state.current.part, int(node.tasks[0]), self._state.selection.viewpoint)
            )
        elif len(node.tasks):
            self._state.select_task(int(node.tasks[0]))
        else:
            self.canvas.mark(node.id)

    def _show_paths_to(self, node: Node | Edge) -> None:
        task, other = self._state.selection.task, node.id if isinstance(node, Node) else None
        if task is not None and isinstance(other, int) and other != task and self._state.current.part.edges:
            self._state.look_from(Viewpoint(Level.PATHS, task, other))
        else:
            self._click(node)

    def _go_into(self, node: Node) -> None:
        state = self._state
        if node.members or node.kind is NodeKind.MORE:
            if self._shown == self._wanted:  # or the node belongs to a picture that is on its way out
                self._expanded[state.selection.viewpoint] += (str(node.id),)
                self._redraw()
        elif node.has_kernel:
            go_inside(state, int(node.tasks[0]))
        elif node.inside:
            go_to(state, node.inside)
        elif node.id != self.canvas.selected:
            self._click(node)
        elif node.kind is NodeKind.TASK:
            go_inside(state, int(node.tasks[0]))
