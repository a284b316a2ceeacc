"""What failed trials rule out."""

import re
from collections.abc import Sequence

import numpy as np

from viewer.core.autotune.space import Dimension, Space
from viewer.core.autotune.tile_values import as_tile
from viewer.core.autotune.trial import SettingKind, Trial
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.trials import TrialStatus

_OVERFLOW = re.compile(r"exceeds MEM_(\w+)")


class Failures:
    """A failure is laid to the tiles and options that no counted trial has had. Points that have them all are out.

    So are those with larger tiles after an overflow, and with smaller ones after a time-out. A variable's value is
    never ruled out: nothing is known of what it does, and it may fail only beside another's.
    """

    def __init__(self, space: Space, trials: Sequence[Trial]) -> None:
        counted = np.array([space.point(trial.choice) for trial in trials if trial.time_ns is not None])
        self._patterns: list[dict[int, Flags]] = []
        for trial in trials:
            if trial.time_ns is None and (pattern := _pattern(space, trial, counted)):
                self._patterns.append(pattern)

    def rule_out(self, points: Ints) -> Flags:
        is_out = np.zeros(len(points), np.bool_)
        for pattern in self._patterns:
            is_out |= np.all([is_as_bad[points[:, place]] for place, is_as_bad in pattern.items()], axis=0)
        return is_out


def _pattern(space: Space, trial: Trial, counted: Ints) -> dict[int, Flags]:
    """For each dimension that may be to blame, which of its values are as bad."""
    point = space.point(trial.choice)
    suspects = {place: space.dimensions[place] for place in np.flatnonzero((counted != point).all(axis=0)).tolist()}
    if any(dimension.setting.kind is SettingKind.VARIABLE for dimension in suspects.values()):
        return {}
    direction = -1 if any(attempt.status is TrialStatus.TIMEOUT for attempt in trial.attempts) else 0
    if overflow := _OVERFLOW.search(trial.cause):
        kind = SettingKind.VECTOR_TILE if overflow[1] == "UB" else SettingKind.CUBE_TILE
        if tiles := {place: dimension for place, dimension in suspects.items() if dimension.setting.kind is kind}:
            suspects, direction = tiles, 1
    return {place: _as_bad(dimension, point[place], direction) for place, dimension in suspects.items()}


def _as_bad(dimension: Dimension, failed: int, direction: int) -> Flags:
    if not (direction and dimension.setting.is_tile):
        return np.arange(len(dimension.values)) == failed
    tiles = (as_tile(dimension.setting, value) for value in dimension.values)
    sides = direction * np.array(
        [[side for axis in tile.shapes for side in axis[: 2 if tile.is_cube else None]] for tile in tiles]
    )
    is_as_bad: Flags = (sides >= sides[failed]).all(axis=1)
    return is_as_bad
