"""The Memory paths tab: what a kernel, or one of its blocks, moved between its memories."""

from collections.abc import Callable

import numpy as np

from viewer.core.analysis.scope import Scope
from viewer.core.messages import _, in_a_row, ngettext
from viewer.core.model.kernel_insides import MemoryPaths
from viewer.core.pages.text import shortened
from viewer.core.tables.kernel_counters import MEMORY_PATHS, memory_path_rows
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.buttons import ChoiceButton, HeaderButton
from viewer.ui.metrics.path_diagram import DrawnPath, PathDiagram
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.state.view_state import ViewState


class MemoryPathsTab(TableTab):
    """The tab with the paths of the selected kernel, or else of the longest, as a diagram or as a table."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, MEMORY_PATHS)
        self._task: int | None = None
        self._blocks: list[int | None] = [None]
        self.diagram = PathDiagram()
        self.block: ChoiceButton[int | None] = ChoiceButton("ph.squares-four", _("Which block to draw"))
        self.table_button = HeaderButton("ph.table", "", _("Show as a table"))
        self.table_button.setCheckable(True)
        self.buttons.insertWidget(0, self.block)
        self.buttons.insertWidget(1, self.table_button)
        self.body.insertWidget(1, self.diagram, 1)
        self._offer_blocks([])
        self._show_table(False)

        self.block.chosen.connect(self._draw)
        self.diagram.stepped.connect(self._step)
        self.table_button.toggled.connect(self._show_table)

    def prepare(self) -> Callable[[Scope], Rows]:
        part, task = self.state.current.part, self._task
        if (paths := part.tables.get(MemoryPaths)) is None:
            return lambda _scope: NO_ROWS
        longest = int(paths.task[np.argmax(part.tasks.busy_ns[paths.task])])
        return lambda _scope: memory_path_rows(part, longest if task is None else task)

    def present(self, result: Rows) -> None:
        super().present(result)
        self._offer_blocks(result.table["block"].drop_null().unique().to_pylist() if len(result.table) else [])
        self._draw()

    def forget(self) -> None:
        self._task = None
        self._offer_blocks([])
        self.diagram.show_paths([])
        super().forget()

    def choose(self, table_row: int) -> None:
        assert self.rows.task is not None
        self._task = int(self.rows.task[table_row])  # so that selecting it does not fill the table again
        super().choose(table_row)
        self.block.choose(self.rows.table["block"][table_row].as_py())

    def follow_selection(self) -> None:
        if self.state.selection.task not in (None, self._task):
            self._task = self.state.selection.task
            self.invalidate()

    def _offer_blocks(self, numbers: list[int]) -> None:
        """The chosen block stays chosen if it is among them."""
        chosen = self.block.value if self._blocks[1:] else None
        self._blocks = [None, *numbers]
        titles = [_("Whole kernel"), *(_("Block {number}").format(number=number) for number in numbers)]
        self.block.offer(zip(self._blocks, titles, strict=True), self._blocks.index(chosen) if chosen in numbers else 0)

    def _step(self, step: int) -> None:
        self.block.choose(self._blocks[(self._blocks.index(self.block.value) + step) % len(self._blocks)])

    def _show_table(self, is_shown: bool) -> None:
        self.filter_button.setChecked(False)
        for widget in (self.table, self.filter_button, self.columns_button):
            widget.setVisible(is_shown)
        for other in (self.diagram, self.block):
            other.setVisible(not is_shown)
        self._draw()

    def _draw(self) -> None:
        if not len(self.rows.table):
            self.diagram.show_paths([])
            self.say(_("This kernel has no memory counters."))
            return
        table, block = self.rows.table, self.block.value
        rows = table.filter([number == block for number in table["block"].to_pylist()])
        self.diagram.show_paths([DrawnPath(**row) for row in rows.select(DrawnPath._fields).to_pylist()])
        if block is None:
            key = _("GiB/s of all blocks together · share of the peak on an average core. ≈ is an estimate.")
        else:
            key = _("GiB/s of block {number} · share of its core's peak. ≈ is an estimate.").format(number=block)
        count = len(self.diagram.left_out)
        more = ngettext("{count} more path is in the table.", "{count} more paths are in the table.", count)
        key = in_a_row(key, more.format(count=count)) if count else key
        kernel = shortened(table["kernel"][0].as_py() or "", 28)
        self.say(kernel if self.table_button.isChecked() else f"{kernel} · {key}")
