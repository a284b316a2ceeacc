"""The main window: a start screen, a trace or a sweep."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMainWindow, QStackedWidget, QTabBar, QWidget

from viewer.core.export.kinds import EXPORTS
from viewer.core.model.notes import NoteKind
from viewer.ui import dialogs
from viewer.ui.menus import Menus
from viewer.ui.opener import Opened, Opener, Request
from viewer.ui.settings import Settings
from viewer.ui.start_screen import start_page
from viewer.ui.state import ViewState
from viewer.ui.status_bar import StatusBar
from viewer.ui.theme import apply_theme
from viewer.ui.trace_view import TraceView
from viewer.ui.tuner.advice import add_tuning_advice
from viewer.ui.tuner.view import TunerView
from viewer.ui.widgets.controls import column, plain_label
from viewer.ui.widgets.page import Page, PageView
from viewer.ui.widgets.saving import TABLE_FORMATS, save

_USUAL_SIZE, _FRAME = QSize(1600, 1000), QSize(8, 40)
_EXPORT_FORMATS = {"graph-stats": {".json": "JSON"}, "tuner": {".csv": "mstuner CSV"}}


class MainWindow(QMainWindow):
    def __init__(self, settings: Settings | None = None) -> None:
        """With no settings, it reads and keeps none."""
        super().__init__()
        self.settings = settings or Settings(in_memory=True)
        self.state = ViewState(self)
        self.opener = Opener(self.state)
        self.start_screen, self.trace_view = PageView(), TraceView(self.state, self._advise)
        self.tuner_view = TunerView(self.state.jobs, self._trace_files)
        self.pages, self.banner, self.switcher = QStackedWidget(), plain_label(wrap=True), QTabBar(expanding=False)
        self.status = StatusBar(self.state)
        self._assemble()
        self.menus = Menus(self)

        self.opener.opened.connect(self._show_opened)
        self.opener.failed.connect(partial(dialogs.show_message, self, "This cannot be opened"))
        self.state.jobs.failed.connect(partial(dialogs.show_message, self, "This could not be done"))
        self.state.sweep_changed.connect(self._show_sweep)
        self.state.part_changed.connect(self.menus.refresh)
        self.switcher.currentChanged.connect(self._follow_switcher)
        self.status.findings_button.clicked.connect(partial(self._bring_up, "findings"))
        self.status.notes_button.clicked.connect(partial(self._bring_up, "notes"))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

        self._apply_theme()
        self._turn_to(self.start_screen)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_USUAL_SIZE))
        if layout := self.settings.layout:
            self.restoreGeometry(layout[0])
            self.trace_view.docks.restore(layout[1])

    def _assemble(self) -> None:
        self.setWindowTitle("npuscope")
        self.setAcceptDrops(True)
        self.start_screen.document().setDocumentMargin(56)
        self.banner.setStyleSheet("background: #FFF2BF; color: #3D3000; padding: 3px 8px")
        self.banner.hide()
        for title in ("Trace", "Sweep"):
            self.switcher.addTab(title)
        for page in (self.start_screen, self.trace_view, self.tuner_view):
            self.pages.addWidget(page)
        centre = QWidget()
        centre.setLayout(column(self.switcher, self.banner, self.pages, grow=self.pages))
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)

    def choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open Files", self._last_folder())[0]:
            self.opener.open_paths([Path(name) for name in names])

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open Folder", self._last_folder()):
            self.opener.open_paths([Path(name)])

    def reload(self) -> None:
        shows_sweep = self.pages.currentWidget() is self.tuner_view
        self.opener.reload(self.opener.sweep_request if shows_sweep else self.opener.trace_request)

    def ask_clock_rate(self) -> None:
        label = "Ticks per µs (A2 and A3: 50, Ascend 950: 1000, the simulator: 1800)"
        rate = self.state.current.part.assumed_ticks_per_us or 50
        rate, accepted = QInputDialog.getDouble(self, "Clock Rate", label, rate, 0.01, 100_000, 2)
        if accepted:
            self.opener.set_clock_rate(rate)

    def export(self, what: str) -> None:
        facts, inputs = (
            self.state.current.facts,
            (*self._trace_files(), *(self.state.sweep.files if self.state.sweep else ())),
        )
        formats = _EXPORT_FORMATS.get(what, TABLE_FORMATS)
        save(self, self.state.jobs, what, formats, lambda path: EXPORTS[what](facts, path, inputs))

    def export_cases(self, which: str) -> None:
        self.tuner_view.export_cases(which)

    def begin_search(self) -> None:
        shows_sweep = self.pages.currentWidget() is self.tuner_view
        (self.tuner_view.focus_filter if shows_sweep else self.trace_view.toolbar.search.begin)()

    def switch_page(self) -> None:
        self._turn_to(self.trace_view if self.pages.currentWidget() is self.tuner_view else self.tuner_view)

    def set_theme(self, mode: str) -> None:
        self.settings.theme = mode
        self._apply_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.state.back()
        elif event.button() == Qt.MouseButton.ForwardButton:
            self.state.forward()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.keep_layout(self.saveGeometry(), self.trace_view.docks.store())
        self.state.jobs.stop()

    def _show_opened(self, request: Request, opened: Opened) -> None:
        # Filling the panes and first painting them are both slow, so input gets a turn between the two.
        self.pages.setUpdatesEnabled(False)
        QTimer.singleShot(0, self, lambda: self.pages.setUpdatesEnabled(True))
        for path in reversed(request.paths):
            self.settings.remember(path)
        self._turn_to(self.trace_view if opened.study else self.tuner_view)
        if opened.study:
            self.trace_view.fit_panes()
            self.trace_view.timeline.canvas.setFocus()
            if self.state.current.report.findings and not self.state.selection:
                self.state.select_finding(0, reveal=False)
                self.trace_view.timeline.keep_selection_in_view()

    def _show_sweep(self) -> None:
        assert self.state.sweep is not None
        self.tuner_view.show_sweep(self.state.sweep)

    def _turn_to(self, page: QWidget) -> None:
        state, shows_sweep = self.state, page is self.tuner_view
        self.pages.setCurrentWidget(page)
        self.switcher.setVisible(state.study is not None and state.sweep is not None)
        if page is not self.start_screen:
            self.switcher.setCurrentIndex(int(shows_sweep))
            path = (
                state.sweep.files[0] if shows_sweep and state.sweep else state.study.trace.path if state.study else ""
            )
            self.setWindowTitle(f"{Path(path).resolve().name} – npuscope")
        notes = state.study.trace.notes if state.study and page is self.trace_view else ()
        urgent = [note for note in notes if note.kind.loses_data or note.kind is NoteKind.SYNTHETIC]
        self.banner.setText(
            " ".join(note.what if note.kind is NoteKind.SYNTHETIC else f"{note.message}." for note in urgent[:2])
        )
        self.banner.setVisible(bool(urgent))
        self.menus.refresh()

    def _follow_switcher(self, index: int) -> None:
        self._turn_to(self.tuner_view if index else self.trace_view)

    def _bring_up(self, name: str) -> None:
        self._turn_to(self.trace_view)
        self.trace_view.docks.bring_up(getattr(self.trace_view.docks, name))

    def _advise(self, page: Page, task: int) -> None:
        if self.state.sweep is not None:
            add_tuning_advice(page, self.state.sweep, self.state.current.part, task, self._show_case)

    def _show_case(self, case: int) -> None:
        self._turn_to(self.tuner_view)
        self.tuner_view.select_case(case)

    def _apply_theme(self) -> None:
        apply_theme(self.settings.theme)
        commands: dict[str, Callable[[], object]] = {
            "Open a folder…": self.choose_folder,
            "Open files…": self.choose_files,
            "Try the synthetic demo": partial(self.opener.open, Request(demo=True)),
        }
        self.start_screen.show_page(
            start_page(commands, self.settings.recent, lambda path: self.opener.open_paths([path]))
        )
        self.tuner_view.refresh_theme()
        self.state.refresh_theme()

    def _trace_files(self) -> tuple[str, ...]:
        return self.state.study.trace.files if self.state.study else ()

    def _last_folder(self) -> str:
        return str(next((path.parent for path in self.settings.recent), Path.cwd()))
