"""How long the window goes without answering, on tours of its views over the largest inputs."""

import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks import graphs, inputs, pipe_races
from benchmarks.measure import clear_cache, expect, result
from benchmarks.training_job import training_job
from benchmarks.window import LANES, new_window, show, synthetic_run
from viewer.core.views.restoring import Restored
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.source import Source
from viewer.ui.app.application import application, keep_responsive
from viewer.ui.app.window import MainWindow
from viewer.ui.controllers.moves import go_in
from viewer.ui.timeline.hints import hint_at
from viewer.ui.workbench.bar import WorkbenchTab

Steps = Iterator[tuple[str, Callable[[], object]]]
"""What a user does. Each step has been done, and all its work shown, before the next is asked for."""
_MILLION = 1 << 20


def _loading(window: MainWindow, folder: Path) -> Steps:
    path = inputs.trace_view(folder, 10_000_000)
    clear_cache()
    yield "open", partial(window.commands.open_path, path)
    expect("slices", len(window.state.current.part.slices), 5_000_000)


def _timeline(window: MainWindow, _folder: Path) -> Steps:
    show(window, synthetic_run(10**7, LANES))
    state, view = window.state, window.workbench.trace_view
    canvas, point, (begin_ns, end_ns) = view.timeline.canvas, QPointF(700, 200), state.viewport.home_ns
    yield "hover", lambda: expect("a hint", bool(hint_at(canvas.frame(), point)), True)
    yield "select", lambda: QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=point.toPoint())
    yield "range statistics", lambda: state.set_time_range((begin_ns + 10**9, end_ns - 10**9))
    yield "search", lambda: window.workbench.bar.search.edit.setText("operator_1")
    expect("a selection and matches", (state.selection.task is not None, bool(state.filter.matches)), (True, True))


def _table(window: MainWindow, _folder: Path) -> Steps:
    show(window, synthetic_run(2_000_000, LANES))
    metrics = window.workbench.trace_view.metrics
    yield "show", partial(metrics.tabs.setCurrentWidget, metrics.by_name["tasks"])
    for name, key in (("Ctrl+A", Qt.Key.Key_A), ("Ctrl+C", Qt.Key.Key_C)):
        yield name, partial(QTest.keyClick, metrics.by_name["tasks"].table, key, Qt.KeyboardModifier.ControlModifier)
    expect("selected rows", len(metrics.by_name["tasks"].table.selected_places()), 2_000_000)
    expect("lines copied", application().clipboard().text().count("\n"), 100_001)


def _lanes(window: MainWindow, _folder: Path) -> Steps:
    timeline = window.workbench.trace_view.timeline
    yield "open", partial(window.opener.show, Restored(synthetic_run(10**6, 20_000)))
    yield "select", partial(window.state.select_task, 500_000)
    yield "collapse", partial(timeline.set_all_collapsed, True)
    yield "expand", partial(timeline.set_all_collapsed, False)
    yield "pin", timeline.pin_selected_lane
    yield "compact", timeline.toggle_compact
    expect("rows", len(timeline.canvas.rows.scrolling.rows), 20_000)


