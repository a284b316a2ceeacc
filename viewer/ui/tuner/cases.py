"""The table of cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from viewer.core.analysis.table_order import visible_rows
from viewer.core.messages import Message, Term, _
from viewer.core.model.arrays import Flags, Ints, mask_of, no_rows
from viewer.core.model.sweep import TILE_FIELDS, Sweep
from viewer.core.tables.columns import Column, Unit
from viewer.core.tuner.case_table import EXTRA
from viewer.core.tuner.ranking import Ranking
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.cells import CellLook, TableModel, Wording
from viewer.ui.widgets.table import SortableTable

NEAR_BEST_ALPHA = 56
STAR, MINE = "★", "◆"
_AS_WRITTEN = Unit("number or text", lambda value: value if isinstance(value, str) else f"{value:.15g}")
_TILE = Unit("text", lambda key: key.replace("\t", "").removeprefix("swizzle"))
_BEHIND = Unit("%", lambda percent: f"+{percent:,.1f}%" if percent else _("best"))


class CaseModel(TableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        no_cases: Flags = np.zeros(0, np.bool_)
        self.is_top = self.is_near_best = self.is_measured = self.is_tied = self.is_mine = no_cases

    def wording(self) -> Wording:
        plain = super().wording()
        is_top, is_measured, is_tied, is_mine = self.is_top, self.is_measured, self.is_tied, self.is_mine

        def marked(column: Column, case: int, value: Any) -> str:
            if column.key == "time" and not is_measured[case]:
                return _("not measured")
            if column.key == "saving" and is_mine[case]:
                return _("{mark} mine").format(mark=MINE)
            text = plain(column, case, value)
            if column.key == "behind" and is_tied[case]:
                return _("tied, {behind}").format(behind=text)
            return f"{STAR} {text}" if column.key == "rank" and is_top[case] else text

        return marked

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        return CellLook(
            fill=translucent(theme().good, NEAR_BEST_ALPHA) if self.is_near_best[row] else None,
            ink=None if self.is_measured[row] else QColor(theme().faint),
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
        self.row_chosen.connect(state.select)
        state.opened.connect(self._open)
        state.filtered.connect(self._refilter)
        state.selected.connect(self._follow_selection)
        state.baseline_changed.connect(self._take_baseline)

    def selected_cases(self) -> Ints:
        return self.source.rows[self.selected_places()]

    def _open(self) -> None:
        sweep, ranking = self._state.sweep, self._state.ranking
        self.source.is_top, self.source.is_measured, self.source.is_tied = (
            ranking.is_top,
            sweep.is_measured,
            ranking.is_tied,
        )
        self.source.is_near_best = ranking.within(self._state.near_percent)
        self._passes = np.ones(len(sweep), np.bool_)
        self._fill(("rank", False))

    def _take_baseline(self) -> None:
        self._fill(self._sorted_by)
        self._refilter()
        self._follow_selection()

    def _fill(self, sorted_by: tuple[str, bool] | None) -> None:
        sweep, ranking, baseline = self._state.sweep, self._state.ranking, self._state.baseline
        self.source.is_mine, self._sorted_by = mask_of(baseline[baseline >= 0], len(sweep)), None
        self.show_table(table := self._state.ranked.table, _columns(sweep, ranking))
        self._sorted_by = sorted_by  # here and not in a worker, so that the rows never jump
        self._order = visible_rows(table, (), "", sorted_by)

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


def _percent(form: str) -> Unit:
    return Unit("%", form.format)


def _columns(sweep: Sweep, ranking: Ranking) -> list[Column]:
    sizes, has_several_sizes = [Column(side, side, _AS_WRITTEN) for side in "mnk"], len(ranking.size_names) > 1
    operands, has_several_families = [Column(operand, operand) for operand in "ABC"], ranking.family.any()
    return [
        Column(
            "rank",
            Term("Rank", "by speed"),
            meaning=Message("Among the cases of one size, types and layouts; {mark} marks the top ten", mark=STAR),
            is_main=True,
        ),
        Column(
            "time",
            Message("Time (µs)"),
            Unit("µs", "{:,.3f}".format),
            Message("The median of any repeats; zero in the file means not measured"),
            is_main=True,
        ),
        Column(
            "behind",
            Message("Behind"),
            _BEHIND,
            Message("Slower than the best case of the same size, types and layouts"),
            is_main=True,
        ),
        Column(
            "saving",
            Message("Saves"),
            _percent("{:+,.1f}%"),
            Message("Against the configuration that is marked as mine"),
            is_main=True,
        ),
        Column(
            "spread",
            Message("Spread"),
            _percent("{:,.1f}%"),
            Message("From its fastest sample to its slowest, over their median"),
        ),
        Column("repeats", Message("Samples")),
        Column(
            "tflops",
            "TFLOP/s",
            Unit("number", "{:,.2f}".format),
            Message("2·m·n·k over the time; empty where that is not the work done"),
        ),
        *(sizes if has_several_sizes else []),
        *(operands[:1] if has_several_families else []),
        Column(
            "l1_tile_shape",
            Message("L1 tile"),
            _TILE,
            Message("M×N×K; for cutlass_profiler, the thread block's tile"),
            is_main=True,
        ),
        Column("l0_tile_shape", Message("L0 tile"), _TILE, "M×N×K", is_main=True),
        Column("swizzle", Message("Swizzle"), _TILE, Message("Offset × direction"), is_main=True),
        Column("kind", Message("Kind")),
        Column("case_id", Message("Case"), _AS_WRITTEN),
        *([] if has_several_sizes else sizes),
        *(operands[1:] if has_several_families else operands),
        Column("device_id", Message("Device"), _AS_WRITTEN),
        *([Column("file", Message("File"))] if len(sweep.files) > 1 else []),
        Column("operation", Message("Operation")),
        Column("description", Message("Description")),
        *(Column(EXTRA + field, field, _AS_WRITTEN) for field in sweep.extras),
    ]
