"""The command palette: every action of the menus, found by typing part of its name."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHeaderView,
    QLineEdit,
    QMainWindow,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
)

from viewer.core.messages import _, english_of
from viewer.ui.widgets.controls import column, keys_of, title_of

_WIDTH_PX, _HEIGHT_PX = 620, 380
_LIST_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


def _english_title_of(action: QAction) -> str:
    return " ".join(english_of(action.text())).replace("&", "")


def commands_of(window: QMainWindow, title: Callable[[QAction], str] = title_of) -> Iterator[tuple[str, QAction]]:
    """Each with its way through the menus, such as `File › Export › Tasks…`."""
    menus = {menu.menuAction(): menu for menu in window.findChildren(QMenu)}

    def walk(actions: Sequence[QAction], way: tuple[str, ...]) -> Iterator[tuple[str, QAction]]:
        for action in actions:
            if menu := menus.get(action):
                menu.aboutToShow.emit()  # some fill themselves only now
                yield from walk(menu.actions(), (*way, title(action)))
            elif not action.isSeparator() and action.isVisible():
                yield " › ".join([*way, title(action)]), action

    return walk(window.menuBar().actions(), ())


class Palette(QFrame):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        # English needs no input method, and is what the manual calls a command. Each walk refills some menus, so the
        # actions are those of the last.
        self._in_english = [way for way, _action in commands_of(window, _english_title_of)]
        self._commands = list(commands_of(window))
        self._listed: list[QAction] = []
        self.edit = QLineEdit(placeholderText=_("Type part of a command's name"))
        self.list = QTreeWidget(columnCount=2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        layout = column(self.edit, self.list, margin=6)
        layout.setSpacing(6)
        self.setLayout(layout)
        self.edit.installEventFilter(self)
        self.edit.textChanged.connect(self._list)
        self.edit.returnPressed.connect(self._run)
        self.list.itemClicked.connect(self._run)
        self._list("")
        self.resize(_WIDTH_PX, _HEIGHT_PX)
        self.move(window.mapToGlobal(QPoint((window.width() - _WIDTH_PX) // 2, window.menuBar().height() + 8)))
        self.edit.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _list(self, typed: str) -> None:
        """Those that can run now come first, and among them those whose own name is, or starts with, what was typed."""
        words = typed.casefold().split()
        found = [
            (way, action)
            for (way, action), english in zip(self._commands, self._in_english, strict=True)
            if all(word in f"{way} {english}".casefold() for word in words)
        ]
        start = " ".join(words)

        def rank(command: tuple[str, QAction]) -> tuple[bool, ...]:
            title = title_of(command[1]).casefold()
            return not command[1].isEnabled(), not title.startswith(start), title != start

        found.sort(key=rank)
        self._listed = [action for _way, action in found]
        self.list.clear()
        for way, action in found:
            item = QTreeWidgetItem(self.list, [f"{way}  ✓" if action.isChecked() else way, keys_of(action)])
            item.setDisabled(not action.isEnabled())
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(first)
        else:
            QTreeWidgetItem(self.list, [_("No command has these words in its name.")]).setDisabled(True)

    def _run(self) -> None:
        place = self.list.currentIndex().row()
        if 0 <= place < len(self._listed) and (action := self._listed[place]).isEnabled():
            self.close()
            action.trigger()
