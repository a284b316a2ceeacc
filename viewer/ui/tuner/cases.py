"""The table of cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtWidgets import QMenu, QWidget

from viewer.core.analysis.table_order import visible_rows
from viewer.core.messages import _
from viewer.core.model.arrays import Flags, Ints, mask_of, no_rows
from viewer.core.model.sweep import TILE_FIELDS
from viewer.core.tables.columns import Column
from viewer.core.tables.sweeps import BASELINE_MARK, STAR
from viewer.core.tuner.case_table import EXTRA
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.tuner.kinds import SweepKind
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.cells import CellLook, TableModel, Wording
from viewer.ui.widgets.table import SortableTable

NEAR_BEST_ALPHA = 56


class CaseModel(TableModel):
    kind: SweepKind

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        no_cases: Flags = np.zeros(0, np.bool_)
        self.is_top = self.is_near_best = self.is_measured = self.is_tied = self.is_mine = no_cases
        self.base_values: dict[str, object] = {}
        """By column. A cell that has the same is faint, so that what a trial changed stands out."""

    def wording(self) -> Wording:
        plain, kind = super().wording(), self.kind
        is_top, is_measured, is_tied, is_mine = self.is_top, self.is_measured, self.is_tied, self.is_mine

        def marked(column: Column, case: int, value: Any) -> str:
            if column.key == "time" and not is_measured[case]:
                return kind.why_unmeasured(case)
            if column.key == "saving" and is_mine[case]:
                return _(kind.baseline_name).format(mark=BASELINE_MARK)
            text = plain(column, case, value)
            if column.key == "behind" and is_tied[case]:
                return _("tied, {behind}").format(behind=text)
            return f"{STAR} {text}" if column.key == "rank" and is_top[case] else text

        return marked

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        is_as_base = column.key in self.base_values and self.base_values[column.key] == value and not self.is_mine[row]
        return CellLook(
            fill=translucent(theme().good, NEAR_BEST_ALPHA) if self.is_near_best[row] else None,
            ink=None if self.is_measured[row] and not is_as_base else QColor(theme().faint),
            is_bold=column.key in ("rank", "time") and bool(self.is_top[row]),
        )

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        """Short text is centred, or it would run into the number on its left."""
        is_short = self.columns[column].key in (*TILE_FIELDS, *"ABC")
        return Qt.AlignmentFlag.AlignCenter if is_short else super().alignment(column)


class CaseTable(SortableTable):
    """The table of a sweep's cases. The base class sorts every case; the state's filters then hide some."""

    source: CaseModel

    def __init__(self, runner: BackgroundRunner, state: TunerState) -> None:
        super().__init__(runner, CaseModel)
        self._state = state
        self._order: Ints = no_rows()
        self._passes: Flags = np.zeros(0, np.bool_)
        self.trial_menu = QMenu(self)
        self._asked["cause"] = True  # it comes after the parameters, which may be many
        self.row_chosen.connect(state.select)
        state.opened.connect(self._open)
        state.grew.connect(self._grow)
        state.filtered.connect(self._refilter)
        state.selected.connect(self._follow_selection)
        state.baseline_changed.connect(self._take_baseline)

    def selected_cases(self) -> Ints:
        return self.source.rows[self.selected_places()]

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._state.trials is None:
            super().contextMenuEvent(event)
        else:
            self.trial_menu.popup(event.globalPos())

    def _open(self) -> None:
        self._fill(("rank", False))

    def _grow(self) -> None:
        """The same trials stay selected, and the rows stay where they are scrolled to."""
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        selected = self.selected_cases()  # a lone one follows the state
        numbers = self.source.table["trial"].to_numpy()[selected if len(selected) > 1 else selected[:0]]
        positions = [bar.value() for bar in bars]
        self._fill(self._sorted_by)
        self._refilter()
        selection = QItemSelection()
        for place in np.flatnonzero(np.isin(self.source.table["trial"].to_numpy()[self.source.rows], numbers)).tolist():
            selection.select(self.source.index(place, 0), self.source.index(place, self.source.columnCount() - 1))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self.updateGeometries()
        for bar, position in zip(bars, positions, strict=True):
            bar.setValue(position)

    def _take_baseline(self) -> None:
        self._fill(self._sorted_by)
        self._refilter()
        self._follow_selection()

    def _fill(self, sorted_by: tuple[str, bool] | None) -> None:
        state, model, table = self._state, self.source, self._state.ranked.table
        model.kind, model.is_measured = state.kind, state.sweep.is_measured
        model.is_top, model.is_tied = state.ranking.is_top, state.ranking.is_tied
        model.is_near_best = state.ranking.within(state.near_percent)
        model.is_mine = mask_of(state.baseline[state.baseline >= 0], len(table))
        base = None if state.trials is None else state.trials.base
        settings = [] if base is None else [key for key in table.column_names if key.startswith(EXTRA)]
        model.base_values = {key: table[key][base].as_py() for key in settings}
        self._passes, self._sorted_by = np.ones(len(table), np.bool_), None
        self.show_table(table, state.kind.columns())
        self._sorted_by = sorted_by  # here and not in a worker, so that the rows never jump
        is_there = sorted_by is not None and sorted_by[0] in table.column_names
        self._order = visible_rows(table, (), "", sorted_by if is_there else None)

    def _refilter(self) -> None:
        self.source.is_near_best = self._state.ranking.within(self._state.near_percent)
        self._passes = self._state.passing(self._state.filters)
        self._apply(self.source.table, self.source.columns, self._order)

    def _apply(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self._order = rows
        super()._apply(table, columns, rows[self._passes[rows]])
        self.follow(self._state.case)
        self.scrollToTop()

    def _follow_selection(self) -> None:
        self.follow(self._state.case)
        self.scrollTo(self.currentIndex())
