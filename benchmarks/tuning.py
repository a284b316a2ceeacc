"""How soon `tune` finds good settings, beside random search in the same space."""

import argparse
import csv
import statistics
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Protocol

import numpy as np

from viewer.core.autotune.search import Search
from viewer.core.autotune.trial import Attempt, BaseRun, Proposal, Setting, SettingKind, Trial
from viewer.core.model.trials import TrialOrigin, TrialStatus

TRIALS, MARKS, CLOSE = 40, (10, 20, 40), 1.05


class Strategy(Protocol):
    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None: ...


class RandomSearch(Search):
    """Draws from the same space, so it too skips what cannot fit, and repeats nothing."""

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        space, random = self.space(trials), np.random.default_rng([self.seed, len(trials)])
        tried = [trial.choice for trial in trials]
        choices = (space.choice(point) for point in space.random_points(random, 10_000))
        return next((Proposal(choice, TrialOrigin.SEARCH) for choice in choices if choice not in tried), None)


class ParzenSearch(Search):
    """Optuna's TPE with its defaults, but told of the base. A point that it repeats costs it no trial."""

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
        for _ in range(20):
            self._asked = self._study.ask()
            point = [self._asked.suggest_int(str(n), 0, each.offered - 1) for n, each in enumerate(space.dimensions)]
            choice = space.choice(np.array(point))
            if not (repeated := [trial for trial in trials if trial.choice == choice]):
                return Proposal(choice, TrialOrigin.SEARCH)
            self._study.tell(self._asked, repeated[0].time_ns or inf)
        self._asked = None
        return RandomSearch.propose(self, trials, left)  # type: ignore[arg-type]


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

    def trials_to_get_close(self, strategy: Strategy) -> float:
        """The base, with no variable set, is as slow as the slowest row."""
        trials = [Trial(0, {}, TrialOrigin.BASE, (Attempt(TrialStatus.OK, max(self._times_ns.values())),))]
        while proposal := strategy.propose(trials, max(TRIALS + 1 - len(trials), 1)):
            time_ns = self._times_ns.get(tuple(str(proposal.choice[setting]) for setting in self.base.settings))
            if time_ns and time_ns <= CLOSE * self.best_ns:
                return len(trials)
            attempt = Attempt(TrialStatus.OK if time_ns else TrialStatus.FAILED, time_ns)
            trials.append(Trial(len(trials), proposal.choice, proposal.origin, (attempt,)))
        return inf


def strategies() -> dict[str, Callable[[BaseRun, int], Strategy]]:
    return {"npuscope": Search, "random": RandomSearch} | ({"Optuna TPE": ParzenSearch} if find_spec("optuna") else {})


def replay_grids(folder: Path, seeds: int) -> None:
    marks = " | ".join(f"By trial {mark}" for mark in MARKS)
    print(f"| Grid | Search | Median trials | Most trials | {marks} |\n|---|---|---|---|{'---|' * len(MARKS)}")
    for path in sorted(folder.glob("*.csv")):
        grid = Grid(path)
        for name, strategy in strategies().items():
            counts = [grid.trials_to_get_close(strategy(grid.base, seed)) for seed in range(seeds)]
            shares = " | ".join(f"{sum(count <= mark for count in counts) / seeds:.0%}" for mark in MARKS)
            print(f"| {path.stem} | {name} | {statistics.median(counts):g} | {max(counts):g} | {shares} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--grids", type=Path, metavar="FOLDER", help="replay the CSV tables of recorded runs here")
    parser.add_argument("--seeds", type=int, default=100, help="how many searches to make of each grid")
    arguments = parser.parse_args()
    if arguments.grids:
        replay_grids(arguments.grids, arguments.seeds)


if __name__ == "__main__":
    main()
