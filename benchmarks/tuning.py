"""How soon `tune` finds good settings, beside random search in the same space."""

import argparse
import csv
import os
import statistics
import tempfile
from collections.abc import Sequence
from itertools import product
from math import inf
from pathlib import Path

import numpy as np

from viewer.core.autotune.search import Search
from viewer.core.autotune.state import TuneRequest
from viewer.core.autotune.trial import Attempt, BaseRun, Proposal, Setting, SettingKind, Trial, Value
from viewer.core.autotune.tuning import TuneLimits, TuneListener, tune
from viewer.core.model.trials import TrialOrigin, TrialStatus

TRIALS, MARKS, CLOSE = 40, (10, 20, 40), 1.05


def _cube(m: int, l0_k: int, l1_k: int, n: int) -> Value:
    return (m, m), (l0_k, l1_k), (n, n)


PLAIN_GRIDS: dict[str, tuple[list[list[Value]], dict[str, Value]]] = {
    "batched_product": (
        [[(64, 128)], [_cube(m, 128, k, n) for m, k, n in product((64, 128), (128, 256, 512), (128, 256))]],
        {"cube_l1_reuse_setting": ((-1, 2),)},
    ),
    "layer_norm": ([[(rows, 768) for rows in (4, 8, 16, 32)]], {"vec_nbuffer_setting": ((-2, 1), (-1, 2))}),
    "lora": (
        [
            [_cube(m, 256, 1024, 32) for m in (16, 32, 64)],
            [_cube(128, 32, 32, n) for n in (128, 256)],
            [(16, 1024), (64, 256), (128, 128)],
        ],
        {},
    ),
}
"""For a kernel, the tiles of each of its tile calls, and the options that are tried both unset and set."""


class RandomSearch(Search):
    """Draws from the same space, so it too skips what cannot fit, and repeats nothing."""

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        space, random = self.space(trials), np.random.default_rng([self.seed, len(trials)])
        tried = [trial.choice for trial in trials]
        choices = (space.choice(point) for point in space.random_points(random, 10_000))
        return next((Proposal(choice, TrialOrigin.SEARCH) for choice in choices if choice not in tried), None)


class PlainGrid(Search):
    """Every point of the kernel's entry in `PLAIN_GRIDS`, which owes nothing to the search's space or model."""

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        calls = [setting for setting in self._base.settings if setting.is_tile]
        tiles, options = PLAIN_GRIDS[Path(calls[0].file).stem]
        axes = dict(zip(calls, tiles, strict=True))
        axes |= {option: [None, options[option.name]] for option in self._base.settings if option.name in options}
        tried = [trial.choice for trial in trials]
        for point in product(*axes.values()):
            choice = {setting: value for setting, value in zip(axes, point, strict=True) if value != setting.given}
            if choice not in tried:
                return Proposal(choice, TrialOrigin.SEARCH)
        return None


class Grid:
    """A table of recorded runs, in which the columns before `status` are variables. A point that it lacks fails."""

    def __init__(self, path: Path) -> None:
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        names = list(rows[0])[: list(rows[0]).index("status")]
        self._times_ns = {
            tuple(row[name] for name in names): round(float(row["span_us"]) * 1000) for row in rows if row["span_us"]
        }
        variables = {
            Setting(SettingKind.VARIABLE, None, name): tuple(dict.fromkeys(row[name] for row in rows)) for name in names
        }
        self.base, self.best_ns = BaseRun(tuple(variables), variables), min(self._times_ns.values())

    def trials_to_get_close(self, strategy: Search) -> float:
        """Infinite if the trials run out first. The base, with no variable set, is as slow as the slowest row."""
        trials = [Trial(0, {}, TrialOrigin.BASE, (Attempt(TrialStatus.OK, max(self._times_ns.values())),))]
        while len(trials) <= TRIALS and (proposal := strategy.propose(trials, TRIALS + 1 - len(trials))):
            time_ns = self._times_ns.get(tuple(str(proposal.choice[setting]) for setting in self.base.settings))
            if time_ns and time_ns <= CLOSE * self.best_ns:
                return len(trials)
            attempt = Attempt(TrialStatus.OK if time_ns else TrialStatus.FAILED, time_ns)
            trials.append(Trial(len(trials), proposal.choice, proposal.origin, (attempt,)))
        return inf


