"""A kernel's tile settings: each tile call, with the lines that it governs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from math import prod

import numpy as np

from viewer.core.analysis.tiling.extents import Shape
from viewer.core.analysis.tiling.fit import Fit, FitModel
from viewer.core.analysis.tiling.kernel_source import KernelSource, is_library, place_of
from viewer.core.analysis.tiling.lines import TiledLine, sides_of
from viewer.core.analysis.tiling.tile_calls import TileCall
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints, distinct
from viewer.core.model.edits import Edit, TileChange, tile_edit
from viewer.core.model.program import Operator, Tile


@dataclass(frozen=True, eq=False)
class TileSetting:
    """One tile call. If the source does not show it, all the lines that one tile would explain."""

    tile: Tile
    """Today's. It agrees with the operands, whatever the file's stamp says."""
    lines: tuple[TiledLine, ...]
    call: TileCall | None = None
    caveat: str = ""
    """Why the call is not known."""

    @property
    def is_cube(self) -> bool:
        return self.tile.is_cube

    @property
    def sides(self) -> Shape:
        return self.tile.sides

    @property
    def source(self) -> str:
        """The call's line, or else the first that it governs."""
        if self.call:
            return self.call.source
        own = (line.source for line in self.lines if _is_the_users(line))
        return min(own, key=place_of, default=self.lines[0].kernel or self.lines[0].source)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(line.label for line in self.lines if line.label))

    @cached_property
    def tasks(self) -> Ints:
        return distinct(np.concatenate([line.tasks for line in self.lines]))

    @cached_property
    def extent(self) -> Shape:
        """The shape that one loop step cuts into tiles: the longest side of any line. The cube's is M, K and N."""
        lengths = zip_longest(*(line.extent for line in self.lines), fillvalue=0)
        extent = tuple(map(max, lengths))
        return extent + self.sides[len(extent) :]

    @property
    def element_bits(self) -> int:
        """Of the widest operand that the tile shapes."""
        operators = (operator for line in self.lines for operator in line.operators)
        inputs = (each for operator in operators for each in operator.inputs or operator.outputs)
        return max((tensor.element_bits for tensor in inputs if tensor.memory != "L0C"), default=0)

    @property
    def steps(self) -> Shape:
        """What each side must be a multiple of."""
        return self._model.steps

    @property
    def reduced_axes(self) -> frozenset[int]:
        return self._model.reduced_axes

    @property
    def spills(self) -> bool:
        """Today, in the buffers that the tile fills."""
        return self._model.spills

    @cached_property
    def tile_count(self) -> int:
        """In the whole run. PyPTO merges tiles, so there may be fewer tasks."""
        return self.tile_count_with(self.tile)

    def tile_count_with(self, tile: Tile) -> int:
        """Lines that share tasks work on the same tiles, one after the other."""
        return sum(max(line.tile_count_with(tile) for line in stage) for stage in self._stages)

    def with_sides(self, sides: Sequence[int]) -> Tile:
        """A side of the cube's that stays keeps its length in L1. One that changes is as long there as in L0."""
        tile = Tile.of_sides(self.is_cube, sides)
        if not self.is_cube:
            return tile
        pairs = zip(self.tile.shapes, tile.shapes, strict=True)
        return Tile(True, tuple(old if old[0] == new[0] else new for old, new in pairs))

    def fit(self, tile: Tile) -> Fit:
        """Whether another tile would compile on every line, and whether it would spill."""
        return self._model.fit(tile)

    def edit(self, tile: Tile) -> Edit:
        """The call as it is written, and with this tile. If the call is not known, both are spelled in numbers."""
        if self.call is None:
            return replace(tile_edit(self.source, self.tile, tile), is_located=False)
        is_known = all(line.could_come_from(self.tile) for line in self.lines)
        new = self.call.rewritten(tile, self.tile if is_known else None)
        return Edit(self.source, self.call.text, new, TileChange(self.tile, tile))

    @cached_property
    def _model(self) -> FitModel:
        return FitModel(self.lines, self.tile)

    @cached_property
    def _stages(self) -> list[list[TiledLine]]:
        """The lines, grouped where they share a leaf."""
        stages: list[tuple[set[tuple[int, int]], list[TiledLine]]] = []
        for line in self.lines:
            places, lines = _places(line), [line]
            for stage in [stage for stage in stages if places & stage[0]]:
                stages.remove(stage)
                places, lines = places | stage[0], stage[1] + lines
            stages.append((places, lines))
        return [lines for _shared, lines in stages]


def tile_settings(lines: Sequence[TiledLine], source: KernelSource | None = None) -> list[TileSetting]:
    """In the order of the source."""
    source, ran = source or KernelSource(), {line.source for line in lines}
    source.note_run(ran | {line.kernel for line in lines})
    changed = {place_of(each)[0] for each in ran if not source.holds_operator(each)}
    governed: dict[TileCall, list[TiledLine]] = {}
    unplaced: dict[TiledLine, str] = {}
    for line in lines:
        calls, caveat = _calls_of(line, source, changed)
        for call in calls:
            governed.setdefault(call, []).append(line)
        if not calls:
            unplaced[line] = caveat
    tiles = {call: call.tile or _tile_of(own) for call, own in governed.items()}
    strays = {line: caveat for line, caveat in unplaced.items() if not _adopted(line, governed, tiles)}
    settings = [TileSetting(tiles[call], tuple(own), call) for call, own in governed.items()]
    for tile, alike in _by_tile(list(strays)).items():
        settings.append(TileSetting(tile, tuple(alike), None, strays[max(alike, key=_is_the_users)]))
    return sorted(settings, key=lambda setting: place_of(setting.source))


