"""Chooses each trial: the advice while it helps, and otherwise the point that is expected to gain most."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from viewer.core.autotune.estimate import Estimate
from viewer.core.autotune.failures import Failures
from viewer.core.autotune.readings import TrialReadings
from viewer.core.autotune.space import Space, offers_of
from viewer.core.autotune.surrogate import Features, GaussianProcess
from viewer.core.autotune.trial import BaseRun, Choice, Proposal, Setting, SettingKind, Trial, Value
from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.trials import TrialOrigin
from viewer.core.progress import checkpoint

_NEW_BEST = 0.97
"""A trial gets advice of its own if it takes less than this share of the best time before it."""
_ADVICE_SHARE = 0.25
"""Of all trials, the most that follow advice."""
_LEAST_GAIN = 0.02
"""A smaller gain is not sought, or the search would only try the best trial's near twins."""
_CHANGE_COST = 0.99
"""Of two points that promise the same, the one with fewer edits wins."""
_LEAST_CHANCE = 0.02
"""However many of a point's neighbours failed, it keeps this chance of counting."""
_WEIGHED_AT_ONCE = 3000
_CLIMBS, _LEADERS = 3, 3


class Search:
    """The same seed and trials always give the same proposal, so a search resumes where it stopped."""

    def __init__(self, base: BaseRun, seed: int) -> None:
        self._base, self.seed = base, seed
        self._readings: TrialReadings | None = None
        self._offers: dict[Setting, tuple[Value, ...]] = {}

    def propose(self, trials: Sequence[Trial], left: int) -> Proposal | None:
        """None if every point has been tried or ruled out. The first trial is the base."""
        space, readings = self.space(trials), self._read(trials[0])
        if choice := self._advised(trials, left):
            return Proposal(choice, TrialOrigin.ADVICE)
        if all(len(dimension.values) == 1 for dimension in space.dimensions):
            return None
        random = np.random.default_rng([self.seed % 2**64, len(trials)])
        point = _Forecast(space, trials, readings, random).most_promising()
        return None if point is None else Proposal(space.choice(point), TrialOrigin.SEARCH)

    def space(self, trials: Sequence[Trial], untried: Choice | None = None) -> Space:
        reading = self._read(trials[0]).base
        return Space(self._offers, trials, untried or {}, reading)

    def _read(self, base: Trial) -> TrialReadings:
        if self._readings is None:
            self._readings = TrialReadings(self._base, base)
            self._offers = offers_of(self._base, self._readings.base)
        return self._readings

    def _advised(self, trials: Sequence[Trial], left: int) -> Choice | None:
        """If the last trial is a new best, the first advice on it that has not been tried."""
        *earlier, last = trials
        best_ns = min((trial.time_ns for trial in earlier if trial.time_ns is not None), default=np.inf)
        if last.time_ns is None or last.time_ns >= _NEW_BEST * best_ns:
            return None
        if sum(trial.origin is TrialOrigin.ADVICE for trial in trials) >= _ADVICE_SHARE * (len(earlier) + left):
            return None
        driven = frozenset().union(*(trial.driven for trial in trials))
        for changes in self._read(trials[0]).advice(last):
            choice = {setting: value for setting, value in {**last.choice, **changes}.items() if value != setting.given}
            if driven.isdisjoint(choice) and all(choice != trial.choice for trial in trials):
                space = self.space(trials, choice)
                if not Failures(space, trials).rule_out(space.point(choice)[None])[0]:
                    return choice
        return None


