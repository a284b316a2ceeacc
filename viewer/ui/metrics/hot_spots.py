"""The Hot spots tab: a simulated kernel's time by instruction or by source line."""

from viewer.core.messages import _
from viewer.core.tables.kernel import BY_LINE, INSTRUCTIONS
from viewer.core.tables.spec import Rows
from viewer.core.workspace.source_files import SourceLine
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState


class HotSpotsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, INSTRUCTIONS)
        self.table.row_activated.connect(self._open_source)

    def present(self, result: Rows) -> None:
        super().present(result)
        lacks_lines = self.grouping.value == BY_LINE and not len(result.table)
        self.say(_("No source lines: build the kernel with -g.") if lacks_lines else "")

    def _open_source(self, table_row: int) -> None:
        if line := SourceLine.of(self.rows.table["source"][table_row].as_py() or ""):
            self.state.link_followed.emit(line)
