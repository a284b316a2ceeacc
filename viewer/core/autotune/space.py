"""The values that a search may give each setting, and how alike they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isfinite, prod

import numpy as np

from viewer.core.analysis.tiling.options import CUBE_NBUFFER, VEC_NBUFFER, merge_value
from viewer.core.autotune.readings import BaseReading, option_value
from viewer.core.autotune.tile_values import as_tile, as_value, loaded_sides, tiles_near, tiles_that_fit
from viewer.core.autotune.trial import BaseRun, Choice, Setting, SettingKind, Trial, Value
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.program import Release

_MERGE_COUNTS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32)
_BATCH_SIZES = (32, 64, 128, 256, 512, 1024)
_WIDEST_VARIABLE = 4
"""The most steps from a variable's least value to its greatest, however many lie between."""
_MINOR = 0.25
"""How much a doubling of a cube tile's lesser sides counts for."""


@dataclass(frozen=True, eq=False)
class Dimension:
    """A setting with its values. The first `offered` may be proposed, and the others have merely been tried."""

    setting: Setting
    values: tuple[Value, ...]
    offered: int

    @cached_property
    def place_of(self) -> dict[Value, int]:
        return {value: place for place, value in enumerate(self.values)}

    @cached_property
    def coordinates(self) -> Floats:
        """A row for each value. Values whose rows are close are expected to act alike."""
        if self.setting.kind is SettingKind.VARIABLE:
            return _variable_coordinates(self.values)
        if self.setting.is_tile:
            return np.array([_tile_coordinates(self.setting, value) for value in self.values])
        counts = [merge_count(value) for value in self.values]
        usual = np.median([count for count in counts if count] or [1])
        return np.array([[np.log2(count or usual), not count] for count in counts])


class Space:
    """All the choices that a search can make. A point is a choice, as the place of each dimension's value."""

    def __init__(
        self, offers: Mapping[Setting, Sequence[Value]], trials: Sequence[Trial], untried: Choice, reading: BaseReading
    ) -> None:
        self._reading = reading
        self._driven = frozenset().union(*(trial.driven for trial in trials))
        self.dimensions = []
        for setting, values in offers.items():
            offered = dict.fromkeys([setting.given] if setting in self._driven else values)
            tried = (choice.get(setting, setting.given) for choice in (*(trial.choice for trial in trials), untried))
            self.dimensions.append(Dimension(setting, tuple(offered | dict.fromkeys(tried)), len(offered)))

    @property
    def size(self) -> int:
        return prod(dimension.offered for dimension in self.dimensions)

    def point(self, choice: Choice) -> Ints:
        return np.array(
            [each.place_of[choice.get(each.setting, each.setting.given)] for each in self.dimensions], np.int64
        )

    def choice(self, point: Ints) -> Choice:
        chosen = ((each.setting, each.values[place]) for each, place in zip(self.dimensions, point, strict=True))
        changes = self._reading.with_followers({setting: value for setting, value in chosen if value != setting.given})
        return {setting: value for setting, value in changes.items() if setting not in self._driven}

    def all_points(self) -> Ints:
        return np.array(list(product(*(range(dimension.offered) for dimension in self.dimensions))))

    def random_points(self, random: np.random.Generator, count: int) -> Ints:
        return random.integers([dimension.offered for dimension in self.dimensions], size=(count, len(self.dimensions)))


def offers_of(base: BaseRun, reading: BaseReading) -> dict[Setting, tuple[Value, ...]]:
    """The values to try for each setting."""
    free = (setting for setting in base.settings if setting not in reading.followers)
    return {setting: tuple(_values(setting, base, reading)) for setting in free}


def merge_count(value: Value) -> int:
    """The number that an option holds, or 0 if it is not set. Of several groups' counts, the largest."""
    if isinstance(value, tuple):
        return max((item[1] for item in value if isinstance(item, tuple)), default=0)
    return value if isinstance(value, int) else 0


def _values(setting: Setting, base: BaseRun, reading: BaseReading) -> Iterator[Value]:
    if setting.kind is SettingKind.VARIABLE:
        yield from base.variables[setting]
        return
    yield setting.given
    if setting.kind is SettingKind.RUNTIME_OPTION:
        yield from _BATCH_SIZES if reading.has_batches else ()
    elif setting.kind is SettingKind.PASS_OPTION:
        yield from _merges(setting, base, reading)
    elif setting in reading.tilings or not reading.tilings:  # else nothing that ran was cut by it
        tiling, program = reading.tilings.get(setting), reading.part and reading.part.program
        is_later = bool(program and program.release is Release.LATER)  # up to 0.2.0, L1's m and n change nothing
        tiles = tiles_that_fit(tiling, with_wider_l1=is_later) if tiling else []
        yield from map(as_value, tiles if len(tiles) > 1 else tiles_near(as_tile(setting, setting.given)))


def _merges(option: Setting, base: BaseRun, reading: BaseReading) -> Iterator[Value]:
    """Nothing, unless the kernel has tiles of the option's kind."""
    kind = SettingKind.VECTOR_TILE if option.name == VEC_NBUFFER else SettingKind.CUBE_TILE
    calls = [call for call in base.settings if call.kind is kind and call.kernel == option.kernel]
    if reading.part and any(call in reading.tilings or not reading.tilings for call in calls):
        is_off = option.name == CUBE_NBUFFER and option.given is None  # the others merge by themselves unless set to 1
        today: dict[int | str, int] | None = dict(option.given) if isinstance(option.given, tuple) else None  # type: ignore[arg-type]
        for count in _MERGE_COUNTS[is_off:]:
            yield option_value(merge_value(reading.part, option.name, count, independent=True, today=today))


def _tile_coordinates(setting: Setting, value: Value) -> Floats:
    tile = as_tile(setting, value)
    sides = np.log2(np.maximum(loaded_sides(tile), 1))
    if not tile.is_cube:
        return np.append(sides / 2, sides.sum() / 1.2)
    levels = np.log2([axis[1] / axis[0] for axis in tile.shapes])
    return np.concatenate([sides / 1.5, [(sides[0] + sides[2]) / 1.5], _MINOR * levels])


def _variable_coordinates(values: Sequence[Value]) -> Floats:
    """Numbers lie on a line in their order. Any other value is a step off the middle of it, in its own direction."""
    numbers = [_number(value) for value in values]
    ordered = sorted({number for number in numbers if number is not None})
    step = min(1, _WIDEST_VARIABLE / max(len(ordered) - 1, 1))
    line = [step * ((len(ordered) - 1) / 2 if number is None else ordered.index(number)) for number in numbers]
    return np.column_stack([line, np.eye(len(values))[:, [number is None for number in numbers]] * 1.5])


def _number(value: Value) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if isfinite(number) else None
