"""A window with no display and no user, from which the command line takes a screenshot or a report."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, qInstallMessageHandler

from viewer.core.analysis.lookup.search import tasks_called
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.messages import N_, Message, language
from viewer.core.views.remembering import open_as_left
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import kernel_called
from viewer.core.workspace.newest import by_age
from viewer.core.workspace.opening import PartGroup, part_named, read_part_group
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.run import listed_names
from viewer.core.workspace.source import Source
from viewer.core.workspace.workspace import Workspace
from viewer.ui.app.application import application
from viewer.ui.app.window import MainWindow
from viewer.ui.controllers.moves import way_inside
from viewer.ui.preferences.language import apply_language


@contextmanager
def unattended_window(
    sources: Sequence[Source], size: tuple[int, int], theme: str, warn: Callable[[str], None]
) -> Iterator[MainWindow]:
    """What would be a dialog goes to `warn`, or is raised when the block ends."""
    restored = open_as_left(sources, folder=None)
    if restored.opened.refusals:
        raise restored.opened.refusals[0]
    for remark in (*restored.remarks, *restored.opened.problems):
        warn(remark)
    restored.opened.problems = []
    application()
    apply_language(language())
    qInstallMessageHandler(_unless_offscreen_noise)
    window = MainWindow()
    uncaught: list[BaseException] = []  # Qt carries on after an error in a slot
    usual_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _traceback: uncaught.append(error)
    window.state.runner.failed.connect(lambda message: uncaught.append(NpuscopeError(message)))
    window.opener.view_differs.disconnect()
    try:
        window.commands.set_theme(theme)
        window.setFixedSize(*size)
        window.show()
        window.opener.show(restored)
        window.state.runner.settle()
        yield window
        if uncaught:
            raise uncaught[0]
    finally:
        sys.excepthook = usual_hook
        window.close()
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def show_part(window: MainWindow, name: str) -> None:
    if window.state.is_open:
        part_group, chosen = _read_part(window.state.workspace, name)
        window.state.workspace.show(part_group)
        window.navigator.enter(chosen)
        window.state.runner.settle()


def show_newest(window: MainWindow) -> None:
    """Show the newest of the runs of one folder."""
    runs = [run for run in window.state.workspace.runs if not run.failure]
    if len(runs) > 1 and len({run.plan.producer for run in runs}) == 1:
        newest = by_age(runs)[-1]
        if newest is not window.state.current.run:
            window.navigator.choose(newest)
            window.state.runner.settle()


def which_run(window: MainWindow, source: Source) -> Message | None:
    """A note that names the run in view, if the source holds others."""
    state = window.state
    if (count := sum(run.source == source for run in state.workspace.runs)) < 2 or not state.is_open:
        return None
    name = state.current.run.plan.path.name
    return Message("{path}: it holds {count} runs; {run} is the one in view", path=source.path, count=count, run=name)


def select_task(window: MainWindow, key: str, path: Path) -> None:
    state = window.state
    tasks = tasks_called(state.current.part, key).nonzero()[0].tolist() if state.is_open else []
    if not tasks:
        raise InputError(path, Message("no task has the key {key!r}, nor that label", key=key))
    if len(tasks) > 1:
        example = state.current.part.label(tasks[0])
        cause = N_("{key!r} stands for {count} tasks; name one, such as {example}")
        raise InputError(path, Message(cause, key=key, count=len(tasks), example=example))
    if window.workbench.shows_cluster:
        window.navigator.enter(state.current)
    state.select_task(tasks[0])
    state.runner.settle()


def go_inside(window: MainWindow, key: str, path: Path) -> None:
    """`key` names a kernel or a task."""
    state = window.state
    state.come_out()
    target = kernel_called(state.current, key) if state.is_open else None
    if target is None:
        select_task(window, key, path)
        target = way_inside(state)
    if target is None:
        raise InputError(path, Message("the files hold no code for the task {key!r}", key=key))
    window.navigator.go(target)
    state.runner.settle()


def go_to_what_matters(window: MainWindow, part: str | None) -> None:
    """The last run, against the first; and in it the part that was asked for, or else its slowest rank."""
    state = window.state
    runs = by_age([run for run in state.workspace.runs if not run.failure])
    if not runs:
        return
    window.navigator.choose(runs[-1])
    state.runner.settle()
    cluster, label = state.cluster, state.workspace.label(runs[-1])
    slow = [cluster.records[suspect.member].name for suspect in cluster.slow] if cluster else []
    if part := part or next((name for name in slow if name in runs[-1].part_names), None):
        show_part(window, f"{label}/{part}" if part in runs[-1].part_names else part)
    state.clear_selection()  # a finding would dim the rest of the timeline
    state.runner.settle()
    if (new := state.current).run is not runs[0]:
        window.workbench.compare(ComparisonRequest(Pick.like(runs[0], new.part.name), Pick(new.run, new.part.name)))
        state.runner.settle()


def _read_part(workspace: Workspace, name: str) -> tuple[PartGroup, AnalysedPart]:
    """`name` is a part of the first run that has one so called, a run's label, or both as `label/part`."""
    for run in workspace.runs:
        label = workspace.label(run)
        own_name = None if name == label and name not in run.part_names else name.removeprefix(f"{label}/")
        if own_name is None or own_name in run.part_names or own_name != name or len(workspace.runs) == 1:
            part_group = workspace.in_memory(run, own_name) or read_part_group(run, own_name)
            return part_group, part_named(part_group, own_name)
    labels = listed_names([workspace.label(run) for run in workspace.runs])
    raise NpuscopeError(Message("no run or part is named {name!r}; the runs are {runs}", name=name, runs=labels))


def _unless_offscreen_noise(_kind: object, _context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)
