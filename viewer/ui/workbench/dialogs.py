"""The window's few dialogs. None of them blocks the event loop."""

from importlib.metadata import version

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QMessageBox, QWidget

from viewer.core.messages import N_, _
from viewer.core.pages.page import Page
from viewer.ui.widgets.controls import column, keys_of, title_of
from viewer.ui.widgets.page_view import PageView

_MOUSE = {
    N_("The mouse on the timeline"): {
        N_("Click"): N_("select a slice, or explain a gap"),
        N_("Double-click"): N_("go inside a task, zoom to any other slice or a group, or edit a mark's text"),
        N_("Drag"): N_("select and measure a range"),
        N_("Shift+drag, Ctrl+drag"): N_("pan"),
        N_("Ctrl+wheel"): N_("zoom at the pointer"),
        N_("Wheel"): N_("scroll the lanes"),
        N_("Right-click"): N_("pin or hide a lane, or remove a mark"),
    },
    N_("The mouse on the graph"): {
        N_("Click"): N_("walk to a task"),
        N_("Double-click"): N_("go inside"),
        N_("Shift+click"): N_("all paths from the selected task"),
        N_("Drag, Ctrl+wheel"): N_("pan, zoom"),
    },
}


def show_message(parent: QWidget, title: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning) -> None:
    box = QMessageBox(icon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def show_about(parent: QWidget) -> None:
    purpose = _("A trace viewer for people who tune kernels and models on Ascend NPUs.")
    lines = f"npuscope {version('npuscope')}", purpose, _("The Chinese translation was written by a language model.")
    show_message(parent, _("About npuscope"), "\n".join(lines), QMessageBox.Icon.NoIcon)


def show_keys(window: QMainWindow) -> None:
    """The keys are read from the menus, so this list cannot fall behind."""
    page = Page()
    for title, gestures in _MOUSE.items():
        page.heading(_(title))
        page.values((_(gesture), _(effect)) for gesture, effect in gestures.items())
    for menu in [menu for menu in window.findChildren(QMenu) if menu.title()]:
        if keyed := [(keys_of(action), title_of(action)) for action in menu.actions() if action.shortcuts()]:
            page.heading(title_of(menu.menuAction()))
            page.values(keyed)
    show_page(window, _("Keys and mouse"), page, QSize(460, 640))


def show_page(parent: QWidget, title: str, page: Page, size: QSize) -> None:
    dialog, view = QDialog(parent), PageView(title)
    view.show_page(page)
    dialog.setWindowTitle(title)
    dialog.setLayout(column(view))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(size)
    dialog.show()
