"""The kernel's source files: where they are, and opening a line in the user's editor."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from viewer.core.messages import _
from viewer.core.storage.paths import real
from viewer.core.workspace.source_files import Excerpt, SourceLine, excerpt_of, find_source
from viewer.ui.preferences.settings import Settings
from viewer.ui.state.view_state import ViewState

_USUAL_EDITORS = (
    "code --goto {file}:{line}",
    "pycharm --line {line} {file}",
    "subl {file}:{line}",
    "kate --line {line} {file}",
    "gedit +{line} {file}",
    "gvim +{line} {file}",
)


class Sources(QObject):
    folder_changed = Signal()

    def __init__(self, state: ViewState, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._settings, self._window = state, settings, window
        state.link_followed.connect(self._follow_link)

    def excerpts_work(self, lines: Sequence[SourceLine]) -> Callable[[], list[Excerpt]]:
        """The background work of finding these lines' excerpts. A line whose file is not found gives none."""
        find = self.finder()
        return lambda: [excerpt for line in lines if (path := find(line)) and (excerpt := excerpt_of(line, path))]

    def folder(self) -> Path | None:
        return self._settings.source_folder

    def ask_for_folder(self) -> None:
        start = str(self._settings.source_folder or Path.cwd())
        if name := QFileDialog.getExistingDirectory(self._window, _("Source Folder"), start):
            self._settings.source_folder = Path(name)
            self.folder_changed.emit()

    def ask_for_editor(self) -> bool:
        """The system's own choice is never used, since it may run a Python file rather than show it."""
        installed = [command for command in _USUAL_EDITORS if shutil.which(command.split()[0])]
        choices = list(dict.fromkeys(filter(None, [self._settings.editor, *installed, *_USUAL_EDITORS])))
        label = _("The command that opens {file} at {line}:")
        command, accepted = QInputDialog.getItem(self._window, _("Editor"), label, choices)
        if accepted and command.strip():
            self._settings.editor = command
        return accepted and bool(command.strip())

    def finder(self) -> Callable[[SourceLine], Path | None]:
        run_folder = real(self._state.current.run.plan_of(self._state.current.part.name).folder)
        return partial(find_source, run_folder=run_folder, source_folder=self._settings.source_folder)

    def _follow_link(self, destination: object) -> None:
        if isinstance(destination, SourceLine):
            self._state.runner.start(self, partial(self.finder(), destination), partial(self._open, destination))

    def _open(self, line: SourceLine, path: Path | None) -> None:
        if path is None:
            message = _("{file} was not found. Name the folder that holds it with File > Source Folder.")
            self._state.runner.failed.emit(message.format(file=line.file))
        elif not path.is_file():
            message = _("{file} is in an archive or on another machine. Name a folder here with File > Source Folder.")
            self._state.runner.failed.emit(message.format(file=path))
        elif self._settings.editor or self.ask_for_editor():
            command = (
                self._settings.editor if "{file}" in self._settings.editor else f"{self._settings.editor} {{file}}"
            )
            # Split first, so that nothing in a file's name can become a word of the command.
            program, *words = (
                word.replace("{line}", str(line.number)).replace("{file}", str(path.absolute()))
                for word in QProcess.splitCommand(command)
            )
            if not QProcess.startDetached(program, words)[0]:
                message = _("{program} could not be started. Choose another with File > Editor.")
                self._state.runner.failed.emit(message.format(program=program))
