"""The tab of a kernel's on-chip buffers."""

from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.pipes.buffers import fullest
from viewer.core.pages.buffers import room_to_grow
from viewer.core.tables.buffers import BUFFERS
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import BufferKey
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState


class BuffersTab(TableTab):
    """It is shown only inside a kernel, where a row leads to its buffer."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, BUFFERS)

    def applies(self, analyses: Analyses) -> bool:
        return analyses.part.inside is not None and super().applies(analyses)

    def present(self, result: Any) -> None:
        super().present(result)
        use = fullest(use for uses in self.state.current.analyses.buffer_uses[:1] for use in uses)
        self.say(room_to_grow(use) if use else "")

    def row_fill(self) -> None:
        return None

    def choose(self, table_row: int) -> None:
        key = BufferKey(self._buffers()[table_row])
        self.state.select(Selection.of_buffer(self.state.current.analyses, key), reveal=False)

    def selected_row(self) -> int | None:
        item, buffers = self.state.selection.item, self._buffers()
        return buffers.index(item.buffer) if isinstance(item, BufferKey) and item.buffer in buffers else None

    def _buffers(self) -> list[str]:
        buffers: list[str] = self.rows.table["buffer"].to_pylist()
        return buffers
