"""What the colours mean, in all the panes. Its entries switch on and off, and limit the view to what is on."""

from itertools import pairwise

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QMenu, QSizePolicy, QToolButton, QWidget

from viewer.core.messages import _
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.gutter import telling
from viewer.ui.timeline.shapes import solid
from viewer.ui.widgets.controls import faint_label, menu_text, tool_button
from viewer.ui.widgets.page_view import tooltip

_SWATCH_PX, _PADDING_PX, _WIDEST_NAME_PX, _MORE_PX = 9, 4, 130, 30


class LegendButton(QAbstractButton):
    def __init__(self, fill: str, label: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.fill, self.label, self.is_dimmed = fill, label, False
        self.setCheckable(True)
        self.setFont(canvas_font())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName(label)
        self.setToolTip(tooltip(_("{name}\nClick to limit the view to it, or to lift that limit.").format(name=label)))
        self._shown = telling(self.fontMetrics(), label, _WIDEST_NAME_PX)

    def sizeHint(self) -> QSize:
        return QSize(_SWATCH_PX + 3 * _PADDING_PX + self.fontMetrics().horizontalAdvance(self._shown), 20)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            if self.isChecked() or self.underMouse() or self.hasFocus():
                with solid(painter, QColor(theme().line if self.isChecked() else theme().window)):
                    painter.setPen(QColor(theme().accent) if self.hasFocus() else QColor(Qt.GlobalColor.transparent))
                    painter.drawRoundedRect(box, 5, 5)
            with solid(painter, translucent(self.fill, 70 if self.is_dimmed else 255)):
                swatch = QRectF(_PADDING_PX, (self.height() - _SWATCH_PX) // 2, _SWATCH_PX, _SWATCH_PX)
                painter.drawRoundedRect(swatch, 2, 2)
            painter.setFont(self.font())
            painter.setPen(QColor(theme().faint if self.is_dimmed else theme().ink))
            text = self.rect().adjusted(_SWATCH_PX + 2 * _PADDING_PX, 0, 0, 0)
            painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, self._shown)


class Legend(QWidget):
    """Entries that it has no room for are in the menu of its last button."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.entries: list[LegendButton] = []
        self.more, self._menu, self.remark = tool_button("", _("More of the legend")), QMenu(self), faint_label()
        self.more.setMenu(self._menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for widget in (self.more, self.remark):
            widget.setParent(self)
            widget.setFont(canvas_font())
        self.setAccessibleName(_("Legend"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setMinimumSize(_MORE_PX, 20)
        self._menu.aboutToShow.connect(self._list_the_rest)
        state.looks_changed.connect(self._load)
        state.scope_changed.connect(self._follow_filter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_entries()

    def _load(self) -> None:
        colouring = self._state.colouring
        self.remark.setText(colouring.remark)
        if colouring.entries != [(entry.fill, entry.label) for entry in self.entries]:
            for entry in self.entries:
                entry.hide()
                entry.deleteLater()
            self.entries = [LegendButton(fill, label, self) for fill, label in colouring.entries]
            for entry in self.entries:
                entry.clicked.connect(self._filter)
            for before, after in pairwise([self.more, *self.entries, self.more]):  # first take its place
                self.setTabOrder(before, after)
        self._follow_filter()
        self._place_entries()

    def _place_entries(self) -> None:
        remark_px = self.remark.sizeHint().width() + _PADDING_PX if self.remark.text() else 0
        x, room_px = _PADDING_PX, self.width() - remark_px
        if x + sum(entry.sizeHint().width() for entry in self.entries) > room_px:
            room_px -= _MORE_PX
        left_out = 0
        for entry in self.entries:
            size = entry.sizeHint()
            left_out += bool(left_out) or x + size.width() > room_px
            entry.setVisible(not left_out)
            entry.setGeometry(x, (self.height() - size.height()) // 2, size.width(), size.height())
            x += 0 if left_out else size.width()
        self.more.setText(f"+{left_out}")
        self.more.setVisible(left_out > 0)
        self.more.setGeometry(x, 0, _MORE_PX, self.height())
        self.remark.setGeometry(x + _PADDING_PX + _MORE_PX * bool(left_out), 0, remark_px, self.height())

    def _list_the_rest(self) -> None:
        self._menu.clear()
        for entry in (entry for entry in self.entries if entry.isHidden()):
            swatch = QPixmap(_SWATCH_PX, _SWATCH_PX)
            swatch.fill(QColor(entry.fill))
            title = menu_text(telling(self.fontMetrics(), entry.label, 3 * _WIDEST_NAME_PX))
            self._menu.addAction(QIcon(swatch), title + " ✓" * entry.isChecked(), entry.click)

    def _filter(self) -> None:
        self._state.filter_by_legend([entry.label for entry in self.entries if entry.isChecked()])

    def _follow_filter(self) -> None:
        chosen = self._state.filter.legend_labels
        for entry in self.entries:
            entry.setChecked(entry.label in chosen)
            entry.is_dimmed = bool(chosen) and entry.label not in chosen
            entry.update()
