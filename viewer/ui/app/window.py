"""The main window: makes its pieces and connects them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QMainWindow

from viewer.core.messages import _
from viewer.core.workspace.opening import Opened
from viewer.ui.actions.commands import Commands
from viewer.ui.actions.menus import Menus
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.controllers.opener import Opener
from viewer.ui.controllers.sources import Sources
from viewer.ui.preferences.settings import Settings
from viewer.ui.state.view_state import ViewState
from viewer.ui.workbench import dialogs
from viewer.ui.workbench.workbench import Workbench

_USUAL_SIZE, _FRAME = QSize(1600, 1000), QSize(8, 40)


class MainWindow(QMainWindow):
    def __init__(self, settings: Settings | None = None) -> None:
        """With no settings, it reads and keeps none."""
        super().__init__()
        self.setWindowTitle("npuscope")
        self.setAcceptDrops(True)
        self.settings = settings or Settings(in_memory=True)
        self.state = ViewState(self)
        self.navigator = Navigator(self.state)
        self.opener = Opener(self.state, self.navigator)
        self.opener.views_folder = self.settings.views_folder
        self.sources = Sources(self.state, self.settings, self)
        self.workbench = Workbench(self.state, self.navigator, self.sources)
        self.commands = Commands(self.state, self.opener, self.workbench, self.settings, self.sources)
        self.menus = Menus(self, self.state, self.navigator, self.workbench, self.commands)
        self.setCentralWidget(self.workbench)
        self.setStatusBar(self.workbench.status)

        self.opener.opened.connect(self._show_opened)
        self.opener.previewer.offered.connect(self.workbench.show_preview)
        self.opener.previewer.ended.connect(self.workbench.end_preview)
        self.opener.previewer.place_now = self.workbench.preview_view.place
        self.opener.failed.connect(partial(dialogs.show_message, self, _("This cannot be opened")))
        self.opener.view_differs.connect(partial(dialogs.show_message, self, _("The view is not as it was saved")))
        self.state.runner.failed.connect(partial(dialogs.show_message, self, _("This could not be done")))
        self.workbench.turned.connect(self._follow_workbench)
        start = self.workbench.start_screen
        start.folder_button.clicked.connect(self.commands.open_folder)
        start.files_button.clicked.connect(self.commands.open_files)
        start.remote_button.clicked.connect(self.commands.open_remote)
        start.path_chosen.connect(self.commands.open_path)
        start.demo_chosen.connect(self.commands.open_demo)
        self.opener.leaving.connect(self._keep_headlines)
        self.workbench.run_list.close_wanted.connect(self.opener.close_run)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

        self.commands.apply_theme()
        self._follow_workbench("")
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_USUAL_SIZE))
        if layout := self.settings.layout:
            self.restoreGeometry(layout[0])
            self.workbench.trace_view.arrangement.restore(layout[1])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.opener.add(self.opener.sources(paths))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.workbench.go_back()
        elif event.button() == Qt.MouseButton.ForwardButton:
            self.navigator.forward()

    def keep_layout(self) -> None:
        self.settings.keep_layout(self.saveGeometry(), self.workbench.trace_view.arrangement.store())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.opener.cancel()
        self.keep_layout()
        self._keep_headlines()
        self.commands.views.remember()
        self.state.runner.stop()

    def _keep_headlines(self) -> None:
        for path, headline in self.workbench.headlines().items():
            self.settings.keep_headline(path, headline)

    def _show_opened(self, opened: Opened) -> None:
        for source in reversed(opened.sources):
            if source.demo is None:
                self.settings.remember(source.path)
        self.workbench.show_opened(opened)

    def _follow_workbench(self, name: str) -> None:
        self.setWindowTitle(f"{name} – npuscope" if name else "npuscope")
        if not self.workbench.tabs:
            self.workbench.start_screen.show_recent(self.settings.recent_captures)

    def _follow_system_theme(self) -> None:
        self.commands.apply_theme()
