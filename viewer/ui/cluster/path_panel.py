"""The panel of the job's critical path: its causes, and the picture of the ranks that it runs through."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.measured_path import MeasuredPath
from viewer.core.messages import _
from viewer.core.pages.job_path import cause_shares, path_caution, path_rows, path_summary
from viewer.ui.cluster.path_chart import PathChart
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label
from viewer.ui.widgets.panel import Panel
from viewer.ui.widgets.plots import LegendEntry, PlotLegend

_MOST_ROWS_AT_FIRST = 8


class PathPanel(Panel):
    found = Signal()
    """The path has been worked out, which is done in the background."""

    def __init__(self, state: ViewState) -> None:
        body, summary, hint = QWidget(), faint_label(), faint_label(_("Click a leg to see the kernel behind it"))
        super().__init__(body, _("Critical path"), summary, None, hint)
        self._state, self.summary = state, summary
        self.chart, self.legend, self.caution = PathChart(), PlotLegend(), faint_label(wrap=True)
        hint.setContentsMargins(0, 0, 6, 0)
        for label in (summary, hint):
            label.setMinimumWidth(1)
        self.caution.setContentsMargins(8, 0, 6, 0)
        self.caution.setFont(self.legend.font())
        self.caution.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        body.setLayout(column(self.legend, self.chart, self.caution, grow=self.chart))
        self.chart.stepped.connect(state.runner.announced)
        state.theme_changed.connect(self._show_legend)

    @property
    def wanted_px(self) -> int:
        rows = len(path_rows(self.chart.path, _MOST_ROWS_AT_FIRST)) if self.chart.path else 2
        around_px = self.title.sizeHint().height() + 14 + self.legend.fontMetrics().height() + 4
        around_px += self.caution.fontMetrics().height() * bool(self.caution.text())
        return around_px + self.chart.height_for(rows)

    def show_cluster(self, cluster: Cluster | None) -> None:
        self._state.runner.cancel(self)
        self._show_path(None)
        if cluster:
            self._state.runner.start(self, partial(MeasuredPath.of, cluster), self._show_path)

    def _show_path(self, path: MeasuredPath | None) -> None:
        self.chart.show_path(path)
        self.summary.setText(path_summary(path) if path else "")
        self.caution.setText(path_caution(path) if path else "")
        self.caution.setVisible(bool(self.caution.text()))
        self._show_legend()
        self.found.emit()

    def _show_legend(self) -> None:
        shares, palette = cause_shares(self.chart.path) if self.chart.path else (), theme().palette
        self.legend.show_entries(LegendEntry(palette[share.hue], f"{share.label} {share.percent}") for share in shares)
