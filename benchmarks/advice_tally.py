"""Follows the first piece of advice on PyPTO's simulator, and counts how often it compiles and helps.

    python -m benchmarks.advice_tally sim/bin/python [kernel.py ...]

Each kernel starts from its own tiles and from some drawn at random. The first advice's edits are pasted into a copy of
the source, which is run and advised on again, until there is no advice or the kernel gets no faster.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import viewer
from viewer.core.analysis.tiling.extents import pieces
from viewer.core.analysis.tiling.kernel_source import place_of
from viewer.core.analysis.tiling.settings import TileSetting, tile_settings
from viewer.core.model.program import Tile

KERNELS = Path(__file__).with_name("kernels")
_TIMEOUT_S, _MOST_ROUNDS, _MOST_DRAWS = 120, 5, 100
_FACTORS, _MOST_TILES = (0.25, 0.5, 1, 2, 4, 8), 300
"""Each side of a starting tile is the kernel's own times one of these. More tiles take long to compile."""


class Attempt(NamedTuple):
    kernel: str
    round: int
    advice: Mapping[str, Any]
    before_ns: int
    after_ns: int | None
    """None if the kernel did not compile."""

    @property
    def saving_ns(self) -> int:
        return self.before_ns - (self.after_ns or self.before_ns)

    @property
    def is_in_range(self) -> bool:
        low_ns, high_ns = self.advice["saving_low_ns"] or 0, self.advice["saving_high_ns"] or self.advice["saving_ns"]
        return bool(self.after_ns and low_ns <= self.saving_ns <= high_ns)

    def __str__(self) -> str:
        after = f"{self.after_ns / 1000:6.1f}" if self.after_ns else "failed"
        said = (self.before_ns - self.advice["saving_ns"]) / 1000
        verdict = "NO GAIN" if self.saving_ns <= 0 else "" if self.is_in_range else "outside"
        edits = "; ".join(" ".join(edit["new"].split()) for edit in self.advice["edits"])
        times = f"{self.before_ns / 1000:6.1f} -> {after} (said {said:5.1f})"
        return f"{self.kernel:14} {self.round} {self.advice['rule']:13} {times} {verdict:7} {edits}"


class Simulator(NamedTuple):
    python: str
    folder: Path
    """Runs are kept here by their source, as the same source gives the same times."""

    def run(self, kernel: Path, text: str) -> Path | None:
        """The output of a kernel with this source, if it compiles."""
        folder = self.folder / f"{kernel.stem}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"
        if not (folder / "ended").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            (folder / kernel.name).write_text(text)
            paths = {
                "TILE_FWK_OUTPUT_DIR": folder / "out",
                "ASCEND_PROCESS_LOG_PATH": folder,
                "PYTHONPATH": kernel.parent,
            }
            environment = os.environ | {name: str(path) for name, path in paths.items()}
            status = None
            with suppress(subprocess.TimeoutExpired):
                command = [self.python, str(folder / kernel.name)]
                status = subprocess.run(
                    command, cwd=folder, env=environment, capture_output=True, timeout=_TIMEOUT_S, check=False
                ).returncode
            (folder / "ended").write_text(str(status))
        return folder / "out" if (folder / "ended").read_text() == "0" else None


def pasted(text: str, edits: Sequence[Mapping[str, str]]) -> str:
    """The source with the edits made, from nothing but what `advise --json` prints."""
    for edit in sorted(edits, key=lambda edit: place_of(edit["source"]), reverse=True):
        lines, number = text.splitlines(keepends=True), place_of(edit["source"])[1]
        above, rest = "".join(lines[: number - 1]), "".join(lines[number - 1 :])
        if not edit["old"]:
            text = f"{above}{rest[: len(rest) - len(rest.lstrip(' '))]}{edit['new']}\n{rest}"
        elif 0 <= rest.find(edit["old"]) < len(lines[number - 1]):
            text = above + rest.replace(edit["old"], edit["new"], 1)
        else:
            raise ValueError(f"{edit['source']} does not hold {edit['old']}")
    return text