def settings_of_task(settings: Iterable[TileSetting], task: int) -> list[TileSetting]:
    return [setting for setting in settings if task in setting.tasks]


def tiles_of_operator(settings: Iterable[TileSetting], leaf: int, operator: Operator) -> list[Tile]:
    """The tile that shaped an operator of the leaf at a place in the program, if any did."""
    key = operator.is_matmul, operator.source, operator.label
    is_shaped = operator.stamp is not None or bool(sides_of(operator))
    return [
        setting.tile
        for setting in settings
        for line in setting.lines
        if is_shaped and (setting.is_cube, line.source, line.label) == key and any(u.place == leaf for u in line.leaves)
    ][:1]


def setting_at(settings: Sequence[TileSetting], source: str, tile: Tile) -> TileSetting | None:
    """The setting of a tile call that was seen at `file:line`, with this tile, while the kernel was compiled."""
    file, number = place_of(source)
    for setting in settings:
        if (call := setting.call) and setting.is_cube == tile.is_cube:
            own_file, first = place_of(call.source)
            if _is_same_file(file, own_file) and first <= number <= call.last_line:
                return setting
    alike = [setting for setting in settings if setting.call is None and setting.is_cube == tile.is_cube]
    lines = [line for setting in alike for line in setting.lines if line.could_come_from(tile)]
    return TileSetting(tile, tuple(lines), None, alike[0].caveat) if lines else None


def _is_same_file(one: str, other: str) -> bool:
    return one == other or one.endswith(f"/{other}") or other.endswith(f"/{one}")


def _calls_of(line: TiledLine, source: KernelSource, changed: set[str]) -> tuple[list[TileCall], str]:
    """The calls that govern a line, or why none can be named. A helper function has one for each of its callers."""
    file = place_of(line.source)[0]
    if not file:
        return [], Message("The run does not say which source line these operators came from.")
    if not source.can_read(file):
        return [], Message("{file} could not be read, so this is the operator's line, not the tile call's.", file=file)
    if file in changed:
        return [], Message("{file} has changed since the run, so this is the line that the operator had.", file=file)
    ways = source.tile_calls_before(line.source, line.tile.is_cube)
    agreeing = [[call for call in way if call.could_set(line)] for way in ways]
    if any(ways) and not any(agreeing):
        return [], Message("The run had another tile than {file} sets now, so this is the operator's line.", file=file)
    if not any(agreeing) or any(len(way) > 1 for way in agreeing):
        return [], Message("The source does not show which tile call is in force, so this is the operator's line.")
    return list(dict.fromkeys(call for way in agreeing for call in way)), ""


def _is_the_users(line: TiledLine) -> bool:
    return bool(line.source) and not is_library(place_of(line.source)[0])


def _adopted(line: TiledLine, governed: dict[TileCall, list[TiledLine]], tiles: dict[TileCall, Tile]) -> bool:
    """Give a line that is not the user's to the calls that may govern it, as their next values must fit it too."""
    calls = [] if _is_the_users(line) else [call for call in governed if line.could_come_from(tiles[call])]
    near = [call for call in calls if any(_places(line) & _places(other) for other in governed[call])]
    for call in near or calls:
        governed[call].append(line)
    return bool(calls)


def _places(line: TiledLine) -> set[tuple[int, int]]:
    """Two lines run in the same tasks where these meet."""
    return {(line.root, use.place) for use in line.leaves}


def _candidates(lines: Sequence[TiledLine]) -> Iterator[Tile]:
    """The tiles that may have been set for these lines, likeliest first."""
    yield from dict.fromkeys(line.stamp for line in lines if line.stamp)
    yield from sorted({line.tile for line in lines}, key=lambda tile: (prod(tile.sides), tile), reverse=True)


def _tile_of(lines: Sequence[TiledLine]) -> Tile:
    """The tile of lines that one call governs: that which explains most of them."""
    is_cube = lines[0].tile.is_cube
    longest = tuple(map(max, zip_longest(*(line.tile.sides for line in lines), fillvalue=0)))
    candidates = [*_candidates(lines), Tile.of_sides(is_cube, longest)]
    return max(candidates, key=lambda tile: sum(line.could_come_from(tile) for line in lines))


def _by_tile(lines: Sequence[TiledLine]) -> dict[Tile, list[TiledLine]]:
    """A line that several tiles would explain, such as one on a column of sums, goes with the line above it."""
    found: dict[Tile, list[TiledLine]] = {}
    above: dict[bool, Tile] = {}
    for line in sorted(lines, key=lambda line: place_of(line.source)):
        choices = (above.get(line.tile.is_cube), line.stamp)
        if line.stamp and line.stamp.sides == line.tile.sides:
            choices = choices[::-1]
        tile = next((tile for tile in choices if tile and line.could_come_from(tile)), line.tile)
        found.setdefault(tile, []).append(line)
        above[tile.is_cube] = tile
    return found
