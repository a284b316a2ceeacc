"""Follows a kernel's loops and branches, and lists what the core issues.

Two turns of a loop show every race between turns, unless its turns differ: a tile moves, or a branch is first taken
later on. Only then are more turns followed. A condition that only a run can decide is taken to be as `guess` says.
"""

from collections.abc import Sequence
from contextlib import suppress

from viewer.core.messages import N_
from viewer.core.model.kernel_code import Does
from viewer.core.model.kernel_draft import ByteRange, KernelDraft
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto3.ptoas.expressions import Expression, converted
from viewer.core.readers.pypto3.ptoas.functions import CppNode, every_node
from viewer.core.readers.pypto3.ptoas.instructions import effect_of
from viewer.core.readers.pypto3.ptoas.refusal import NotUnderstoodError
from viewer.core.readers.pypto3.ptoas.statements import (
    Assignment,
    ForStatement,
    IfStatement,
    Inert,
    Sync,
    TileDeclaration,
    TileInstruction,
    TilePlacement,
)

MAX_REPEATED_STATEMENTS = 100_000
"""How many statements unrolling may add to a kernel."""
_TOO_LONG = N_("its loops unroll to over 100,000 statements, which is the limit")
_HIGHEST_ADDRESS = 1 << 32
_FEW_TURNS, _MANY_TURNS = (2, 2), (64, 8)
"""The most turns of a loop whose count is known, and the turns of any other."""


def unroll(body: Sequence[CppNode], parameters: Sequence[str], file: str, *, guess: bool) -> "Unrolled":
    short = Unrolled(body, parameters, file, _FEW_TURNS, guess)
    if short.has_cut_a_loop and (short.line_moving_a_tile or short.unreached):
        with suppress(_TooLongError):
            long = Unrolled(body, parameters, file, _MANY_TURNS, guess)
            if short.line_moving_a_tile or long.unreached != short.unreached:
                return long
            short.has_cut_a_loop = long.has_cut_a_loop
            return short
        if short.line_moving_a_tile:
            raise _TooLongError(_TOO_LONG, short.line_moving_a_tile)
    return short


class _TooLongError(NotUnderstoodError):
    pass


