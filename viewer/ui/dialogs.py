"""The window's few dialogs. None of them blocks the event loop."""

from importlib.metadata import version

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QMessageBox, QWidget

from viewer.core.pages.page import Page
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView

_MOUSE = {
    "Timeline": {
        "Click": "select a slice, or explain a gap",
        "Double-click": "zoom to a slice",
        "Drag": "select and measure a range",
        "Shift+drag, Ctrl+drag": "pan",
        "Ctrl+wheel": "zoom at the pointer",
        "Wheel": "scroll the lanes",
        "Right-click": "pin or hide a lane",
    },
    "Graph": {
        "Click": "walk to a task",
        "Double-click": "go inside",
        "Shift+click": "all paths from the selected task",
        "Drag, Ctrl+wheel": "pan, zoom",
    },
}


def show_message(parent: QWidget, title: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning) -> None:
    box = QMessageBox(icon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def show_about(parent: QWidget) -> None:
    text = f"npuscope {version('npuscope')}\nA trace viewer for people who tune kernels and models on Ascend NPUs."
    show_message(parent, "About npuscope", text, QMessageBox.Icon.NoIcon)


def show_keys(window: QMainWindow) -> None:
    """The keys are read from the menus, so this list cannot fall behind."""
    page = Page()
    for pane, gestures in _MOUSE.items():
        page.heading(f"{pane}: mouse")
        page.values(gestures.items())
    for menu in [menu for menu in window.findChildren(QMenu) if menu.title()]:
        keyed = [
            (
                ", ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts()),
                action.iconText(),
            )
            for action in menu.actions()
            if action.shortcuts()
        ]
        if keyed:
            page.heading(menu.menuAction().iconText())
            page.values(keyed)
    show_page(window, "Keys and mouse", page, QSize(460, 640))


def show_page(parent: QWidget, title: str, page: Page, size: QSize) -> None:
    dialog, view = QDialog(parent), PageView()
    view.show_page(page)
    dialog.setWindowTitle(title)
    dialog.setLayout(column(view))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(size)
    dialog.show()