def _drawn(setting: TileSetting, chance: random.Random) -> Tile:
    for _draw in range(_MOST_DRAWS):
        sides = [int(side * chance.choice(_FACTORS)) for side in setting.sides]
        tile = setting.with_sides(list(map(min, sides, setting.extent)))
        depth = pieces(setting.extent[1], tile.sides[1]) if tile.is_cube else 1
        if setting.fit(tile).compiles and setting.tile_count_with(tile) * depth <= _MOST_TILES:
            return tile
    return setting.tile


def _starts(simulator: Simulator, kernel: Path, count: int, seed: int) -> list[str]:
    text, chance = kernel.read_text(), random.Random(f"{kernel.stem} {seed}")
    if (output := simulator.run(kernel, text)) is None:
        raise SystemExit(f"{kernel} does not run with {simulator.python}")
    analysed = viewer.load(output).analysed(None)
    settings = [own for own in tile_settings(analysed.analyses.tiled_lines, analysed.kernel_source()) if own.call]
    drawn = ([own.edit(_drawn(own, chance)).as_json() for own in settings] for _start in range(count - 1))
    return [text, *(pasted(text, edits) for edits in drawn)]


def _follow(simulator: Simulator, kernel: Path, text: str, seen: set[str]) -> Iterator[Attempt]:
    """A source that an earlier start led to is not counted again."""
    output = simulator.run(kernel, text)
    report = viewer.advise(viewer.load(output)) if output else None
    for number in range(1, _MOST_ROUNDS + 1):
        if report is None or not report["advice"] or text in seen:
            return
        seen.add(text)
        before_ns, advice = report["span_ns"], report["advice"][0]
        text = pasted(text, advice["edits"])
        output = simulator.run(kernel, text)
        report = viewer.advise(viewer.load(output)) if output else None
        attempt = Attempt(kernel.stem, number, advice, before_ns, report["span_ns"] if report else None)
        yield attempt
        if attempt.saving_ns <= 0:
            return


def _summary(title: str, attempts: Sequence[Attempt]) -> str:
    ran = [attempt for attempt in attempts if attempt.after_ns]
    if not ran:
        return f"| {title} | {len(attempts)} | 0 | 0 | 0 | | |"
    faster, in_range = sum(attempt.saving_ns > 0 for attempt in ran), sum(attempt.is_in_range for attempt in ran)
    speedup = geometric_mean(attempt.before_ns / (attempt.before_ns - attempt.saving_ns) for attempt in ran)
    ratio = median(attempt.saving_ns / attempt.advice["saving_ns"] for attempt in ran)
    return f"| {title} | {len(attempts)} | {len(ran)} | {faster} | {in_range} | {speedup:.2f}× | {ratio:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="a Python that has PyPTO")
    parser.add_argument("kernels", nargs="*", type=Path, default=sorted(KERNELS.glob("*.py")))
    parser.add_argument("--starts", type=int, default=5, help="for each kernel, its own tiles included")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the runs there, and reuse those that it has")
    arguments = parser.parse_intermixed_args()
    attempts = []
    with tempfile.TemporaryDirectory() as scratch:
        simulator = Simulator(
            str(Path(shutil.which(arguments.python) or arguments.python).absolute()),
            (arguments.keep or Path(scratch)).absolute(),
        )
        for kernel in map(Path.absolute, arguments.kernels):
            seen: set[str] = set()
            for text in _starts(simulator, kernel, arguments.starts, arguments.seed):
                for attempt in _follow(simulator, kernel, text, seen):
                    print(attempt, flush=True)
                    attempts.append(attempt)
    print(
        "\n| Advice | Tried | Compiled | Faster | In range | Mean speed-up | Real ÷ predicted saving |\n"
        + "|---" * 7
        + "|"
    )
    print(_summary("on a starting point", [attempt for attempt in attempts if attempt.round == 1]))
    print(_summary("after following earlier advice", [attempt for attempt in attempts if attempt.round > 1]))
    print(_summary("all", attempts))


if __name__ == "__main__":
    main()
