"""Shorthands for small, common widgets."""

import re
from collections.abc import Callable

import qtawesome
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QFontMetrics, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QLabel,
    QLayout,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QTabBar,
    QTabWidget,
    QToolButton,
    QWidget,
)

from viewer.core import units
from viewer.ui.preferences.theme import theme, translucent


def plain_label(text: str = "", *, wrap: bool = False) -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if wrap:
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def bold_label(text: str = "") -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def faint_label(text: str = "", *, wrap: bool = False) -> QLabel:
    label = plain_label(text, wrap=wrap)
    label.setProperty("faint", True)
    return label


def tool_button(text: str, tip: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(text)
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    if clicked:
        button.clicked.connect(lambda: clicked())
    return button


class IconButton(QToolButton):
    """A flat button with an icon of QtAwesome's, such as `ph.arrow-left`, in the theme's colour."""

    def __init__(self, icon: str, tip: str) -> None:
        super().__init__(autoRaise=True)
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        self.set_icon(icon)

    def set_icon(self, icon: str) -> None:
        self._icon = icon
        self.setIcon(qtawesome.icon(icon, color=theme().faint, color_disabled=translucent(theme().faint, 90)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.set_icon(self._icon)
        super().changeEvent(event)


def narrow_combo(characters: int = 8) -> QComboBox:
    """One whose longest item does not widen its pane."""
    combo = QComboBox(minimumContentsLength=characters)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return combo


def row(*items: QWidget | QLayout | None, grow: QWidget | None = None, margin: int = 3) -> QBoxLayout:
    """A row of widgets, in which None is a spring."""
    return _box(QBoxLayout.Direction.LeftToRight, items, grow, margin, spacing=4)


def column(*items: QWidget | QLayout | None, grow: QWidget | None = None, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, grow, margin, spacing=0)


def _box(
    direction: QBoxLayout.Direction,
    items: tuple[QWidget | QLayout | None, ...],
    grow: QWidget | None,
    margin: int,
    spacing: int,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item, int(item is grow))
        else:
            layout.addLayout(item)
    return layout


def focus_within(pane: QWidget) -> None:
    """Give the keys to the largest control of a pane, such as its table."""
    controls = [
        child
        for child in pane.findChildren(QWidget)
        if child.isVisible() and child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy()
    ]
    max(controls, key=lambda child: child.width() * child.height(), default=pane).setFocus(
        Qt.FocusReason.TabFocusReason
    )


def show_tab(tabs: QTabBar | QTabWidget, index: int, is_visible: bool) -> None:
    """Told what it already knows, Qt forgets that another tab has changed, and keeps its old layout."""
    if tabs.isTabVisible(index) != is_visible:
        tabs.setTabVisible(index, is_visible)
        tabs.updateGeometry()  # or a bar that once had no tab stays without height


def menu_text(text: str) -> str:
    """The text escaped for menus and buttons, where a single `&` would vanish."""
    return text.replace("&", "&&")


def title_of(action: QAction) -> str:
    """An action's title without its accelerator, which a Chinese menu puts in brackets after it."""
    return re.sub(r"\(&\w\)|&(.)", r"\1", action.text())


def keys_of(action: QAction) -> str:
    return ", ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts())


def fitted(metrics: QFontMetrics, name: str, width_px: int) -> str:
    """What its neighbours share goes first, so that what tells it apart stays."""
    name = name[:300]
    if metrics.horizontalAdvance(name) <= width_px:
        return name
    return metrics.elidedText(units.bare_name(name), Qt.TextElideMode.ElideMiddle, width_px)


class CheckBox(QCheckBox):
    """A check box with a visible outline. Fusion's is a darker shade of the window, which a dark theme cannot show."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        option = QStyleOptionButton()
        self.initStyleOption(option)
        with QPainter(self) as painter:
            painter.setPen(translucent(theme().faint, 255 if self.isEnabled() else 90))
            painter.drawRect(
                self.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, self).adjusted(0, 0, -1, -1)
            )
