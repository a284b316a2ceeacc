"""A picture of the window, made without a display."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtGui import QImage

from viewer.core.analysis.search import tasks_called
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.opening import Portion, open_sources, part_named, read_portion
from viewer.core.workspace.run import listed_names
from viewer.core.workspace.source import Source
from viewer.core.workspace.workspace import Workspace
from viewer.ui.application import application
from viewer.ui.window import MainWindow


class Screenshot(NamedTuple):
    image: QImage
    inputs: tuple[str, ...]
    problems: list[str]
    """With what lay in the folders and could not be opened."""


def take_screenshot(
    sources: Sequence[Source], size: tuple[int, int], theme: str, part: str | None, key: str | None
) -> Screenshot:
    opened = open_sources(sources)
    if opened.refusals:
        raise opened.refusals[0]
    problems, opened.problems = opened.problems, []  # a dialog would not be in the picture
    application()
    qInstallMessageHandler(_unless_offscreen_noise)
    window = MainWindow()
    state = window.state
    uncaught: list[BaseException] = []  # Qt carries on after an error in a slot
    usual_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _traceback: uncaught.append(error)
    state.jobs.failed.connect(lambda message: uncaught.append(NpuscopeError(message)))
    try:
        window.commands.set_theme(theme)
        window.setFixedSize(*size)
        window.show()
        window.opener.show(opened)
        state.jobs.settle()
        if part is not None and state.is_open:
            portion, chosen = _read_part(state.workspace, part)
            state.workspace.show(portion)
            window.navigator.enter(chosen)
        if key is not None:
            tasks = tasks_called(state.current.part, key).nonzero()[0].tolist() if state.is_open else []
            if not tasks:
                raise InputError(sources[0].path, f"no task has the key {key!r}, nor that label")
            if len(tasks) > 1:
                example = state.current.part.label(tasks[0])
                raise InputError(sources[0].path, f"{key!r} stands for {len(tasks)} tasks; name one, such as {example}")
            if window.workbench.shows_cluster:
                window.navigator.enter(state.current)
            state.select_task(tasks[0])
        state.jobs.settle()
        image = window.grab().toImage()
        if uncaught:
            raise uncaught[0]
        return Screenshot(image, state.workspace.input_files(), problems)
    finally:
        sys.excepthook = usual_hook
        window.close()


def _read_part(workspace: Workspace, name: str) -> tuple[Portion, AnalysedPart]:
    """`name` is a part of the first run that has one so called, a run's label, or both as `label/part`."""
    for run in workspace.runs:
        label = workspace.label(run)
        own_name = None if name == label and name not in run.part_names else name.removeprefix(f"{label}/")
        if own_name is None or own_name in run.part_names or own_name != name or len(workspace.runs) == 1:
            portion = workspace.in_memory(run, own_name) or read_portion(run, own_name)
            return portion, part_named(portion, own_name)
    labels = listed_names([workspace.label(run) for run in workspace.runs])
    raise NpuscopeError(f"no run or part is named {name!r}; the runs are {labels}")


def _unless_offscreen_noise(_kind: object, _context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)
