"""What failed trials rule out."""

import re
from collections.abc import Sequence

import numpy as np

from viewer.core.autotune.space import Dimension, Space
from viewer.core.autotune.tile_values import as_tile, loaded_sides
from viewer.core.autotune.trial import SettingKind, Trial
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.trials import TrialStatus

_OVERFLOW = re.compile(r"exceeds MEM_(\w+)")
_Pattern = dict[int, Flags]
"""For each dimension that may be to blame, which of its values are as bad."""


class Failures:
    """A failure is laid to the tiles and options that no counted trial has had. Points that have them all are out.

    So are those with larger tiles after an overflow, and with smaller ones after a time-out. A variable's value is
    never ruled out: nothing is known of what it does, and it may fail only beside another's.
    """

    def __init__(self, space: Space, trials: Sequence[Trial]) -> None:
        counted = np.array([space.point(trial.choice) for trial in trials if trial.time_ns is not None])
        self._patterns: list[_Pattern] = []
        for trial in trials:
            if trial.time_ns is None and (pattern := _pattern(space, trial, counted)):
                self._patterns.append(pattern)

    def rule_out(self, points: Ints) -> Flags:
        is_out = np.zeros(len(points), np.bool_)
        for pattern in self._patterns:
            is_out |= _matches(pattern, points)
        return is_out


def _matches(pattern: _Pattern, points: Ints) -> Flags:
    matches: Flags = np.all([is_as_bad[points[:, place]] for place, is_as_bad in pattern.items()], axis=0)
    return matches


def _pattern(space: Space, trial: Trial, counted: Ints) -> _Pattern:
    point = space.point(trial.choice)
    suspects = {place: space.dimensions[place] for place in np.flatnonzero((counted != point).all(axis=0)).tolist()}
    if any(dimension.setting.kind is SettingKind.VARIABLE for dimension in suspects.values()):
        return {}
    kinds, direction = _blamed_tiles(trial)
    tiles = {place: dimension for place, dimension in suspects.items() if dimension.setting.kind in kinds}
    wider = {place: _at_least(direction * _sides(dimension), point[place]) for place, dimension in tiles.items()}
    if wider and not _matches(wider, counted).any():  # or a trial has shown that size was not the cause
        return wider
    return {place: np.arange(len(dimension.values)) == point[place] for place, dimension in suspects.items()}


def _blamed_tiles(trial: Trial) -> tuple[set[SettingKind], int]:
    """The kinds of tile whose size may be the cause, with 1 if they were too large and -1 if too small."""
    if overflow := _OVERFLOW.search(trial.cause):
        return {SettingKind.VECTOR_TILE if overflow[1] == "UB" else SettingKind.CUBE_TILE}, 1
    if any(attempt.status is TrialStatus.TIMEOUT for attempt in trial.attempts):
        return {SettingKind.VECTOR_TILE, SettingKind.CUBE_TILE}, -1
    return set(), 1


def _sides(dimension: Dimension) -> Ints:
    """For each tile, its sides in L0 and in L1."""
    tiles = (as_tile(dimension.setting, value) for value in dimension.values)
    return np.array([tile.sides + loaded_sides(tile) for tile in tiles])


def _at_least(sides: Ints, row: int) -> Flags:
    return np.asarray((sides >= sides[row]).all(axis=1))
