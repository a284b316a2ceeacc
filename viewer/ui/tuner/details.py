"""Under the table: the selected case as the tuner prints it, and the best case of each problem."""

from functools import partial

import numpy as np
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTabWidget

from viewer.core import units
from viewer.core.model.arrays import groups
from viewer.core.tuner.ranking import compromises, family_name
from viewer.core.tuner.sweep import Sweep
from viewer.core.tuner.terminal_log import case_block
from viewer.ui.theme import theme
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import tool_button
from viewer.ui.widgets.page import Page, PageView, bold, join

_MOST_LISTED = 200


class CaseDetails(QTabWidget):
    def __init__(self, state: TunerState) -> None:
        super().__init__(documentMode=True)
        self._state = state
        self.block = QPlainTextEdit(readOnly=True, placeholderText="Select a case to see it as the tuner prints it")
        self.block.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.block.setFrameShape(QFrame.Shape.NoFrame)
        self.block.setAcceptDrops(False)  # files dropped here are for the window
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(11)
        self.block.setFont(font)
        self.problems = PageView()
        self.addTab(self.block, "Selected case")
        self.addTab(self.problems, "Best of each problem")
        self.copy_button = tool_button("Copy case", "Copy the selected case as the tuner prints it", self._copy)
        self.setCornerWidget(self.copy_button)
        state.opened.connect(self._open)
        state.selected.connect(self._show_case)

    def show_block(self) -> None:
        self.setCurrentWidget(self.block)

    def list_problems(self) -> None:
        sweep, ranking, page = self._state.sweep, self._state.ranking, Page(theme())
        for found in compromises(sweep, ranking)[:_MOST_LISTED]:
            case, count = found.cases[0], len(found.cases)
            sizes = f"all {count}" if count == found.size_count else f"{count} of {found.size_count}"
            page.heading(f"Loses least across {sizes} sizes of ", family_name(sweep, case))
            page.paragraph(
                page.link(configuration_name(sweep, case), partial(self._state.reveal, case)),
                " is at most ",
                bold(units.percent(found.worst_behind)),
                f" behind the best, and {units.percent(found.mean_behind)} on average.",
            )
        if len(ranking.size_names) > 1 and not page.actions:
            page.paragraph(page.faint("No configuration was measured at more than one size."))
        listed = np.arange(len(ranking.best))[:_MOST_LISTED]
        examples = np.unique(ranking.problem, return_index=True)[1][listed]  # a case of each problem
        for _, problems in groups(ranking.family[examples]):
            page.heading("Best for ", family_name(sweep, int(examples[problems[0]])))
            sizes_and_cases = zip(ranking.size[examples[problems]], ranking.best[problems].tolist(), strict=True)
            page.facts((ranking.size_names[size], self._best(page, case)) for size, case in sizes_and_cases)
        if len(ranking.best) > _MOST_LISTED:
            page.paragraph(page.faint(f"{len(ranking.best) - _MOST_LISTED:,} more; filter by behind=0 to list all."))
        self.problems.show_page(page)

    def _best(self, page: Page, case: int) -> str:
        if case < 0:
            return "nothing measured"
        sweep = self._state.sweep
        link = page.link(configuration_name(sweep, case), partial(self._state.reveal, case))
        return join(bold(f"{sweep.duration_us[case]:,.3f}\u00a0µs"), "\u2003", link)

    def _open(self) -> None:
        has_several = len(self._state.ranking.best) > 1
        self.setTabVisible(1, has_several)
        self.setCurrentIndex(int(has_several))
        self.list_problems()

    def _show_case(self) -> None:
        case = self._state.case
        self.block.setPlainText("" if case is None else case_block(self._state.sweep, case).removesuffix("\n"))
        self.copy_button.setEnabled(case is not None)

    def _copy(self) -> None:
        if self._state.case is not None:
            QGuiApplication.clipboard().setText(case_block(self._state.sweep, self._state.case))


def configuration_name(sweep: Sweep, case: int) -> str:
    """The description, without the types and layouts that make CATLASS's so long."""
    cells = sweep.cells
    if not (sweep.kind[case] and cells["l0_tile_shape"][case] and cells["description"][case].startswith("catlass_")):
        return cells["description"][case] or f"case {cells['case_id'][case]}"
    tiles = f"L1 {cells['l1_tile_shape'][case]}, L0 {cells['l0_tile_shape'][case]}"
    return ", ".join(filter(None, [sweep.kind[case], tiles, cells["swizzle"][case]]))
