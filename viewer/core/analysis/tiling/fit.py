"""Whether another tile would compile, and whether it would spill. The rules are those of PyPTO 0.2.0."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from math import lcm, log2

from viewer.core import units
from viewer.core.analysis.tiling.extents import Shape, padded
from viewer.core.analysis.tiling.footprints import (
    FRACTAL,
    clipped,
    cuts_of,
    loaded_bytes,
    operand_bytes,
    pair_bytes,
    reduced_axis,
    regrown,
    transposed_bytes,
    ub_bytes,
)
from viewer.core.analysis.tiling.lines import REDUCTIONS, TiledLine, sides_of
from viewer.core.analysis.tiling.liveness import least_live_bytes
from viewer.core.messages import Message
from viewer.core.model.program import Leaf, Operator, Tile, TileRole

_WIDEST_PADDING = 16
"""A side up to this long may be a reduced one, padded."""
_MOST_LEAVES_WALKED = 8


@dataclass(frozen=True)
class Fit:
    """A prediction for one tile."""

    compiles: bool
    spills: bool = False
    reason: str = ""
    """Why it does not compile, or why it spills."""
    buffer: str = ""
    share: float = 0
    """How full the fullest buffer gets."""

    @property
    def fits(self) -> bool:
        return self.compiles and not self.spills


class FitModel:
    """The lines that one tile call governs, with their operands scaled to any other tile."""

    def __init__(self, lines: Sequence[TiledLine], today: Tile) -> None:
        self._lines, self._today = lines, today
        self._leaves = list({use.place: use for line in lines for use in line.leaves}.values())
        uses = [use for leaf in self._leaves for use in leaf.buffers]
        self._capacities = {use.buffer: use.capacity_bytes for use in uses if use.capacity_bytes}
        self._operators = [
            (line, operator, sides)
            for line in lines
            for operator in line.operators
            if line.whole and (sides := sides_of(operator))
        ]
        self.spills = any(use.spills for use in uses if (use.buffer != "UB") == today.is_cube)

    @cached_property
    def reduced_axes(self) -> frozenset[int]:
        return frozenset(reduced_axis(op) for _line, op, _sides in self._operators if op.role in REDUCTIONS)

    @cached_property
    def steps(self) -> Shape:
        """What each side must be a multiple of."""
        if self._today.is_cube:
            step = lcm(FRACTAL, *(padded(1, op.inputs[0].element_bits) for _line, op, _sides in self._operators))
            transposes_a = any(TileRole.TRANSPOSED_LOAD in use.leaf.columns.role for use in self._leaves)
            return step if transposes_a else FRACTAL, step, step
        # Reductions and views need 32 bytes in the last side. A view leaves no trace, so any tensor may have one.
        steps = [1] * len(self._today.sides)
        for line, operator, sides in self._operators:
            step = max(padded(1, tensor.element_bits) for tensor in operator.inputs + operator.outputs[:1])
            steps[-1] = lcm(steps[-1], step, padded(1, line.narrowest_bits))
            if len(sides) < len(steps):
                steps[len(sides) - 1] = lcm(steps[len(sides) - 1], step)
        return tuple(steps)

    def fit(self, tile: Tile) -> Fit:
        if reason := next(self._broken_rules(tile), ""):
            return Fit(False, reason=reason)
        needs = self._cube_needs(tile) if tile.is_cube else self._vector_needs(tile.sides)
        buffer, share = self._fullest(needs)
        if tile == self._today:  # the run knows better than the model
            needs = {name: min(size, self._capacities.get(name, size)) for name, size in needs.items()}
        elif share > 1:
            return Fit(False, False, self._overflow(buffer, needs[buffer]), buffer, share)
        live = {"L1": self._l1_bytes(tile)} if tile.is_cube else {"UB": self._live_bytes(tile.sides)}
        buffer, share = self._fullest(needs | {name: max(size, needs.get(name, 0)) for name, size in live.items()})
        if share > 1:
            reason = Message(
                "about {size} would be alive at once in {buffer}, which holds {capacity}",
                size=units.byte_size(live[buffer]),
                buffer=buffer,
                capacity=units.byte_size(self._capacities[buffer]),
            )
            return Fit(True, True, reason, buffer, share)
        return Fit(True, buffer=buffer, share=share)

    def _fullest(self, needs: Mapping[str, int]) -> tuple[str, float]:
        shares = ((name, size / self._capacities[name]) for name, size in needs.items() if name in self._capacities)
        return max(shares, key=lambda entry: entry[1], default=("", 0))

    def _overflow(self, buffer: str, size: int) -> str:
        return Message(
            "one operation would need {size} of {buffer}, which holds {capacity}",
            size=units.byte_size(size),
            buffer=buffer,
            capacity=units.byte_size(self._capacities[buffer]),
        )

    def _broken_rules(self, tile: Tile) -> Iterator[str]:
        today = self._today
        if tile.is_cube != today.is_cube or not all(tile.shapes) or len(tile.sides) != len(today.sides):
            yield Message("the tile must have {count} side", "the tile must have {count} sides", count=len(today.sides))
        if min(map(min, tile.shapes)) < 1:
            yield Message("each side must be at least 1")
        if tile != today and (not self._capacities or any(line.whole is None for line in self._lines)):
            yield Message("the run does not say how large its operands or its buffers are")
        for side, now, step in zip(tile.sides, today.sides, self.steps, strict=False):
            if side % step and side != now:
                yield Message("{side} is not a multiple of {step}", side=side, step=step)
        for in_l0, *in_l1 in tile.shapes if tile.is_cube else ():
            for side in in_l1:
                if side % in_l0:
                    yield Message("{side} is not a multiple of {step}", side=side, step=in_l0)
        for line, operator, sides in self._operators:
            if operator.role is TileRole.WHOLE_AXIS:
                yield from self._recut_axes(line, operator, sides, tile)

    def _recut_axes(self, line: TiledLine, operator: Operator, sides: Shape, tile: Tile) -> Iterator[str]:
        """The file does not say along which axis it works, so it is the last, or any that is whole today."""
        for axis, (new, now, length) in enumerate(zip(tile.sides, self._today.sides, line.extent, strict=False)):
            is_whole = now >= length
            if new < min(now, length) if is_whole else new != now and axis == len(sides) - 1:
                yield Message("{opcode} may need the side {side} as it is", opcode=operator.opcode, side=now)

    def _cube_needs(self, tile: Tile) -> dict[str, int]:
        needs = dict.fromkeys(("L0A", "L0B", "L0C", "L1"), 0)
        for line, operator, _sides in self._operators:
            m, k, n = clipped(tile.sides, line)
            bits = {tensor.memory: tensor.element_bits for tensor in operator.inputs + operator.outputs}
            elements = {"L0A": padded(m, 16) * k, "L0B": k * n, "L0C": padded(m, 16) * n}
            for buffer, count in elements.items():
                needs[buffer] = max(needs[buffer], count * bits.get(buffer, 0) // 8)
            needs["L1"] = max(needs["L1"], *loaded_bytes(tile, line, operator))
        return needs

    def _l1_bytes(self, tile: Tile) -> int:
        return max((sum(loaded_bytes(tile, line, operator)) for line, operator, _sides in self._operators), default=0)

    def _vector_needs(self, sides: Shape) -> dict[str, int]:
        most = 0
        for line, operator, old in self._operators:
            new = regrown(old, line, sides)
            if operator.role is TileRole.TRANSPOSE:
                most = max(most, transposed_bytes(operator, line, clipped(sides, line)))
            elif operator.role is not TileRole.PAIR:  # which a reduction has only while its axis is cut
                most = max(most, operand_bytes(operator, old, new, self._stays_in_place))
            if operator.role in REDUCTIONS and cuts_of(line, operator, sides) > 1:
                most = max(most, pair_bytes(operator, line, new))
        return {"UB": most}

    @cached_property
    def _stays_in_place(self) -> bool:
        """Whether a result that overwrites its input still would. It may not where tiles are joined or split."""
        wholes = [line.whole for line in self._lines if line.whole]
        axes = zip_longest(*(whole.shape for whole in wholes), fillvalue=0)
        lengths = ({side for side in axis if side > _WIDEST_PADDING} for axis in axes)
        if any(whole.shape != whole.limit for whole in wholes) or any(len(axis) > 1 for axis in lengths):
            return False
        return not any(_moves_within_ub(use.leaf) for use in self._leaves)

    def _live_bytes(self, sides: Shape) -> int:
        return int(self._correction * self._modelled_live_bytes(sides))

    @cached_property
    def _correction(self) -> float:
        """The factor that makes the model agree with the run on whether today's tile spills."""
        modelled, capacity = self._modelled_live_bytes(self._today.sides), self._capacities.get("UB", 0)
        if not modelled or self.spills == (modelled > capacity):
            return 1
        return (capacity + self._tile_bytes(self._today.sides) * self.spills) / modelled

    def _modelled_live_bytes(self, sides: Shape) -> float:
        tile_bytes, cuts = self._tile_bytes(sides), self._most_cuts(sides)
        one_chain = max(self._vector_needs(sides)["UB"], self._tiles_alive * tile_bytes)
        one_chain += 0 if self._stays_in_place else tile_bytes  # the pieces that a tile is joined from
        # A cut reduction holds partial results, and the tiles that its result is applied to wait for it.
        has_more = any(op.role is TileRole.ELEMENTWISE for _line, op, _sides in self._operators)
        if has_more and cuts == 1 < self._most_cuts(self._today.sides):
            return one_chain + tile_bytes  # today's cuts hide whether a tile is kept across the reduction
        partial = log2(cuts)
        return one_chain + tile_bytes * (cuts - 1 + partial if has_more else max(0, partial - 1))

    @cached_property
    def _tiles_alive(self) -> float:
        """How many tiles one tile's way through a task keeps alive. A reduction that is cut today hides that."""
        tile_bytes = self._tile_bytes(self._today.sides)
        if not tile_bytes or self._most_cuts(self._today.sides) > 1:
            return 0
        longest = sorted(self._leaves, key=lambda use: -len(use.leaf.columns.magic))[:_MOST_LEAVES_WALKED]
        return max(least_live_bytes(use.leaf) for use in longest) / tile_bytes

    def _tile_bytes(self, sides: Shape) -> int:
        sizes = (
            ub_bytes(regrown(old, line, sides), max(tensor.element_bits for tensor in op.inputs + op.outputs[:1]))
            for line, op, old in self._operators
        )
        return max(sizes, default=0)

    def _most_cuts(self, sides: Shape) -> int:
        return max((cuts_of(line, op, sides) for line, op, _old in self._operators if op.role in REDUCTIONS), default=1)


def _moves_within_ub(leaf: Leaf) -> bool:
    code, in_ub = leaf.columns, leaf.tensors.memory.equals("UB")
    return bool((code.is_move & code.inputs.any_of(in_ub) & code.outputs.any_of(in_ub)).any())
