"""A capture that is still loading, laid out as the trace view will show it.

It has a state and a workspace of its own. No pane that concludes, and no command that saves, ever sees a preview.
"""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QTabWidget, QWidget

from viewer.core.messages import _
from viewer.core.pages.preview import preview_headline
from viewer.core.tables.previews import PREVIEW_TABLES
from viewer.core.views.preview_place import PlaceInPreview
from viewer.core.views.view_position import LaneChoices, ViewPosition
from viewer.core.workspace.alignment import Alignment
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.previewed import PreviewedRank
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.metrics.header import MetricsHeader
from viewer.ui.metrics.pane import ScopeLine
from viewer.ui.preview.panes import PreviewSide, PreviewTab
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.widgets.controls import column, plain_label, row
from viewer.ui.widgets.headline import LEAST_HEADLINE_PX, HeadlineStrip, under_headline
from viewer.ui.widgets.panel import LEAST_LOWER_SHARE, Panel, panels, side_px_in, with_side_pane


def _badge(text: str = "") -> QLabel:
    label = plain_label(text)
    label.setObjectName("loading")
    return label


class PreviewView(QWidget):
    def __init__(self, runner: BackgroundRunner) -> None:
        super().__init__()
        self.state = state = ViewState(self, runner)
        self.preview: PreviewedRank | None = None
        self.headline, self.timeline, self.side = HeadlineStrip(), TimelinePane(state), PreviewSide(state)
        self.badge, self._tables_badge = _badge(), _badge(_("So far"))
        self.tabs, self.tables = QTabWidget(documentMode=True), [PreviewTab(state, spec) for spec in PREVIEW_TABLES]
        for table in self.tables:
            self.tabs.addTab(table, _(table.spec.title))
        self.headline.setMinimumHeight(LEAST_HEADLINE_PX)
        self.timeline.header.show_only_the_legend()
        header = row(self.badge, self.timeline.header, grow=self.timeline.header, margin=0)
        upper, figures, tabs = QWidget(), QWidget(), MetricsHeader(self.tabs, [*self.tables])
        upper.setLayout(under_headline(self.headline, Panel(self.timeline, _("Timeline"), header)))
        figures.setLayout(column(self.tabs, ScopeLine(state), grow=self.tabs))
        lower = Panel(figures, _("Metrics"), row(self._tables_badge, tabs, grow=tabs, margin=0))
        self._down = panels(Qt.Orientation.Vertical, upper, lower)
        self._across = with_side_pane(self._down, self.side)
        self.setLayout(column(self._across))

    @property
    def title(self) -> str:
        return self.state.shown.title

    def show_preview(self, preview: PreviewedRank) -> None:
        """The view follows what has been read, until the user moves."""
        state, place = self.state, self.place()
        alignment = state.workspace.alignment if place else Alignment()  # zero stays, or a drag would jump
        if place is None:
            state.empty()
        state.workspace.close_all_runs()
        state.workspace.alignment = alignment
        state.workspace.take(Opened(runs=[preview.run], part_groups=[preview.parts]))
        self.preview, here = preview, place.in_preview(preview) if place else ViewPosition(preview.parts[0])
        assert here.current is not None
        state.stand_on(here.current, here.selection, reveal=False, remember=False)
        if here.in_view_ns is None:
            state.viewport.start_afresh()
        if place:
            self.timeline.restore(here.lanes)
        self.headline.show_headline(preview_headline(preview))
        self.badge.setText(_("Still loading") if preview.loading else _("Analysing"))
        self._tables_badge.setVisible(bool(preview.loading and not preview.loading.has_all_kernels))

    def clear(self) -> None:
        self.preview = None
        self.state.workspace.close_all_runs()
        self.state.empty()
        self.tabs.setCurrentIndex(0)

    def place(self) -> PlaceInPreview | None:
        """Where the user has gone, or None if all is as it opened."""
        state, viewport, lanes = self.state, self.state.viewport, self.timeline.lane_choices()
        if self.preview is None:
            return None
        selection = state.selection
        is_scrolled = self.timeline.scroll_bar.value() > 0
        is_looking = not viewport.is_at_home or bool(selection or state.time_range) or self.timeline.canvas.is_dragged
        usual = {part.key: part.outline.first_collapsed for part in self.preview.parts}
        has_chosen_lanes = is_scrolled or bool(lanes.pinned or lanes.hidden) or lanes.collapsed != usual
        has_chosen_tab = self.tabs.currentIndex() > 0 or len(selection.tasks) > 0
        if not (is_looking or has_chosen_lanes or has_chosen_tab):
            return None
        if not is_scrolled and selection.slice is None:  # lanes that join at the top come into view
            lanes = LaneChoices(lanes.pinned, lanes.hidden, lanes.collapsed)
        here = ViewPosition(state.current, selection, lanes=lanes)
        here.in_view_ns = state.shown.on_clock(viewport.in_view_ns) if is_looking else None
        here.time_range_ns = state.shown.on_clock(state.time_range)
        here.metrics_tab = self.tables[self.tabs.currentIndex()].spec.name if has_chosen_tab else ""
        return PlaceInPreview(self.preview, here)

    def resizeEvent(self, event: QResizeEvent) -> None:
        side_px, lower_px = side_px_in(self.width()), round(LEAST_LOWER_SHARE * self.height())
        self._across.setSizes([self.width() - self._across.handleWidth() - side_px, side_px])
        self._down.setSizes([self.height() - self._down.handleWidth() - lower_px, lower_px])
