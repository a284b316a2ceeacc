"""A table whose rows are the branches of a time tree. They unfold with the mouse or the keyboard."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent

from viewer.core.analysis.structure.mfu import GroupMfu, Mfu
from viewer.core.analysis.structure.time_tree import Branch, BranchKey, unfolded_rows
from viewer.core.pages.structure import BAR_HUES, mfu_text
from viewer.core.pages.text import Hue
from viewer.core.tables.columns import Column
from viewer.core.tables.structure import KNOWN_SHARE, MFU, NAME, TIME_TREE, branch_table
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.preferences.theme import theme
from viewer.ui.widgets.cell_painter import MARGIN_PX
from viewer.ui.widgets.cells import PLAIN, BarPiece, CellLook, TableModel, Wording
from viewer.ui.widgets.table import SortableTable

_INDENT, _FOLDED, _UNFOLDED = "\u2003", "▸\u2002", "▾\u2002"
_THINNEST_PIECE = 0.01
"""Of a bar. A thinner piece would be drawn wider than it is, and hide its neighbour."""
_COMMANDS = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier


class TreeRow(NamedTuple):
    depth: int
    branch: Branch
    is_unfolded: bool

    @property
    def prefix(self) -> str:
        sign = _UNFOLDED if self.is_unfolded else _FOLDED
        return _INDENT * self.depth + (sign if self.branch.has_children else _INDENT)


class TreeModel(TableModel):
    """A time's bar is divided by what the device did."""

    tree_rows: Sequence[TreeRow] = ()
    longest_ns = 1
    """The time of a full bar."""

    def wording(self) -> Wording:
        tree_rows, table = self.tree_rows, self.table

        def text(column: Column, row: int, value: Any) -> str:
            if column is MFU and value is not None:
                return mfu_text(Mfu(value, table[KNOWN_SHARE.key][row].as_py()))
            return tree_rows[row].prefix + value if column is NAME else column.text(value)

        return text

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        branch = self.tree_rows[row].branch
        if branch.stands_out and column is NAME:
            return CellLook(ink=QColor(theme().palette[Hue.DOUBTFUL]), is_bold=True)
        return CellLook(ink=QColor(theme().faint)) if branch.rest else PLAIN

    def bar(self, shown_row: int, column: int) -> list[BarPiece]:
        bar_ns = self.tree_rows[shown_row].branch.bar_ns
        ends = (min(1, end_ns / self.longest_ns) for end_ns in accumulate(bar_ns, initial=0))
        return [
            BarPiece(begin, end, QColor(theme().palette[hue]))
            for (begin, end), hue, time_ns in zip(pairwise(ends), BAR_HUES, bar_ns, strict=True)
            if end - begin >= _THINNEST_PIECE or time_ns == max(bar_ns) > 0
        ]


class TreeTable(SortableTable):
    source: TreeModel

    def __init__(self, runner: BackgroundRunner) -> None:
        super().__init__(runner, TreeModel, is_sortable=False)
        self.unfolded: set[BranchKey] = set()
        self._top: list[Branch] = []
        self._mfu: GroupMfu | None = None
        self.row_activated.connect(self.toggle)

    def show_tree(self, top: list[Branch], mfu: GroupMfu | None) -> None:
        self._top, self._mfu = top, mfu
        self.source.longest_ns = max([1, *(branch.time_ns for branch in top if branch.rest is None)])
        self._show_rows()

    def branch(self, row: int) -> Branch:
        return self.source.tree_rows[row].branch

    def toggle(self, row: int) -> None:
        if self.branch(row).has_children:
            current, scrolled = self.currentIndex().row(), self.verticalScrollBar().value()
            current_key = self.branch(current).key if current >= 0 else None
            self.unfolded ^= {self.branch(row).key}
            self._show_rows()
            self.follow(self.row_of(current_key))
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)

    def row_of(self, key: BranchKey | None) -> int | None:
        return next((place for place, row in enumerate(self.source.tree_rows) if row.branch.key == key), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Right unfolds a row, or goes to its first child. Left folds it, or goes to its parent."""
        current, rows, key = self.currentIndex().row(), self.source.tree_rows, event.key()
        if current < 0 or key not in (Qt.Key.Key_Left, Qt.Key.Key_Right) or event.modifiers() & _COMMANDS:
            super().keyPressEvent(event)
        elif rows[current].branch.has_children and rows[current].is_unfolded == (key == Qt.Key.Key_Left):
            self.toggle(current)
        elif key == Qt.Key.Key_Left:
            above = (place for place in reversed(range(current)) if rows[place].depth < rows[current].depth)
            self.setCurrentIndex(self.source.index(next(above, current), 0))
        elif rows[current].is_unfolded:
            self.setCurrentIndex(self.source.index(current + 1, 0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._sign_at(event)) is None:
            super().mousePressEvent(event)
        else:
            self.toggle(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (row := self.rowAt(int(event.position().y()))) >= 0:
            self.toggle(row)

    def _sign_at(self, event: QMouseEvent) -> int | None:
        """The row whose folding sign is under the pointer."""
        row, x_px = self.rowAt(int(event.position().y())), event.position().x() - self.columnViewportPosition(0)
        if row < 0 or not self.branch(row).has_children:
            return None
        return (
            row if x_px <= MARGIN_PX + self.fontMetrics().horizontalAdvance(self.source.tree_rows[row].prefix) else None
        )

    def _show_rows(self) -> None:
        rows = unfolded_rows(self._top, self.unfolded)
        self.source.tree_rows = [TreeRow(depth, branch, branch.key in self.unfolded) for depth, branch in rows]
        self.show_table(branch_table([row.branch for row in self.source.tree_rows], self._mfu), TIME_TREE)
