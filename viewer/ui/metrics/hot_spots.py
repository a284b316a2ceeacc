"""The Hot spots and Source lines tabs: a kernel's time and counts, by instruction or by source line."""

from viewer.core.messages import _
from viewer.core.tables.kernel import BY_LINE, INSTRUCTIONS
from viewer.core.tables.kernel_counters import SOURCE_LINES
from viewer.core.tables.spec import PartTable, Rows
from viewer.core.workspace.source_files import SourceLine
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState


class SourceLinesTab(TableTab):
    """A tab whose rows open their source lines."""

    def __init__(self, state: ViewState, spec: PartTable = SOURCE_LINES) -> None:
        super().__init__(state, spec)
        self.table.row_activated.connect(self._open_source)

    def _open_source(self, table_row: int) -> None:
        if line := SourceLine.of(self.rows.table["source"][table_row].as_py() or ""):
            self.state.link_followed.emit(line)


class HotSpotsTab(SourceLinesTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, INSTRUCTIONS)

    def present(self, result: Rows) -> None:
        super().present(result)
        lacks_lines = self.grouping.value == BY_LINE and not len(result.table)
        self.say(_("No source lines: build the kernel with -g.") if lacks_lines else "")
