"""The Hot spots tab: a simulated kernel's time by instruction or by source line."""

from collections.abc import Callable

from viewer.core.analysis.hot_spots import HotSpots, hot_spots
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.model.kernel_insides import Instructions
from viewer.core.workspace.source_files import SourceLine
from viewer.ui.metrics.columns import HOT_SPOT_COLUMNS
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, row


class HotSpotsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "instructions", _("Filter instructions"))
        self._spots: HotSpots | None = None
        self.grouping = narrow_combo(14)
        self.grouping.addItems([_("By instruction"), _("By source line")])
        self.setLayout(
            column(row(self.grouping, self.filter, self.count, self.export_button), self.table, grow=self.table)
        )
        self.grouping.currentIndexChanged.connect(self.invalidate)
        self.table.row_chosen.connect(self._choose)
        self.table.row_activated.connect(self._open_source)

    def prepare(self) -> Callable[[Scope], HotSpots | None]:
        analyses, by_line = self.state.current.analyses, self.grouping.currentIndex() == 1
        instructions = analyses.part.tables.get(Instructions)
        return lambda scope: hot_spots(analyses, instructions, scope, by_line=by_line) if instructions else None

    def present(self, result: HotSpots | None) -> None:
        self._spots = result
        if result:
            self.table.show_table(result.table, HOT_SPOT_COLUMNS)
            if self.grouping.currentIndex() == 1 and not len(result.table):
                self.count.setText(_("No source lines: build the kernel with -g."))

    def forget(self) -> None:
        self._spots = None
        super().forget()

    def _choose(self, table_row: int) -> None:
        if self._spots:
            self.state.select_tasks(self._spots.tasks[table_row], self._spots.table[0][table_row].as_py() or "")

    def _open_source(self, table_row: int) -> None:
        if self._spots and (line := SourceLine.of(self._spots.table["source"][table_row].as_py() or "")):
            self.state.link_followed.emit(line)