def _sweep(window: MainWindow, folder: Path) -> Steps:
    view = window.workbench.tuner_view
    yield "open", partial(window.commands.open_path, inputs.sweep(folder, 100))
    expect("cases", len(view.table.source.rows), 172_800)
    yield "filter", partial(view.filter_bar.text.setText, "swizzle3x1 l1k>=256")
    expect("cases that pass", len(view.table.source.rows), 172_800 // 3 * 2 // 3)
    yield "mark a baseline", view.state.toggle_baseline
    yield "sort", partial(view.table.horizontalHeader().sectionClicked.emit, 1)
    yield "lift the filter", view.filter_bar.text.clear
    yield "highlight", partial(view.filter_bar.percent.setValue, 20)
    yield "choose a problem", partial(view.filter_bar.problem.setCurrentIndex, 7)
    expect("its cases", len(view.table.source.rows), 1728)


def _every_tab(window: MainWindow) -> Steps:
    view = window.workbench.trace_view
    view.arrangement.bring_up(view.docks.metrics)
    tabs = view.metrics.tabs
    for place in filter(tabs.isTabVisible, range(tabs.count())):
        yield tabs.tabText(place), partial(tabs.setCurrentIndex, place)
    yield "select", partial(window.state.select_task, 500_000)
    yield "critical path", partial(window.state.show_chain, True)


def _comparison(window: MainWindow, folder: Path) -> Steps:
    base, new = (Source(inputs.kernel_table(folder, rows)) for rows in (1_000_000, 1_050_000))
    yield "open", partial(window.opener.open, [base, new])
    yield from _every_tab(window)
    view = window.workbench.comparison_view
    yield (
        "compare",
        partial(
            window.workbench.compare, ComparisonRequest(*(Pick.like(run, "") for run in window.state.workspace.runs))
        ),
    )
    expect("an answer", view.state.answer is not None, True)
    yield "choose an operator", partial(view.tables.operators.selectRow, 0)
    yield "match by shape", partial(view.match_by.activated.emit, 2)


def _what_if(window: MainWindow, source: Source, change: str) -> Steps:
    yield "open", partial(window.opener.open, [source])
    yield from _every_tab(window)
    for each in (WorkbenchTab.ROOFLINE, WorkbenchTab.ADVICE, WorkbenchTab.WHAT_IF):
        yield each.name.lower(), partial(window.workbench.turn, each)
    tab = window.workbench.what_if_view
    yield "offer changes", tab.menu.aboutToShow.emit
    yield "predict", next(action for action in tab.menu.actions() if action.text() == change).trigger
    yield "compare with the prediction", tab.compare_button.click
    expect("an answer", window.workbench.comparison_view.state.answer is not None, True)


def _profile(window: MainWindow, folder: Path) -> Steps:
    return _what_if(window, Source(inputs.launches(folder, _MILLION)), "Scale the Host")


def _graph(window: MainWindow, folder: Path) -> Steps:
    return _what_if(window, Source(graphs.timed_graph(folder, _MILLION), ticks_per_us=1000), "Scale Dispatch")


def _cluster(window: MainWindow, folder: Path) -> Steps:
    view = window.workbench.cluster_view
    yield "open", partial(window.commands.open_path, training_job(folder, 1024))
    expect("the ranks in view", len(view.ranks.source.rows) >= 1024, True)
    expect("a critical path", bool(view.path.chart.rows), True)
    yield "another figure", partial(view.figure.activated.emit, 1)
    yield "sort", partial(view.ranks.horizontalHeader().sectionClicked.emit, 2)
    yield "choose a collective", partial(view.collectives.selectRow, 0)
    yield "bandwidth", partial(view.tabs.setCurrentWidget, view.matrix)


def _kernel(window: MainWindow, folder: Path) -> Steps:
    state, tabs = window.state, window.workbench.trace_view.metrics.tabs
    yield "open", partial(window.commands.open_path, pipe_races.program(folder, 1, 20_000))
    yield "select its task", partial(state.select_task, 0)
    yield "go inside", partial(go_in, state)
    expect("the operations", len(state.current.part.tasks), 20_000)
    yield "show the race", partial(state.select_finding, 0)
    yield "select", partial(state.select_task, 10_000)
    yield "critical path", partial(state.show_chain, True)
    yield "clear", state.clear_selection
    for place in filter(tabs.isTabVisible, range(tabs.count())):
        yield tabs.tabText(place), partial(tabs.setCurrentIndex, place)
    yield "come out", state.come_out


TOURS = {
    "loading": (_loading, "loading 10M events"),
    "timeline": (_timeline, "10M slices"),
    "table": (_table, "a table of 2M rows"),
    "lanes": (_lanes, "20,000 lanes"),
    "sweep": (_sweep, "a sweep of 172,800 cases"),
    "comparison": (_comparison, "two profiles of 1M kernels"),
    "profile": (_profile, "advice and what-if on 1M kernels and launches"),
    "graph": (_graph, "advice and what-if on a graph of 1M tasks"),
    "kernel": (_kernel, "inside a kernel of 20,000 operations"),
    "cluster": (_cluster, "a job of 1,024 ranks"),
}


def longest_stall_ms(window: MainWindow, act: Callable[[], object]) -> float:
    """The longest that a 1 ms timer goes unserved, from the action until all its work has been shown."""
    loop, timer, beats, idle_since = QEventLoop(), QTimer(interval=1), [time.perf_counter()], [0.0]

    def beat() -> None:
        beats.append(time.perf_counter())
        if len(beats) == 2:
            act()
        if len(beats) == 2 or window.state.runner.is_busy:
            idle_since[0] = time.perf_counter()
        elif beats[-1] - idle_since[0] > 0.3:
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * float(np.diff(beats).max())


def measure(folder: Path, only: str | None) -> None:
    keep_responsive(application())
    for tour, title in [TOURS[only]] if only else TOURS.values():
        window = new_window()
        longest_stall_ms(window, gc.collect)  # its own first paint, and the end of the window before it
        stalls_ms = [(name, longest_stall_ms(window, act)) for name, act in tour(window, folder)]
        listed = ", ".join(f"{name} {stall_ms:.0f}" for name, stall_ms in stalls_ms)
        result(f"longest stall, {title}", listed, "", max(stall_ms for _, stall_ms in stalls_ms), 100, " ms")
        window.close()
        window.deleteLater()
