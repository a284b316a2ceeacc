"""A tab for a table that only some jobs have, such as a pipeline's stages."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _
from viewer.core.pages.parallelism import lead_of
from viewer.core.pages.text import RichText
from viewer.core.tables.spec import JobTable, Rows
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.widgets.table import SortableTable


class ParallelismTab(QWidget):
    rank_activated = Signal(str)
    applies_changed = Signal(bool)

    def __init__(self, spec: JobTable, runner: BackgroundRunner) -> None:
        super().__init__()
        self.spec, self.lead, self.table = spec, TextLabel(), SortableTable(runner)
        self._runner = runner
        self.lead.setMargin(6)
        self.table.setAccessibleName(_(spec.title))
        self.table.row_activated.connect(self._activate)
        self.setLayout(column(self.lead, self.table, grow=self.table))

    def show_cluster(self, cluster: Cluster) -> None:
        spec = self.spec

        def work() -> tuple[RichText, Rows] | None:
            return (lead_of(spec, cluster), spec.rows(cluster, None)) if spec.applies_to_job(cluster) else None

        self.applies_changed.emit(False)
        self._runner.start(self, work, self._show)

    def _show(self, found: tuple[RichText, Rows] | None) -> None:
        if found:
            lead, rows = found
            self.lead.show_text(lead)
            self.table.show_table(rows.table, self.spec.shown_columns(rows))
            self.applies_changed.emit(True)

    def _activate(self, table_row: int) -> None:
        self.rank_activated.emit(self.table.source.table["part"][table_row].as_py())
