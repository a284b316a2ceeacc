"""Findings as a flat list under a heading per cause, which stays quick at any length."""

import textwrap
from itertools import chain
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from viewer.core.checks.causes import FindingGroup
from viewer.core.checks.findings import Finding, Severity
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.pages.finding import group_title
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.widgets.badges import draw_badge
from viewer.ui.widgets.cells import Index
from viewer.ui.widgets.copying_view import Lines
from viewer.ui.widgets.page_view import tooltip

_ROOT = QModelIndex()


def _text(findings: tuple[Finding, ...], row: FindingGroup | int) -> str:
    if isinstance(row, FindingGroup):
        return group_title(row)
    finding = findings[row]
    message = _(finding.message)
    return _("Warning: {message}").format(message=message) if finding.severity is Severity.WARNING else message


class FindingsModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.findings: tuple[Finding, ...] = ()
        self.listed: list[FindingGroup] = []
        self.collapsed: set[FindingGroup] = set()
        self.rows: list[FindingGroup | int] = []
        """A heading, or a place in `findings`."""

    def show(self, findings: tuple[Finding, ...], listed: list[FindingGroup]) -> None:
        self.findings, self.listed = findings, listed
        self._relist()

    def toggle(self, group: FindingGroup) -> None:
        self.collapsed ^= {group}
        self._relist()

    def _relist(self) -> None:
        self.beginResetModel()
        self.rows = []
        for group in self.listed:
            self.rows += [group, *(() if group in self.collapsed else group.places)]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def lines_at(self, places: Ints) -> Lines:
        findings, rows = self.findings, [self.rows[place] for place in places.tolist()]
        return chain([[_("Finding")]], ([_text(findings, row)] for row in rows))

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid() or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = _text(self.findings, self.rows[index.row()])
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(textwrap.fill(text, 70))


class FindingDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, FindingsModel)
        row, rect, text = model.rows[index.row()], option.rect, index.data()
        painter.save()
        painter.setPen(QColor(theme().ink))
        painter.setFont(canvas_font(12, bold=isinstance(row, FindingGroup)))
        if isinstance(row, FindingGroup):
            painter.fillRect(rect, QColor(theme().stripe))
            painter.drawText(
                rect.adjusted(5, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, "▸" if row in model.collapsed else "▾"
            )
            draw_badge(painter, QPointF(rect.left() + 27, rect.center().y() + 1), 7, row.first.category)
        elif option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(theme().base))
            painter.fillRect(rect, translucent(theme().accent, 55))
            painter.fillRect(QRect(rect.left(), rect.top(), 3, rect.height()), QColor(theme().accent))
        text_rect = rect.adjusted(40 if isinstance(row, FindingGroup) else 20, 0, -4, 0)
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, text_rect.width())
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()
