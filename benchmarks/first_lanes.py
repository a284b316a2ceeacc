"""How soon an empty window has lanes on screen, and how soon the whole capture. Each opening is a new process."""

import json
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer

from benchmarks import database, inputs
from benchmarks.measure import MB, clear_cache, costs, expect, python, result
from benchmarks.window import new_window
from viewer.core import side_work
from viewer.ui.app.application import application, keep_responsive
from viewer.ui.timeline.pane import TimelinePane

_IDLE_MS = 1000
"""A user takes longer than this to pick a file."""


class _FirstPaint(QObject):
    """Notes when a timeline has first been painted with something on it."""

    def __init__(self, pane: TimelinePane) -> None:
        super().__init__(pane)
        self._pane, self.at_s = pane, 0.0
        pane.canvas.installEventFilter(self)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:  # noqa: N802
        if event.type() == QEvent.Type.Paint and self._pane.state.is_open:
            QTimer.singleShot(0, self, self._note)
        return False

    def _note(self) -> None:
        self.at_s = self.at_s or time.perf_counter()


def _open_once(path: Path) -> None:
    app, window, started = application(), new_window(), []
    keep_responsive(app)
    early, whole = (_FirstPaint(view.timeline) for view in (window.workbench.preview_view, window.workbench.trace_view))
    QTimer.singleShot(_IDLE_MS, window, lambda: (started.append(time.perf_counter()), window.commands.open_path(path)))
    window.opener.failed.connect(sys.exit)
    watch = QTimer(window, interval=20)
    watch.timeout.connect(lambda: whole.at_s and app.exit())
    watch.start()
    with side_work.on_a_thread():
        app.exec()
    tasks = len(window.state.current.part.tasks)
    print(json.dumps([(early.at_s or whole.at_s) - started[0], whole.at_s - started[0], tasks]))
    window.close()


def _medians_s(path: Path, tasks: int, repeats: int = 5, *, is_cached: bool = False) -> tuple[float, float]:
    runs = []
    for _ in range(repeats):
        if not is_cached:
            clear_cache()
        runs.append(json.loads(subprocess.check_output([sys.executable, "-m", __name__, path], text=True)))
        expect("tasks", runs[-1][2], tasks)
    lanes_s, whole_s, _tasks = map(statistics.median, zip(*runs, strict=True))
    return lanes_s, whole_s


def measure(folder: Path, peer: str | None) -> None:
    path = inputs.trace_view(folder, 1_000_000)
    yardsticks = [python("import json, sys; json.load(open(sys.argv[1]))", path)]
    plain, *peers = costs(*yardsticks, *([[*shlex.split(peer), str(path)]] if peer else []))
    against = f"`json.load`: {plain.seconds:.2f} s" + "".join(f"; the peer: {other.seconds:.2f} s" for other in peers)

    def row(work: str, lanes_s: float, whole_s: float, *, has_target: bool = False) -> None:
        ours, ratio = f"{lanes_s:.2f} s; whole at {whole_s:.1f} s", lanes_s / plain.seconds
        result(f"first lanes, {work}", ours, *((against, ratio, 0.15) if has_target else ()))

    row(f"1M events ({path.stat().st_size / MB:.0f} MB)", *_medians_s(path, 100_000), has_target=True)
    row("the same file again", *_medians_s(path, 100_000, is_cached=True))
    row("10M events", *_medians_s(inputs.trace_view(folder, 10_000_000), 1_000_000, 3), has_target=True)
    row("a table of 1M kernels", *_medians_s(inputs.kernel_table(folder, 1_000_000), 1_000_000, 3))
    row("a database of 125,000 kernels", *_medians_s(database.profile(folder, 125_000), 126_250, 3))


if __name__ == "__main__":
    _open_once(Path(sys.argv[1]))
