"""The window under load, offscreen at 1920×1080: frames and memory."""

import gc
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QCoreApplication

from benchmarks import graphs, inputs, pipe_races
from benchmarks.measure import MB, expect, result
from viewer.core.graph.diagram import DiagramOptions, Level, Viewpoint
from viewer.core.model.builder import arrange, draft_slices, in_start_order, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.part import Capture, Part
from viewer.core.model.timeline import Lane
from viewer.core.readers.plan import Contents, PartPlan, RunPlan
from viewer.core.views.restoring import Restored
from viewer.core.workspace.opening import Opened, open_sources, read_part_group
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source
from viewer.ui.app.application import application, keep_responsive
from viewer.ui.app.window import MainWindow
from viewer.ui.controllers.moves import go_in
from viewer.ui.graph.drawing import picture_at
from viewer.ui.state.colouring import Colours

_SPAN_NS = 10**10
LANES = 56
"""As many as fill the screen."""


def new_window() -> MainWindow:
    application()
    window = MainWindow()
    window.setFixedSize(1920, 1080)
    window.show()
    return window


def synthetic_run(slice_count: int, lane_count: int) -> Opened:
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
    return Opened(runs=[run], part_groups=[read_part_group(run)])


def show(window: MainWindow, opened: Opened) -> None:
    window.opener.show(Restored(opened))
    window.state.runner.settle()


def _frame_ms(window: MainWindow, opened: Opened) -> float:
    show(window, opened)
    view = window.workbench.trace_view
    for dock in view.docks:  # opening a run brings them back
        dock.hide()
    view.headline.hide()
    QCoreApplication.processEvents()
    lanes_in_view = sum(not row.is_heading for row, *_ in view.timeline.canvas.frame().visible(pinned=False))
    expect("that the lanes fill the window", lanes_in_view >= LANES - 2, True)
    return _zooming_ms(window)


def _zooming_ms(window: MainWindow) -> float:
    """The 95th percentile, while zooming in 40 steps and out again, and panning at each."""
    viewport, times_s = window.state.viewport, []
    for factor in [1.4] * 40 + [1 / 1.4] * 40:
        for move in (partial(viewport.zoom, factor, 0.37), partial(viewport.pan, 0.1), partial(viewport.pan, -0.1)):
            started = time.perf_counter()
            move()
            QCoreApplication.processEvents()  # paints
            times_s.append(time.perf_counter() - started)
    return 1000 * float(np.percentile(times_s, 95))


def frames() -> None:
    keep_responsive(application())
    window = new_window()
    small, large, many = (
        _frame_ms(window, synthetic_run(*size)) for size in ((10**4, LANES), (10**7, LANES), (10**7, 2000))
    )
    result("a frame of pan and zoom, 10M slices", "", "", large, 16, " ms")
    result("the same, against 10,000 slices", f"{large:.1f} ms", f"{small:.1f} ms", large / small, 1.5)
    result("the same on 2,000 lanes", f"{many:.1f} ms", f"{LANES} lanes", many / large, 1.5)
    window.close()


def group_tracks(folder: Path) -> None:
    steps, layers, layer = 2500, 40, ("RmsNorm", "MatMulV2", "FlashAttentionScore", "Add", "MatMulV3", "SwiGlu")
    names = ("GatherV2", *layer * layers, "ArgMaxV2")

    def lines() -> Iterator[str]:
        yield "Device_id,Step Id,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"
        for task, (step, name) in enumerate(product(range(1, steps + 1), names)):
            yield f"0,{step},{task},2,{name},{name},AI_CORE,{10 * task},8\n"

    keep_responsive(application())
    window = new_window()
    show(window, open_sources([Source(inputs.generated(folder / "layers" / "kernel_details.csv", lines))]))
    layer_track = next(track for track in window.state.current.interval_tracks if track.title == "Layer")
    assert layer_track.group is not None
    expect("the layers", len(layer_track), steps * layers)
    window.state.select_groups(layer_track.group[::layers])
    window.state.runner.settle()
    result("a frame of pan and zoom, 100,000 layers", "", "", _zooming_ms(window), 16, " ms")
    window.close()


def kernel_frames(folder: Path) -> None:
    keep_responsive(application())
    window = new_window()
    show(window, open_sources([Source(pipe_races.program(folder, 1, 20_000))]))
    started = time.process_time()
    go_in(window.state)
    window.state.runner.settle()
    result("going inside a kernel of 20,000 operations", f"{time.process_time() - started:.2f} s")
    expect("the operations", len(window.state.current.part.tasks), 20_000)
    window.state.clear_selection()
    window.state.viewport.go_home()
    window.state.runner.settle()
    result("a frame of pan and zoom in it", "", "", _zooming_ms(window), 16, " ms")
    window.close()


def neighbourhoods(folder: Path) -> None:
    def median_ms(batches: int) -> float:
        ((analysed,),) = open_sources([Source(graphs.dependency_dump(folder, batches), use_cache=False)]).part_groups
        colouring, times_s = Colours().of(analysed), []
        for task in np.random.default_rng(1).integers(0, len(analysed.part.tasks), 300).tolist():
            started = time.perf_counter()
            picture_at(Viewpoint(Level.TASK, task), analysed, DiagramOptions(), colouring, False, (605, 280))
            times_s.append(time.perf_counter() - started)
        return 1000 * float(np.median(times_s))

    application()  # for the fonts
    small, large = median_ms(1), median_ms(16)
    result("a neighbourhood, among 1M tasks", f"{large:.1f} ms", f"65,536 tasks: {small:.1f} ms", large / small, 1.5)


def reopening(folder: Path) -> None:
    window, path, resident_mb = new_window(), inputs.trace_view(folder, 200_000), []
    for _ in range(20):
        window.opener.open([Source(path, use_cache=False)])
        window.state.runner.settle()
        gc.collect()
        resident_mb.append(psutil.Process().memory_info().rss / MB)
    early, late = max(resident_mb[:5]), max(resident_mb[-5:])
    result(
        "memory, opens 16 to 20 of 200,000 events", f"{late:.0f} MB", f"opens 1 to 5: {early:.0f} MB", late / early, 1.1
    )
    window.close()


def stepping(folder: Path) -> None:
    window, resident_mb = new_window(), []
    window.commands.open_path(inputs.job(folder, inputs.RANKS))
    for _ in range(inputs.RANKS):
        window.state.runner.settle()
        gc.collect()
        resident_mb.append(psutil.Process().memory_info().rss / MB)
        window.navigator.step_part(1)
    expect("the last rank", window.state.current.part.name, f"rank{inputs.RANKS - 1}")
    early, late = max(resident_mb[:32]), max(resident_mb)
    work = f"peak memory, stepping through {inputs.RANKS} ranks in the window"
    result(work, f"{late:.0f} MB", f"the first 32: {early:.0f} MB", late / early, 1.1)
    window.close()