class _Forecast:
    """What the trials so far lead one to expect of the others."""

    def __init__(
        self, space: Space, trials: Sequence[Trial], readings: TrialReadings, random: np.random.Generator
    ) -> None:
        self._space, self._random, self._failures = space, random, Failures(space, trials)
        self._tried = np.array([space.point(trial.choice) for trial in trials])
        self._is_counted = np.array([trial.time_ns is not None for trial in trials])
        counted = [trial for trial in trials if trial.time_ns is not None]
        points = self._tried[self._is_counted]
        log_time = np.log([max(trial.time_ns or 0, 1) for trial in counted])
        self._leaders = points[log_time.argsort(kind="stable")[:_LEADERS]]
        self._estimate = Estimate(space, readings.base, points, list(map(readings.loads, counted)))
        self._weights = self._estimate.weights(self._leaders[0])
        features, estimated = self._features(points), self._estimate.log_time(points)
        self._error = GaussianProcess(features, log_time - estimated)
        self._best_log_time = (estimated + self._error.mean(features)).min()  # the least time itself is partly luck

    def most_promising(self) -> Ints | None:
        """A small space is weighed whole."""
        is_small = self._space.size <= _WEIGHED_AT_ONCE
        points = self._ranked(self._space.all_points() if is_small else self._climbed())
        return points[0] if len(points) else None

    def _climbed(self) -> Ints:
        """Promising points of a large space, reached from the best trials by a setting or two a step."""
        starts = np.array([self._within_offers(leader) for leader in self._leaders])
        kept = self._space.random_points(self._random, _WEIGHED_AT_ONCE // 10)
        for _ in range(_CLIMBS):
            checkpoint()
            ranked = self._ranked(np.concatenate([kept, starts, self._neighbours(starts)]))
            if not len(ranked):
                return ranked
            kept = np.concatenate([ranked[:_LEADERS], _combined(starts[0], ranked)])
            starts = ranked[:_LEADERS]
        return kept

    def _features(self, points: Ints) -> list[Features]:
        return self._estimate.features(points, self._weights)

    @cached_property
    def _success(self) -> GaussianProcess:
        return GaussianProcess(self._features(self._tried), self._is_counted.astype(float))

    def _ranked(self, points: Ints) -> Ints:
        """Those that are neither tried nor ruled out, by their expected gain times their chance of counting."""
        points = self._random.permutation(points[_is_new(self._tried, points) & ~self._failures.rule_out(points)])
        features = self._features(points)
        error_to_beat = self._best_log_time - _LEAST_GAIN - self._estimate.log_time(points)
        gain = self._error.guess(features).improvement_on(error_to_beat)
        promise = gain * _CHANGE_COST ** (points != self._tried[0]).sum(axis=1)
        if not self._is_counted.all():
            promise *= self._success.mean(features).clip(_LEAST_CHANCE, 1)
        ranked = points[(-promise.astype(np.float32)).argsort(kind="stable")]  # the seed breaks ties, and not rounding
        return self._with_twins_last(ranked)

    def _with_twins_last(self, points: Ints) -> Ints:
        """Points with equal features should compile to the same code, as when two merge counts both take every tile."""
        tried, untried = (
            np.hstack([group.coordinates for group in self._features(each)]) for each in (self._tried, points)
        )
        is_new = _is_new(tried, untried)
        return np.concatenate([points[is_new], points[~is_new]])

    def _within_offers(self, point: Ints) -> Ints:
        """A variable that was not set gets a value, and a tile that a variable drives loses its own."""
        point = point.copy()
        for place, dimension in enumerate(self._space.dimensions):
            if point[place] >= dimension.offered and (
                dimension.offered == 1 or dimension.setting.kind is SettingKind.VARIABLE
            ):
                point[place] = self._random.integers(dimension.offered)
        return point

    def _neighbours(self, starts: Ints) -> Ints:
        """The starts with one setting changed, or two. Settings are drawn by their weight and number of values."""
        offered = np.array([dimension.offered for dimension in self._space.dimensions])
        odds = self._weights * np.sqrt(offered - 1)
        points = starts[np.arange(_WEIGHED_AT_ONCE) % len(starts)]
        for count in (_WEIGHED_AT_ONCE, _WEIGHED_AT_ONCE // 2):  # all get one change, and half a second
            places = self._random.choice(len(offered), count, p=odds / odds.sum())
            points[np.arange(count), places] = self._random.integers(offered[places])
        return points


def _is_new(known: Ints | Floats, rows: Ints | Floats) -> Flags:
    """Which rows equal neither a known one nor an earlier one."""
    keys = np.ascontiguousarray(np.concatenate([known, rows]))
    firsts = np.unique(keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel(), return_index=True)[1]
    return np.isin(np.arange(len(known), len(keys)), firsts)


def _combined(start: Ints, ranked: Ints) -> Ints:
    """The best changes to single settings, added one after another. So a trial can change dozens of tile calls."""
    best_changes: dict[int, int] = {}
    for point in ranked[(ranked != start).sum(axis=1) == 1]:
        place = int((point != start).argmax())
        best_changes.setdefault(place, point[place])
    points = np.tile(start, (len(best_changes), 1))
    for row, (place, value) in enumerate(best_changes.items()):
        points[row:, place] = value
    return points
