"""The controls that choose which cases are shown."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import CheckBox, narrow_combo, plain_label, row
from viewer.ui.widgets.page_view import tooltip


class FilterBar(QWidget):
    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self.text = QLineEdit(clearButtonEnabled=True)
        self.text.setAccessibleName(_("Filter"))
        self.problem = narrow_combo(16)
        self.problem.setAccessibleName(_("Problem"))
        self.percent = QDoubleSpinBox(decimals=1, maximum=1000, suffix=" %")
        self.percent.setValue(state.near_percent)
        self.percent.setAccessibleName(_("Highlight the cases within this percentage of the best"))
        self.only_near = CheckBox(_("Hide the rest"))
        before, after = _("Highlight within {percent} of the best").split("{percent}")
        near = row(plain_label(f"  {before.strip()}"), self.percent, plain_label(f"{after.strip()} "), self.only_near)
        self.setLayout(row(self.text, self.problem, near, grow=self.text, margin=0))

        self.text.textChanged.connect(self._apply)
        self.problem.currentIndexChanged.connect(self._apply)
        self.only_near.toggled.connect(self._apply)
        self.percent.valueChanged.connect(state.set_near_percent)
        state.opened.connect(self._open)
        state.filtered.connect(self._follow)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text.text():
            self.text.clear()
        else:
            super().keyPressEvent(event)

    def _open(self) -> None:
        self.text.setPlaceholderText(_(self._state.kind.filter_example))
        self.text.setToolTip(tooltip(_(self._state.kind.filter_help)))
        names = self._state.ranking.problem_names
        with QSignalBlocker(self.problem):
            self.problem.clear()
            self.problem.addItems([_("All {count:,} problems").format(count=len(names)), *map(translated, names)])
        self.problem.view().setMinimumWidth(min(900, self.problem.view().sizeHintForColumn(0) + 30))
        self.problem.setVisible(len(names) > 1)
        with QSignalBlocker(self.percent):
            self.percent.setValue(self._state.near_percent)

    def _apply(self) -> None:
        place, filters = self.problem.currentIndex(), self._state.filters
        problem = place - 1 if place > 0 else None
        self._state.set_filters(
            replace(filters, text=self.text.text(), problem=problem, only_near_best=self.only_near.isChecked())
        )

    def _follow(self) -> None:
        filters = self._state.filters
        with QSignalBlocker(self.text), QSignalBlocker(self.problem), QSignalBlocker(self.only_near):
            if self.text.text() != filters.text:  # or the cursor would jump while typing
                self.text.setText(filters.text)
            self.problem.setCurrentIndex(0 if filters.problem is None else filters.problem + 1)
            self.only_near.setChecked(filters.only_near_best)
