"""Takes the pictures in docs/pictures again, from synthetic data only. Names on the command line choose some of them.

It needs no display, but ImageMagick's `convert`, and a CJK font for the Chinese picture.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any

from viewer.core.demo.kinds import Demo
from viewer.core.messages import ENGLISH, set_language
from viewer.core.model.trials import TRIAL_FIELDS
from viewer.core.whatif.changes import ScaleHost, ScaleType
from viewer.core.workspace.source import Source
from viewer.ui.app.unattended import go_to_what_matters, unattended_window
from viewer.ui.app.window import MainWindow
from viewer.ui.controllers.moves import way_inside
from viewer.ui.widgets.saving import png_bytes
from viewer.ui.workbench.bar import WorkbenchTab

FOLDER, SIZE = Path(__file__).parents[1] / "docs/pictures", (1440, 860)


def _sweep_lines() -> Iterator[str]:
    """Invented times, which grow with the waves that a tile needs on 24 cores, and with the data that it loads."""
    noise, sides, (m, n, k) = random.Random(3), range(32, 257, 32), (1024, 1536, 1024)
    yield "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C\n"
    for case, (rows, columns, depth, swizzle) in enumerate(product(sides, sides, (128, 256), ("3x0", "3x1")), 1):
        waves = ceil(ceil(m / rows) * ceil(n / columns) / 24)
        time_us = (4 + waves * (rows * columns / 5000 + (rows + columns) / 120 + 40 / depth)) * noise.uniform(1, 1.08)
        tiles = f"{rows}x{columns}x{depth}_{rows}x{columns}x64_swizzle{swizzle}"
        name = f"catlass_gemm_00_basic_matmul{'_fp16xRowMajor' * 3}_{tiles}"
        yield f"{case},{time_us:.3f},0,Gemm,{name},{m},{n},{k}{',fp16:row' * 3}\n"


def _trial_lines() -> Iterator[str]:
    """An invented search, which changes one thing at a time in the best trial so far."""
    choose, sides = random.Random(5), (32, 64, 128, 256)
    offered = {"m": sides, "k": sides, "n": sides, "cube_l1_reuse_setting": ("", "{-1: 2}", "{-1: 4}")}
    yield ",".join([*TRIAL_FIELDS, *(f"kernel.py:24 {name}" for name in offered)]) + "\n"
    best, best_ns, tried = (64, 64, 64, ""), 10**9, set[tuple[object, ...]]()
    while (number := len(tried)) <= 40:
        values: list[Any] = list(best)
        for place in choose.sample(range(4), choose.choice((1, 2)) if number else 0):
            values[place] = choose.choice(list(offered.values())[place])
        m, k, n, reuse = values
        if (m, k, n, reuse) in tried:
            continue
        tried.add((m, k, n, reuse))
        time_ns = round(
            ceil(1024 * 1536 / m / n / 24) * (m * n / 3 + 30 * (m + n) * (0.8 if reuse else 1) + 150_000 / k)
        )
        origin = "base" if not number else "advice" if number == 1 else "search"
        if 4 * m * n > 131072:
            cause = f"size [{4 * m * n}] exceeds MEM_L0C size [131072]"
            yield f"{number},failed,,{cause},{origin},,,,,{m},{k},{n},{reuse}\n"
            continue
        call = f"pypto.set_cube_tile_shapes([{m}, {m}], [{k}, {k}], [{n}, {n}])"
        lines = [call, f"pypto.set_pass_options(cube_l1_reuse_setting={reuse})"][: bool(number) + bool(reuse)]
        edits = json.dumps([{"source": "kernel.py:24", "old": "", "new": "\n".join(lines)}]).replace('"', '""')
        yield f'{number},ok,{time_ns},,{origin},true,trials/{number:03}/capture,"{edits}",,{m},{k},{n},{reuse}\n'
        if time_ns < best_ns:
            best, best_ns = (m, k, n, reuse), time_ns


def _as_opened(_window: MainWindow) -> None:
    pass


def _alone(window: MainWindow) -> None:
    """Of the demo's two runs, only the earlier stays open."""
    (after,) = (run for run in window.state.workspace.runs if window.state.workspace.label(run) == "after")
    window.opener.close_run(after)


def _with_changes(window: MainWindow) -> None:
    _alone(window)
    window.state.runner.settle()
    window.workbench.turn(WorkbenchTab.WHAT_IF)
    for change in (ScaleHost(0.5), ScaleType("MatMulV3", 0.8)):
        window.workbench.what_if_view.changes.add(change)


def _unselected(window: MainWindow) -> None:
    window.state.clear_selection()


def _inside(window: MainWindow) -> None:
    state = window.state
    state.select_finding([finding.rule for finding in state.current.report.findings].index("rule_pipe_race"))
    window.navigator.go(way_inside(state))


def _compared(window: MainWindow) -> None:
    go_to_what_matters(window, None)


def take(name: str, source: Source, arrange: Callable[[MainWindow], None], language: str) -> None:
    set_language(language)
    with unattended_window([source], SIZE, "light", print) as window:
        arrange(window)
        window.state.runner.settle()
        png = png_bytes(window.grab().toImage())
    palette = ["convert", "png:-", "+dither", "-colors", "255", "-strip", f"PNG8:{FOLDER / name}.png"]
    subprocess.run(palette, input=png, check=True)


def main(names: list[str]) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Path(scratch) / "synthetic-sweep.csv"
        sweep.write_text("".join(_sweep_lines()))
        trials = Path(scratch) / "synthetic-trials.csv"
        trials.write_text("".join(_trial_lines()))
        race, two_runs, job = map(Source.of_demo, (Demo.RACE, Demo.COMPARISON, Demo.SLOW_RANK))
        pictures = {
            "finding": (race, _as_opened, ENGLISH),
            "run": (race, _unselected, ENGLISH),
            "inside": (race, _inside, ENGLISH),
            "advice": (two_runs, _alone, ENGLISH),
            "what-if": (two_runs, _with_changes, ENGLISH),
            "comparison": (two_runs, _compared, ENGLISH),
            "cluster": (job, _as_opened, ENGLISH),
            "sweep": (Source(sweep), _as_opened, ENGLISH),
            "trials": (Source(trials), _as_opened, ENGLISH),
            "finding-zh": (race, _as_opened, "zh"),
        }
        for name in names or pictures:
            take(name, *pictures[name])


if __name__ == "__main__":
    main(sys.argv[1:])
