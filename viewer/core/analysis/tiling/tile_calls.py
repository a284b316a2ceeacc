"""A tile call as it is written in a kernel's source, and as it would be with another tile."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import cached_property

from viewer.core.analysis.tiling.lines import TiledLine
from viewer.core.analysis.tiling.syntax import ParsedFile, called_name
from viewer.core.model.program import Tile

SETTERS = {False: "set_vec_tile_shapes", True: "set_cube_tile_shapes"}
"""By whether the tile is the cube's."""


def _arguments_of(tile: Tile) -> list[str]:
    return [str(list(shape)) for shape in tile.shapes] if tile.is_cube else list(map(str, tile.sides))


@dataclass(frozen=True)
class TileCall:
    file: ParsedFile = field(repr=False)
    node: ast.Call

    @property
    def source(self) -> str:
        return self.file.source_of(self.node)

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def text(self) -> str:
        return self.file.text_of(self.node)

    @property
    def is_cube(self) -> bool:
        return called_name(self.node) == SETTERS[True]

    @cached_property
    def tile(self) -> Tile | None:
        """Its value, if the source alone gives that."""
        if (arguments := self._arguments) is None:
            return None
        lists = [self._elements(argument) for argument in arguments] if self.is_cube else [arguments]
        shapes = [[self.file.number(side) or 0 for side in sides] for sides in lists]
        if not all(sides and min(sides) > 0 for sides in shapes):
            return None
        if self.is_cube and shapes[1][1:2] == shapes[1][2:]:  # B's depth in L1 is A's by default
            del shapes[1][2:]
        return Tile(self.is_cube, tuple(map(tuple, shapes)))

    def could_set(self, line: TiledLine) -> bool:
        """False if it plainly gives other operands than the line has."""
        if self.tile:
            return line.could_come_from(self.tile)
        return self._arguments is None or len(self._arguments) >= len(line.tile.sides)

    def rewritten(self, tile: Tile, today: Tile | None) -> str:
        """Its text with another tile. An argument that keeps `today`'s value keeps its text."""
        new, old = _arguments_of(tile), _arguments_of(today) if today else []
        if self._arguments is not None and len(self._arguments) == len(new):
            changes = enumerate(zip(self._arguments, new, strict=True))
            changed = {node: text for place, (node, text) in changes if old[place : place + 1] != [text]}
            return self.file.text_of(self.node, changed)
        last = self.node.args[-1:] if self.is_cube else []
        flags = [node for node in last if isinstance(node, ast.Constant) and isinstance(node.value, bool)]
        named = [each for each in self.node.keywords if each.arg not in (None, "m", "k", "n")]
        kept = map(self.file.text_of, [*flags, *named])
        return f"{self.file.text_of(self.node.func)}({', '.join([*new, *kept])})"

    @cached_property
    def _arguments(self) -> list[ast.expr] | None:
        """Each side of a vector tile, or the cube's m, k and n. None if they are unpacked."""
        given = self.node.args
        if any(isinstance(argument, ast.Starred) for argument in given):
            return None
        if not self.is_cube:
            return given
        named = dict(zip("mkn", given, strict=False)) | {each.arg or "": each.value for each in self.node.keywords}
        return [named[name] for name in "mkn"] if named.keys() >= set("mkn") else None

    def _elements(self, node: ast.expr) -> list[ast.expr]:
        value = self.file.definition(node) if isinstance(node, ast.Name) else node
        return value.elts if isinstance(value, ast.List | ast.Tuple) else []
