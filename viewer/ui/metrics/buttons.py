"""The small buttons of the pane's header. Each shows its title where there is room, and otherwise an icon."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton

from viewer.ui.widgets.controls import IconButton, menu_text

Value = TypeVar("Value")


class HeaderButton(IconButton):
    def __init__(self, icon: str, title: str, tip: str, clicked: Callable[[], object] | None = None) -> None:
        super().__init__(icon, tip)
        self.setText(title)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        if clicked:
            self.clicked.connect(lambda: clicked())

    def show_title(self, is_shown: bool) -> None:
        styles = Qt.ToolButtonStyle
        self.setToolButtonStyle(styles.ToolButtonTextBesideIcon if is_shown else styles.ToolButtonIconOnly)


class ChoiceButton(HeaderButton, Generic[Value]):
    """A menu of which one item is chosen. That item is its title."""

    chosen = Signal()

    def __init__(self, icon: str, tip: str) -> None:
        super().__init__(icon, "", tip)
        self._tip = tip
        self._titles: list[tuple[Value, str]] = []
        self._place = 0
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill_menu)

    @property
    def value(self) -> Value:
        return self._titles[self._place][0]

    def offer(self, titles: Iterable[tuple[Value, str]], place: int = 0) -> None:
        self._titles = list(titles)
        self._stand_at(place)

    def choose(self, value: Value) -> None:
        self._stand_at([offered for offered, _title in self._titles].index(value))
        self.chosen.emit()

    def _stand_at(self, place: int) -> None:
        self._place, title = place, self._titles[place][1]
        self.setText(menu_text(title))
        self.setToolTip(f"{title}\n{self._tip}")
        self.setAccessibleDescription(title)

    def _fill_menu(self) -> None:
        self.menu().clear()
        for place, (value, title) in enumerate(self._titles):
            action = self.menu().addAction(menu_text(title), partial(self.choose, value))
            action.setCheckable(True)
            action.setChecked(place == self._place)
