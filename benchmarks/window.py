"""The window under load, offscreen at 1920×1080: frames, stalls of the event loop, and memory."""

import gc
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QCoreApplication, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks import graphs, inputs
from benchmarks.measure import MB, clear_cache, expect, result
from viewer.core.graph.diagram import DiagramOptions, Level, Viewpoint
from viewer.core.graph.layout import lay_out
from viewer.core.graph.viewpoints import diagram_at
from viewer.core.model.builder import arrange, draft_slices, in_start_order, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.part import Capture, Part
from viewer.core.model.timeline import Lane
from viewer.core.readers.plan import Contents, PartPlan, RunPlan
from viewer.core.workspace.opening import Opened, open_sources, read_portion
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source
from viewer.ui.application import application, keep_responsive
from viewer.ui.timeline.hints import hint_at
from viewer.ui.window import MainWindow

_SPAN_NS = 10**10
_LANES = 56
"""As many as fill the screen."""


def _window() -> MainWindow:
    application()
    window = MainWindow()
    window.setFixedSize(1920, 1080)
    window.show()
    return window


def _synthetic_run(slice_count: int, lane_count: int) -> Opened:
    """Evenly busy lanes, on which every slice is a task."""
    noise, period_ns = np.random.default_rng(1), _SPAN_NS * lane_count // slice_count
    turn, lane = np.divmod(np.arange(slice_count), lane_count)
    start_ns = 1_790 * 10**15 + turn * period_ns + noise.integers(0, period_ns // 4, slice_count)
    end_ns = start_ns + noise.integers(period_ns // 4, 3 * period_ns // 4, slice_count)
    names = Text(noise.integers(0, 500, slice_count, np.int32), tuple(f"operator_{n:x}" for n in range(500)))
    lanes = tuple(Lane("Device", f"Stream {number}") for number in range(lane_count))
    slices = arrange(lanes, draft_slices(lane, start_ns, end_ns, names))[0]
    slices, tasks = tasks_from_slices(
        slices, in_start_order(slices, np.arange(slice_count)), Text.repeat("op", slice_count)
    )
    part = Part("main", lanes, slices, tasks, capture=Capture(focus_ns=(int(start_ns.min()), int(end_ns.max()))))
    path = Path("synthetic")
    plan = PartPlan(part.name, path, (), lambda *_: Contents("synthetic", [part]))
    run = Run(RunPlan("synthetic", path, (plan,)), Source(path))
    return Opened(runs=[run], portions=[read_portion(run)])


def _show(window: MainWindow, opened: Opened) -> None:
    window.opener.show(opened)
    window.state.jobs.settle()


def _frame_ms(window: MainWindow, opened: Opened) -> float:
    """The 95th percentile, while zooming in 40 steps and out again, and panning at each."""
    _show(window, opened)
    viewport, times_s = window.state.viewport, []
    for factor in [1.4] * 40 + [1 / 1.4] * 40:
        for move in (partial(viewport.zoom, factor, 0.37), partial(viewport.pan, 0.1), partial(viewport.pan, -0.1)):
            started = time.perf_counter()
            move()
            QCoreApplication.processEvents()  # paints
            times_s.append(time.perf_counter() - started)
    return 1000 * float(np.percentile(times_s, 95))


def frames() -> None:
    window = _window()
    for dock in window.workbench.trace_view.docks.all:
        dock.hide()
    small, large, many = (
        _frame_ms(window, _synthetic_run(*size)) for size in ((10**4, _LANES), (10**7, _LANES), (10**7, 2000))
    )
    result(
        "a frame of pan and zoom, 10M slices", f"{large:.1f} ms", f"10,000 slices: {small:.1f} ms", large / small, 1.5
    )
    result("the same on 2,000 lanes", f"{many:.1f} ms", f"{_LANES} lanes", many / large, 1.5)
    window.close()


def _longest_stall_ms(window: MainWindow, act: Callable[[], object]) -> float:
    """The longest that a 1 ms timer goes unserved, from the action until all its work has been shown."""
    loop, timer, beats, idle_since = QEventLoop(), QTimer(interval=1), [time.perf_counter()], [0.0]

    def beat() -> None:
        beats.append(time.perf_counter())
        if len(beats) == 2:
            act()
        if len(beats) == 2 or window.state.jobs.is_busy:
            idle_since[0] = time.perf_counter()
        elif beats[-1] - idle_since[0] > 0.3:
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    return 1000 * float(np.diff(beats).max())


def stalls(folder: Path) -> None:
    window, path = _window(), inputs.trace_view(folder, 10_000_000)
    keep_responsive(application())
    state, view = window.state, window.workbench.trace_view
    clear_cache()
    stall_ms = _longest_stall_ms(window, lambda: window.commands.open_path(path))
    expect("slices", len(state.current.part.slices), 5_000_000)
    result("longest stall: loading 10M events", f"{stall_ms:.0f} ms", "", stall_ms, 100, " ms")

    _show(window, _synthetic_run(10**7, _LANES))
    canvas, point, (begin_ns, end_ns) = view.timeline.canvas, QPointF(700, 200), state.viewport.home_ns
    actions: dict[str, Callable[[], object]] = {
        "hover": lambda: expect("a hint", bool(hint_at(canvas.frame(), point)), True),
        "select": lambda: QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=point.toPoint()),
        "range statistics": lambda: state.set_time_range((begin_ns + 10**9, end_ns - 10**9)),
        "search": lambda: view.toolbar.search.edit.setText("operator_1"),
    }
    for name, act in actions.items():
        stall_ms = _longest_stall_ms(window, act)
        result(f"longest stall: {name}, 10M slices", f"{stall_ms:.0f} ms", "", stall_ms, 100, " ms")
    expect("a selection and matches", (state.selection.task is not None, bool(state.filter.matches)), (True, True))
    window.close()


def selecting() -> None:
    window = _window()
    keep_responsive(application())
    _show(window, _synthetic_run(2_000_000, _LANES))
    metrics = window.workbench.trace_view.metrics
    metrics.tabs.setCurrentWidget(metrics.tasks)
    window.state.jobs.settle()
    table = metrics.tasks.table
    for name, key in (("Ctrl+A", Qt.Key.Key_A), ("Ctrl+C", Qt.Key.Key_C)):
        stall_ms = _longest_stall_ms(window, partial(QTest.keyClick, table, key, Qt.KeyboardModifier.ControlModifier))
        result(f"longest stall: {name}, 2M rows", f"{stall_ms:.0f} ms", "", stall_ms, 100, " ms")
    expect("selected rows", len(table.selected_places()), 2_000_000)
    expect("lines copied", application().clipboard().text().count("\n"), 100_001)
    window.close()


def neighbourhoods(folder: Path) -> None:
    def median_ms(batches: int) -> float:
        ((analysed,),) = open_sources([Source(graphs.dependency_dump(folder, batches), use_cache=False)]).portions
        times_s = []
        for task in np.random.default_rng(1).integers(0, len(analysed.part.tasks), 300).tolist():
            started = time.perf_counter()
            lay_out(
                diagram_at(
                    Viewpoint(Level.TASK, task), analysed.analyses, analysed.report, DiagramOptions(), analysed.notable
                )
            )
            times_s.append(time.perf_counter() - started)
        return 1000 * float(np.median(times_s))

    small, large = median_ms(1), median_ms(16)
    result("a neighbourhood, among 1M tasks", f"{large:.1f} ms", f"65,536 tasks: {small:.1f} ms", large / small, 1.5)


def reopening(folder: Path) -> None:
    window, path, resident_mb = _window(), inputs.trace_view(folder, 200_000), []
    for _ in range(20):
        window.opener.open([Source(path, use_cache=False)])
        window.state.jobs.settle()
        gc.collect()
        resident_mb.append(psutil.Process().memory_info().rss / MB)
    early, late = max(resident_mb[:5]), max(resident_mb[-5:])
    result(
        "memory, opens 16 to 20 of 200,000 events", f"{late:.0f} MB", f"opens 1 to 5: {early:.0f} MB", late / early, 1.1
    )
    window.close()


def stepping(folder: Path) -> None:
    window, resident_mb = _window(), []
    window.commands.open_path(inputs.job(folder, inputs.RANKS))
    for _ in range(inputs.RANKS):
        window.state.jobs.settle()
        gc.collect()
        resident_mb.append(psutil.Process().memory_info().rss / MB)
        window.navigator.step_part(1)
    expect("the last rank", window.state.current.part.name, f"rank{inputs.RANKS - 1}")
    early, late = max(resident_mb[:32]), max(resident_mb)
    work = f"peak memory, stepping through {inputs.RANKS} ranks in the window"
    result(work, f"{late:.0f} MB", f"the first 32: {early:.0f} MB", late / early, 1.1)
    window.close()
