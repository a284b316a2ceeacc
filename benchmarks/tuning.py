"""How soon `tune` finds good settings, beside random search in the same space."""

import argparse
import csv
import os
import statistics
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from math import inf
from pathlib import Path

import numpy as np

from viewer.core.autotune.search import Search
from viewer.core.autotune.state import TuneRequest
from viewer.core.autotune.trial import Attempt, BaseRun, Proposal, Setting, SettingKind, Trial
from viewer.core.autotune.tuning import TuneLimits, TuneListener, tune
from viewer.core.model.trials import TrialOrigin, TrialStatus

TRIALS, MARKS, CLOSE = 40, (10, 20, 40), 1.05
_MOST_ASKS = 5


class RandomSearch(Search):
    """Draws from the same space, so it too skips what cannot fit, and repeats nothing."""

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        space, random = self.space(trials), np.random.default_rng([self.seed, len(trials)])
        tried = [trial.choice for trial in trials]
        choices = (space.choice(point) for point in space.random_points(random, 10_000))
        return next((Proposal(choice, TrialOrigin.SEARCH) for choice in choices if choice not in tried), None)


class ParzenSearch(RandomSearch):
    """Optuna's TPE with its defaults. A point that it repeats costs it no trial, and after a few it draws at random."""

    def __init__(self, base: BaseRun, seed: int) -> None:
        import optuna

        super().__init__(base, seed)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        self._asked: optuna.Trial | None = None

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        space = self.space(trials)
        if self._asked:
            self._study.tell(self._asked, trials[-1].time_ns or inf)
        for _ in range(_MOST_ASKS):
            self._asked = self._study.ask()
            point = [self._asked.suggest_int(str(n), 0, each.offered - 1) for n, each in enumerate(space.dimensions)]
            choice = space.choice(np.array(point))
            if not (repeated := [trial for trial in trials if trial.choice == choice]):
                return Proposal(choice, TrialOrigin.SEARCH)
            self._study.tell(self._asked, repeated[0].time_ns or inf)
        self._asked = None
        return super().propose(trials, left)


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


def strategies() -> dict[str, type[Search]]:
    return {"npuscope": Search, "random": RandomSearch} | ({"Optuna TPE": ParzenSearch} if find_spec("optuna") else {})


def replay_grids(folder: Path, seeds: int) -> None:
    marks = " | ".join(f"By trial {mark}" for mark in MARKS)
    print(f"| Grid | Search | Median trials | Most trials | {marks} |\n|---|---|---|---|{'---|' * len(MARKS)}")
    for path in sorted(folder.glob("*.csv")):
        grid = Grid(path)
        for name, strategy in strategies().items():
            counts = [grid.trials_to_get_close(strategy(grid.base, seed)) for seed in range(seeds)]
            shares = " | ".join(f"{sum(count <= mark for count in counts) / seeds:.0%}" for mark in MARKS)
            usual, most = (f"{n:g}".replace("inf", f"over {TRIALS}") for n in (statistics.median(counts), max(counts)))
            print(f"| {path.stem} | {name} | {usual} | {most} | {shares} |", flush=True)


def search_kernels(python: str, kernels: Sequence[Path], trials: int, seed: int, folder: Path) -> None:
    """Real searches, each in a folder of its own, where it resumes."""
    marks = sorted({min(mark, trials) for mark in (5, *MARKS)})
    titles = " | ".join(f"Best of {mark}" for mark in marks)
    print(f"| Kernel | Base, µs | Search | {titles} | Failed |\n|---|---|---|{'---|' * len(marks)}---|")
    for kernel in kernels:
        request = TuneRequest([python, str(kernel.resolve())], str(Path.cwd()), {}, None)
        for name, strategy in (("npuscope", Search), ("random", RandomSearch)):
            output, limits = folder / f"{kernel.stem}-{name}-{seed}", TuneLimits(trials, None, seed)
            state, is_complete = tune(request, output, limits, os.environ, TuneListener(), strategy)
            if not is_complete:
                return
            times_us = [(trial.time_ns or inf) / 1000 for trial in state.trials]
            bests = " | ".join(f"{min(times_us[: mark + 1]):.2f}" for mark in marks)
            print(f"| {kernel.stem} | {times_us[0]:.2f} | {name} | {bests} | {times_us.count(inf)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--grids", type=Path, metavar="FOLDER", help="replay the CSV tables of recorded runs here")
    parser.add_argument("--seeds", type=int, default=50, help="how many searches to make of each grid")
    parser.add_argument("--simulator", metavar="PYTHON", help="a Python that has PyPTO, to run real searches with")
    parser.add_argument("--trials", type=int, default=TRIALS, help="of each real search")
    parser.add_argument("--seed", type=int, default=0, help="of each real search")
    parser.add_argument("--folder", type=Path, help="keep the real searches here, so that they can resume")
    parser.add_argument("kernels", nargs="*", type=Path, help="scripts to tune; by default, benchmarks/kernels")
    arguments = parser.parse_args()
    if not (arguments.grids or arguments.simulator):
        parser.error("give --grids or --simulator")
    if arguments.grids:
        replay_grids(arguments.grids, arguments.seeds)
    if arguments.simulator:
        kernels = arguments.kernels or sorted(Path(__file__).with_name("kernels").glob("*.py"))
        with tempfile.TemporaryDirectory() as scratch:
            folder = arguments.folder or Path(scratch)
            search_kernels(arguments.simulator, kernels, arguments.trials, arguments.seed, folder)


if __name__ == "__main__":
    main()
