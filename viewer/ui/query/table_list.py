"""The tables that a query can name, each with its columns and what they mean."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTreeWidget, QTreeWidgetItem, QWidget

from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.core.query.running import ListedTable
from viewer.core.query.spelling import spelled
from viewer.ui.widgets.controls import column, faint_label
from viewer.ui.widgets.page_view import tooltip

_NAME_PX = 190


class TableList(QWidget):
    name_chosen = Signal(str)
    """As SQL spells it."""

    def __init__(self) -> None:
        super().__init__()
        self.tree, self.meaning = QTreeWidget(), faint_label(wrap=True)
        self.tree.setHeaderLabels([_("Tables and columns"), _("Meaning")])
        self.tree.setAccessibleName(_("Tables and columns"))
        self.tree.setIndentation(14)
        self.tree.setFrameShape(QFrame.Shape.NoFrame)
        self.tree.setColumnWidth(0, _NAME_PX)
        self.tree.setExpandsOnDoubleClick(False)
        self.meaning.setMargin(6)
        self.setLayout(column(self.tree, self.meaning, grow=self.tree))
        self.tree.currentItemChanged.connect(self._explain)
        self.tree.itemActivated.connect(self._choose)
        self._explain(None)

    def show_tables(self, tables: Sequence[ListedTable]) -> None:
        """Those that were unfolded stay so."""
        before = map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))
        unfolded = {item.text(0) for item in before if item and item.isExpanded()}
        self.tree.clear()
        for table in tables:
            item = _item(table.spec.sql_name, _(table.meaning))
            item.addChildren([_item(listed.key, translated(listed.meaning)) for listed in table.columns])
            self.tree.addTopLevelItem(item)
            item.setExpanded(table.spec.sql_name in unfolded)

    def _explain(self, item: QTreeWidgetItem | None) -> None:
        self.meaning.setText(f"{item.text(0)}: {item.text(1)}" if item else _("Double-click a name to insert it."))

    def _choose(self, item: QTreeWidgetItem) -> None:
        self.name_chosen.emit(spelled(item.text(0)))


def _item(name: str, meaning: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem([name, meaning])
    item.setToolTip(1, tooltip(meaning))
    return item
