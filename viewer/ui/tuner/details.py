"""Under the table: the selected case as the tuner prints it, and the best case of each problem."""

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTabWidget

from viewer.core.pages.sweep import best_cases_page
from viewer.core.tuner.printing import case_block
from viewer.core.workspace.target import SweepCase
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import show_tab, tool_button
from viewer.ui.widgets.page_view import PageView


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
        self.problems.followed.connect(self._reveal)
        state.opened.connect(self._open)
        state.selected.connect(self._show_case)

    def show_block(self) -> None:
        self.setCurrentWidget(self.block)

    def list_problems(self) -> None:
        self.problems.show_page(best_cases_page(self._state.sweep, self._state.ranking))

    def _reveal(self, case: SweepCase) -> None:
        self._state.reveal(case.row)

    def _open(self) -> None:
        has_several = len(self._state.ranking.best) > 1
        show_tab(self, 1, has_several)
        self.setCurrentIndex(int(has_several))
        self.list_problems()

    def _show_case(self) -> None:
        case = self._state.case
        self.block.setPlainText("" if case is None else case_block(self._state.sweep, case).removesuffix("\n"))
        self.copy_button.setEnabled(case is not None)

    def _copy(self) -> None:
        if self._state.case is not None:
            QGuiApplication.clipboard().setText(case_block(self._state.sweep, self._state.case))
