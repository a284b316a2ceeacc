"""The graph pane's header: a few words on what is drawn, and the options that shape it."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from viewer.core.graph.diagram import ALL, Diagram, DiagramOptions
from viewer.core.graph.wording import explanation, notes_on
from viewer.core.messages import _
from viewer.ui.widgets.controls import faint_label, row, tool_button
from viewer.ui.widgets.page_view import tooltip

_DEPTHS = (0, 1, 2, 3, 4, 5, 6, 8, 12, 20, ALL)
_NARROWEST_NOTE_PX = 66
"""Enough for the word "inferred", which must always show."""


class DepthChooser(QToolButton):
    """Flat, since two combo boxes would leave no room for the note."""

    chosen = Signal()

    def __init__(self, title: str, tip: str) -> None:
        super().__init__(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._titles = {depth: title.format(depth=_("all") if depth == ALL else depth) for depth in _DEPTHS}
        self.steps = 0
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        menu = QMenu(self)
        for depth, text in self._titles.items():
            menu.addAction(text).setData(depth)
        menu.triggered.connect(self._choose)
        self.setMenu(menu)

    def show_depth(self, depth: int) -> None:
        """The nearest that is offered."""
        self.steps = min(_DEPTHS, key=lambda offered: abs(offered - depth))
        self.setText(f"{self._titles[self.steps]} ▾")

    def _choose(self, action: QAction) -> None:
        self.show_depth(action.data())
        self.chosen.emit()


class GraphHeader(QWidget):
    changed = Signal()

    def __init__(self, menu: QMenu) -> None:
        super().__init__()
        self._menu, self._notes = menu, list[str]()
        self.note = faint_label()
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.note.setMinimumWidth(_NARROWEST_NOTE_PX)
        self.upstream = DepthChooser(_("{depth} before"), _("How many steps upstream to show"))
        self.downstream = DepthChooser(_("{depth} after"), _("How many steps downstream to show"))
        for chooser in (self.upstream, self.downstream):
            chooser.chosen.connect(self.changed)
        self.by_type = self._option(_("Fold by &Type"))
        self.folds = self._option(_("Fold Si&blings and Small Steps"))
        self.hide_hubs = self._option(_("Hide &Hubs"))
        self.hide_redundant = self._option(_("Hide &Redundant Edges Between Tasks"))
        self.hide_redundant_bundles = self._option(_("Hide Redundant Edges Between &Groups"))
        more = tool_button(_("Options"), _("Folding, hiding and saving"))
        more.setMenu(menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(self.note, self.upstream, self.downstream, more, grow=self.note, margin=0))
        self.show_options(DiagramOptions())
        self.show_depths(False)

    @property
    def options(self) -> DiagramOptions:
        return DiagramOptions(
            upstream=self.upstream.steps,
            downstream=self.downstream.steps,
            by_type=self.by_type.isChecked(),
            hide_hubs=self.hide_hubs.isChecked(),
            hide_redundant=self.hide_redundant.isChecked(),
            hide_redundant_bundles=self.hide_redundant_bundles.isChecked(),
            folds=self.folds.isChecked(),
        )

    def show_options(self, options: DiagramOptions) -> None:
        with QSignalBlocker(self):
            self.upstream.show_depth(options.upstream)
            self.downstream.show_depth(options.downstream)
            self.by_type.setChecked(options.by_type)
            self.hide_hubs.setChecked(options.hide_hubs)
            self.hide_redundant.setChecked(options.hide_redundant)
            self.hide_redundant_bundles.setChecked(options.hide_redundant_bundles)
            self.folds.setChecked(options.folds)

    def show_depths(self, is_shown: bool) -> None:
        self.upstream.setVisible(is_shown)
        self.downstream.setVisible(is_shown)

    def describe(self, diagram: Diagram) -> None:
        self._notes = notes_on(diagram)
        self.note.setToolTip(tooltip(explanation(diagram)))
        self._fit_note()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_note()

    def _fit_note(self) -> None:
        """As many whole notes as there is room for, or else the start of the first."""
        if layout := self.layout():
            layout.activate()
        texts = (" · ".join(self._notes[:count]) for count in range(len(self._notes), 0, -1))
        metrics, room_px = self.note.fontMetrics(), self.note.width()
        first, *remarks = "".join(self._notes[:1]).split(" · ")  # such as "inferred", which must show
        kept = "".join(f" · {remark}" for remark in remarks)
        first = metrics.elidedText(first, Qt.TextElideMode.ElideRight, room_px - metrics.horizontalAdvance(kept)) + kept
        self.note.setText(next((text for text in texts if metrics.horizontalAdvance(text) <= room_px), first))

    def _option(self, text: str) -> QAction:
        action = self._menu.addAction(text)
        action.setCheckable(True)
        action.toggled.connect(self.changed)
        return action
