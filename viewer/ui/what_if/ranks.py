"""Says to which of a job's ranks the changes apply."""

from collections.abc import Sequence
from enum import IntEnum

from PySide6.QtCore import QMargins, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from viewer.core.messages import _
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row

_MOST_LINES, _NAMES_IN_A_LINE = 5, 4
_AROUND_A_NAME = QMargins(28, 3, 10, 3)


class AppliedTo(IntEnum):
    """In the order of the list."""

    ALL = 0
    CHOSEN = 1
    ALONE = 2
    """The current rank is replayed by itself, and the others arrive when they did."""


class RankChooser(QWidget):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.combo, self.names = narrow_combo(18), QListWidget()
        self.combo.addItems([_("Every rank"), _("Chosen ranks"), _("This rank alone")])
        self.combo.setAccessibleName(_("Apply to"))
        alone = _("Only this rank is replayed, and the others arrive when they did")
        self.combo.setItemData(AppliedTo.ALONE, alone, Qt.ItemDataRole.ToolTipRole)
        self.names.setAccessibleName(_("Chosen ranks"))
        self.names.setFlow(QListView.Flow.LeftToRight)
        self.names.setWrapping(True)
        self.names.setResizeMode(QListView.ResizeMode.Adjust)
        self._listed: Sequence[str] = ()
        self.setLayout(column(row(plain_label(_("Apply to")), self.combo, grow=self.combo), self.names, margin=5))
        self.combo.activated.connect(self.chosen)
        self.names.itemChanged.connect(self.chosen)

    @property
    def applied_to(self) -> AppliedTo:
        return AppliedTo(self.combo.currentIndex())

    @property
    def ticked(self) -> list[str]:
        return [item.text() for item in self._items() if item.checkState() is Qt.CheckState.Checked]

    def show_choice(
        self, names: Sequence[str], applied_to: AppliedTo, ticked: Sequence[str], possible: Sequence[AppliedTo]
    ) -> None:
        self.combo.setCurrentIndex(applied_to)
        model, wanted = self.combo.model(), set(ticked)
        assert isinstance(model, QStandardItemModel)
        for choice in AppliedTo:
            model.item(choice).setEnabled(choice in possible)
        with QSignalBlocker(self.names):
            if names != self._listed:
                self._fill(names)
            for item in self._items():
                item.setCheckState(Qt.CheckState.Checked if item.text() in wanted else Qt.CheckState.Unchecked)
        self.names.setVisible(applied_to is AppliedTo.CHOSEN)
        self.names.setEnabled(AppliedTo.ALL in possible)
        if len(ticked) == 1 and ticked[0] in names:
            self.names.scrollToItem(self.names.item(names.index(ticked[0])))

    def _fill(self, names: Sequence[str]) -> None:
        self._listed = names
        self.names.clear()
        self.names.addItems(list(names))
        metrics = self.fontMetrics()
        size = metrics.size(0, max(names, key=len, default="")).grownBy(_AROUND_A_NAME)
        self.names.setGridSize(size)
        self.names.setFixedHeight(min(_MOST_LINES, -(-len(names) // _NAMES_IN_A_LINE)) * size.height() + 6)

    def _items(self) -> list[QListWidgetItem]:
        return [self.names.item(place) for place in range(self.names.count())]