class Unrolled:
    def __init__(
        self, body: Sequence[CppNode], parameters: Sequence[str], file: str, turns: tuple[int, int], guess: bool
    ) -> None:
        self.draft = KernelDraft()
        self.has_cut_a_loop = False
        self._guessed_away: set[int] = set()
        self.line_moving_a_tile = 0
        """The first line that gives its tile another address than it did before, or 0."""
        nodes = list(every_node(body))
        self.unreached = {node.line for node in nodes if isinstance(node.statement, TileInstruction)}
        """Lines of instructions."""
        self._file, self._turns, self._guess = file, turns, guess
        self._steps_left = len(nodes) + MAX_REPEATED_STATEMENTS
        self._values: dict[str, int | None] = dict.fromkeys(parameters)
        self._types: dict[str, str] = {}
        self._tiles: dict[str, TileDeclaration] = {}
        self._places: dict[str, ByteRange] = {}
        self._address_by_line: dict[int, int] = {}
        self._popped = 0
        self._follow(body)

    @property
    def left_to_a_run(self) -> set[int]:
        """The lines of instructions that were not reached, though a run might reach them."""
        return self.unreached if self.has_cut_a_loop else self.unreached & self._guessed_away

    def _follow(self, nodes: Sequence[CppNode]) -> None:
        for node in nodes:
            try:
                self._count_a_step()
                self._carry_out(node)
            except NotUnderstoodError as refusal:
                refusal.line = refusal.line or node.line
                raise

    def _count_a_step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooLongError(_TOO_LONG)
        if not self._steps_left % 1024:
            checkpoint()

    def _carry_out(self, node: CppNode) -> None:
        match statement := node.statement:
            case Assignment():
                self._assign(statement)
            case Inert():
                self._require_scalars(statement.variables)
                if statement.declares:
                    self._declare(statement.declares, "")
            case TileDeclaration():
                self._tiles[statement.name] = statement
                self._places.pop(statement.name, None)
                self._values.pop(statement.name, None)
            case TilePlacement():
                self._place(statement, node.line)
            case TileInstruction():
                self._issue(statement, node.line)
            case Sync(Does.BARRIER, name, (pipe, _)):
                self.draft.barrier(node.line, name, pipe, f"{self._file}:{node.line}")
            case Sync(does, name, pipes, event):
                self.draft.flag(does, node.line, name, pipes, event, f"{self._file}:{node.line}")
            case ForStatement():
                self._repeat(statement, node.body)
            case IfStatement():
                self._branch(statement, node)

    def _branch(self, statement: IfStatement, node: CppNode) -> None:
        holds = self._value(statement.condition)
        if holds is None:
            holds = self._guess
            if node.line not in self._guessed_away:
                skipped = every_node(node.otherwise if holds else node.body)
                self._guessed_away |= {node.line, *(each.line for each in skipped)}
        self._follow(node.body if holds else node.otherwise)

    def _require_scalars(self, variables: frozenset[str]) -> None:
        """A tile in an expression could be read or written through it."""
        if not self._values.keys() >= variables:
            raise NotUnderstoodError

    def _value(self, expression: Expression) -> int | None:
        self._require_scalars(expression.variables)
        return expression.value(self._values)

    def _declare(self, name: str, type_name: str) -> None:
        if name in self._tiles:
            raise NotUnderstoodError
        self._types[name], self._values[name] = type_name, None

    def _assign(self, assignment: Assignment) -> None:
        name, type_name, expression = assignment
        value = self._value(expression) if expression else None
        if type_name:
            self._declare(name, type_name)
        self._require_scalars(frozenset([name]))
        self._values[name] = converted(value, self._types.get(name, ""))

    def _repeat(self, loop: ForStatement, body: Sequence[CppNode]) -> None:
        self._assign(loop.start)
        counter, (most_turns, assumed_turns), turn = loop.start.name, self._turns, 0
        while (goes_on := self._value(loop.condition)) != 0:
            if turn >= (assumed_turns if goes_on is None else most_turns):
                self.has_cut_a_loop = True
                self._forget_what_is_assigned_in(body)
                return
            self._count_a_step()
            self._follow(body)
            now, step = self._values[counter], self._value(loop.step)
            self._values[counter] = None if now is None or step is None else converted(now + step, loop.start.type_name)
            turn += 1

    def _forget_what_is_assigned_in(self, body: Sequence[CppNode]) -> None:
        """The turns that were left out would have changed it."""
        for node in every_node(body):
            self._count_a_step()
            if isinstance(node.statement, Assignment) and node.statement.name in self._values:
                self._values[node.statement.name] = None

    def _place(self, placement: TilePlacement, line: int) -> None:
        tile, address = self._tiles.get(placement.tile), self._value(placement.address)
        if tile is None:
            raise NotUnderstoodError
        if address is None or not 0 <= address < _HIGHEST_ADDRESS:
            raise NotUnderstoodError(N_("a tile's address is not a constant"))
        if self._address_by_line.setdefault(line, address) != address:
            self.line_moving_a_tile = self.line_moving_a_tile or line
        self._places[tile.name] = _range_of(tile, tile.buffer, address)

    def _issue(self, instruction: TileInstruction, line: int) -> None:
        tiles = []
        for argument in instruction.arguments:
            if isinstance(argument, Expression):
                self._require_scalars(argument.variables)
            elif argument in self._tiles:
                tiles.append(self._tiles[argument])
            else:
                self._require_scalars(frozenset([argument]))
        pipe, reads, writes = effect_of(instruction.name, [tile.buffer for tile in tiles])
        if instruction.name == "TPOP":  # the queue between the cores chooses the address, and guards its slots itself
            self._popped += 1
            self._places[tiles[0].name] = _range_of(tiles[0], f"{tiles[0].buffer} (TPOP {self._popped})", 0)
        if any(tile.name not in self._places for tile in tiles):
            raise NotUnderstoodError(N_("a tile is used before it has an address"))
        read, written = ([self._places[tiles[place].name] for place in places] for places in (reads, writes))
        self.draft.operate(line, instruction.name, (pipe, pipe), read, written, source=f"{self._file}:{line}")
        self.unreached.discard(line)


def _range_of(tile: TileDeclaration, buffer: str, address: int) -> ByteRange:
    return ByteRange(buffer, address, address + tile.size_bytes, tensor=f"{tile.name} {tile.description}")