STRATEGIES = {"npuscope": Search, "random": RandomSearch}


def replay_grids(folder: Path, seeds: int) -> None:
    marks = " | ".join(f"By trial {mark}" for mark in MARKS)
    print(f"| Grid | Search | Median trials | Most trials | {marks} |\n|---|---|---|---|{'---|' * len(MARKS)}")
    for path in sorted(folder.glob("*.csv")):
        grid = Grid(path)
        for name, strategy in STRATEGIES.items():
            counts = [grid.trials_to_get_close(strategy(grid.base, seed)) for seed in range(seeds)]
            shares = " | ".join(f"{sum(count <= mark for count in counts) / seeds:.0%}" for mark in MARKS)
            usual, most = (f"{n:g}".replace("inf", f"over {TRIALS}") for n in (statistics.median(counts), max(counts)))
            print(f"| {path.stem} | {name} | {usual} | {most} | {shares} |", flush=True)


def search_kernels(python: str, kernels: Sequence[Path], limits: TuneLimits, folder: Path) -> None:
    """Real searches, each in a folder of its own, where it resumes."""
    marks = sorted({min(mark, limits.trials) for mark in (5, *MARKS)})
    titles = " | ".join(f"Best of {mark}" for mark in marks)
    print(f"| Kernel | Base, µs | Grid's best | Search | {titles} | Failed |\n{'|---' * (len(marks) + 5)}|")
    for kernel in kernels:
        request = TuneRequest([python, str(kernel.resolve())], str(Path.cwd()), {}, None)
        grid_best = ""
        if kernel.stem in PLAIN_GRIDS:
            trials = _trials_of(PlainGrid, request, TuneLimits(TRIALS, None, 0), folder / f"{kernel.stem}-grid-0")
            grid_best = f"{min(_time_us(trial) for trial in trials if trial.origin is TrialOrigin.SEARCH):.2f}"
        for name, strategy in STRATEGIES.items():
            trials = _trials_of(strategy, request, limits, folder / f"{kernel.stem}-{name}-{limits.seed}")
            times_us = list(map(_time_us, trials))
            bests = " | ".join(f"{min(times_us[: mark + 1]):.2f}" for mark in marks)
            failed = times_us.count(inf)
            print(f"| {kernel.stem} | {times_us[0]:.2f} | {grid_best} | {name} | {bests} | {failed} |", flush=True)


def _trials_of(strategy: type[Search], request: TuneRequest, limits: TuneLimits, output: Path) -> list[Trial]:
    state, is_complete = tune(request, output, limits, os.environ, TuneListener(), strategy)
    if not is_complete:
        raise KeyboardInterrupt
    return state.trials


def _time_us(trial: Trial) -> float:
    return (trial.time_ns or inf) / 1000


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--grids", type=Path, metavar="FOLDER", help="replay the CSV tables of recorded runs here")
    parser.add_argument("--seeds", type=int, default=50, help="how many searches to make of each grid")
    parser.add_argument("--simulator", metavar="PYTHON", help="a Python that has PyPTO, to run real searches with")
    parser.add_argument("--trials", type=int, default=TRIALS, help="of each real search")
    parser.add_argument("--seed", type=int, default=0, help="of each real search")
    parser.add_argument("--folder", type=Path, help="keep the real searches here, so that they can resume")
    parser.add_argument("kernels", nargs="*", type=Path, help="scripts to tune; by default, those with a plain grid")
    arguments = parser.parse_args()
    if not (arguments.grids or arguments.simulator):
        parser.error("give --grids or --simulator")
    if arguments.grids:
        replay_grids(arguments.grids, arguments.seeds)
    if arguments.simulator:
        kernels = arguments.kernels or [Path(__file__).with_name("kernels") / f"{name}.py" for name in PLAIN_GRIDS]
        with tempfile.TemporaryDirectory() as scratch:
            limits = TuneLimits(arguments.trials, None, arguments.seed)
            search_kernels(arguments.simulator, kernels, limits, arguments.folder or Path(scratch))


if __name__ == "__main__":
    main()
