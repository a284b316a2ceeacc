"""The dependency graph pane."""

from collections.abc import Hashable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from viewer.core.graph.diagram import ALL, Level, Node, NodeKind, Options, Place
from viewer.core.graph.layout import lay_out
from viewer.core.graph.places import diagram_at
from viewer.core.study import PartStudy
from viewer.ui.graph.breadcrumb import Breadcrumb
from viewer.ui.graph.canvas import GraphCanvas
from viewer.ui.graph.drawing import Picture, look_of
from viewer.ui.graph.files import FORMATS, write_picture
from viewer.ui.navigation import go_to
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, plain_label, row, tool_button
from viewer.ui.widgets.saving import save

_DEPTHS = {**{str(depth): depth for depth in (0, 1, 2, 3, 4, 5, 6, 8, 12, 20)}, "all": ALL}


class GraphPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._expanded: tuple[Hashable, ...] = ()
        self._wanted: tuple[PartStudy, Place] | None = None
        self._shown: tuple[PartStudy, Place] | None = None
        self.canvas, self.breadcrumb, self.caption = GraphCanvas(), Breadcrumb(state), plain_label(wrap=True)
        self.caption.setContentsMargins(6, 2, 6, 2)
        self.back_button = tool_button("←", "Back (Alt+Left)", state.back)
        self.forward_button = tool_button("→", "Forward (Alt+Right)", state.forward)
        self.upstream, self.downstream = self._depth_combo("In", "upstream"), self._depth_combo("Out", "downstream")

        self.menu = QMenu("&Graph", self)
        self.by_type = self._option("Fold by &Type")
        self.hide_hubs = self._option("Hide &Hubs")
        self.hide_redundant = self._option("Hide &Redundant Edges")
        self.enlarged = self.menu.addAction("&Enlarge the Graph Pane")
        self.enlarged.setCheckable(True)
        self.enlarged.setIconText("Enlarge")
        enlarge = QToolButton(autoRaise=True)
        enlarge.setDefaultAction(self.enlarged)
        more = tool_button("Options ", "Folding, hiding and saving")
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        controls = self.back_button, self.forward_button, self.breadcrumb, self.upstream, self.downstream, enlarge, more
        self.setLayout(
            column(row(*controls, grow=self.breadcrumb, margin=2), self.canvas, self.caption, grow=self.canvas)
        )

        state.selection_changed.connect(self._follow_selection)
        state.looks_changed.connect(self._redraw)
        self.canvas.clicked.connect(self._click)
        self.canvas.shift_clicked.connect(self._show_paths_to)
        self.canvas.double_clicked.connect(self._go_into)

    def save_picture(self) -> None:
        assert self._state.study is not None
        picture, selected, inputs = self.canvas.picture, self.canvas.selected, self._state.study.trace.files
        save(self, self._state.jobs, "graph", FORMATS, lambda path: write_picture(path, picture, selected, inputs))

    def _depth_combo(self, title: str, side: str) -> QComboBox:
        combo = QComboBox()
        combo.setToolTip(f"How many steps {side} to show")
        combo.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for text, depth in _DEPTHS.items():
            combo.addItem(f"{title} {text}", depth)
        combo.setCurrentIndex(combo.findData(getattr(Options(), side)))
        combo.currentIndexChanged.connect(self._reshape)
        return combo

    def _option(self, text: str) -> QAction:
        action = self.menu.addAction(text)
        action.setCheckable(True)
        action.toggled.connect(self._reshape)
        return action

    def _follow_selection(self) -> None:
        state, selection = self._state, self._state.selection
        for button, can_go in zip((self.back_button, self.forward_button), state.can_go, strict=True):
            button.setEnabled(can_go)
        for combo in (self.upstream, self.downstream):
            combo.setVisible(selection.place.level is Level.TASK)
        if self._wanted != (state.current, selection.place):
            if self._wanted and self._wanted[0] is not state.current:  # its nodes name another part's tasks
                self.canvas.show_picture(Picture(), keep_view=False)
                self.canvas.forget_press()
            self._expanded = ()
            self._redraw()
        self._mark_selected()

    def _mark_selected(self) -> None:
        selection = self._state.selection
        groups = (n.id for n in self.canvas.picture.diagram.nodes.values() if n.tasks is selection.tasks)
        own = selection.task if selection.task is not None else ("slice", selection.slice)
        self.canvas.selected = next(groups, own)
        self.canvas.update()

    def _reshape(self) -> None:
        self._shown = None
        if self.sender() is self.by_type and self._state.selection.place.level not in (Level.RUN, Level.INSTANCE):
            self._state.look_at(Place())
        self._redraw()

    def _redraw(self) -> None:
        state = self._state
        if state.study is None:
            return
        study, place, colouring, shows_chain = state.current, state.selection.place, state.colouring, state.shows_chain
        options = Options(
            upstream=self.upstream.currentData(),
            downstream=self.downstream.currentData(),
            by_type=self.by_type.isChecked(),
            hide_hubs=self.hide_hubs.isChecked(),
            hide_redundant=self.hide_redundant.isChecked(),
            expanded=self._expanded,
        )
        self._wanted = study, place

        def draw() -> Picture:
            diagram = diagram_at(place, study.facts, study.report, options, study.notable)
            looks = {node.id: look_of(node, study, colouring, shows_chain) for node in diagram.nodes.values()}
            fault = study.report.findings[place.subject].category if place.level is Level.WITNESS else None
            return Picture(diagram, lay_out(diagram), looks, fault)

        state.jobs.start(self, draw, self._show, self.caption.setText)

    def _show(self, picture: Picture) -> None:
        self.caption.setText(picture.diagram.caption or "Click a task to walk to it; Shift+click for the paths to it.")
        self.canvas.show_picture(picture, keep_view=self._shown == self._wanted)
        self._shown = self._wanted
        self._mark_selected()

    def _click(self, node: Node) -> None:
        if node.kind is NodeKind.MORE:
            self._expanded += (node.id,)
            self._redraw()
        elif node.kind is NodeKind.GROUP:
            self._state.select_tasks(node.tasks, node.lines[0], self._state.selection.place)
        elif node.slice is not None:
            self._state.select_slice(node.slice)
        elif len(node.tasks):
            self._state.select_task(int(node.tasks[0]))

    def _show_paths_to(self, node: Node) -> None:
        task = self._state.selection.task
        if task is not None and isinstance(node.id, int) and node.id != task and self._state.current.part.edges:
            self._state.look_at(Place(Level.PATHS, task, node.id))
        else:
            self._click(node)

    def _go_into(self, node: Node) -> None:
        if node.inside:
            go_to(self._state, node.inside)
        elif node.kind is NodeKind.TASK and self._state.current.part.calls:
            self._state.jobs.announced.emit(
                "The operators inside a task come from program.json, which has none for it."
            )
