"""Parses one line of a kernel. ptoas writes a statement to a line, and any line of an unknown form is refused."""

import re
from functools import lru_cache
from typing import NamedTuple

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE
from viewer.core.model.kernel_code import CorePipe, Does
from viewer.core.readers.pypto3.ptoas.expressions import Expression, parse_expression, parse_expressions
from viewer.core.readers.pypto3.ptoas.instructions import BUFFERS, INSTRUCTIONS
from viewer.core.readers.pypto3.ptoas.refusal import NotUnderstoodError

TAIL = "ptoas_auto_sync_tail"
_ELEMENT_BYTES = {f"{sign}int{8 * size}_t": size for sign in ("", "u") for size in (1, 2, 4, 8)}
_ELEMENT_BYTES |= {"float": 4, "half": 2, "bfloat16_t": 2, "float8_e4m3_t": 1, "float8_e5m2_t": 1, "hifloat8_t": 1}
_PIPES = {f"PIPE_{pipe.name}": pipe for pipe in CorePipe}
_HARMLESS_CALLS = ("set_mask_norm", "set_vector_mask", "dcci", "dsb", "PTOAS__DCCI_SINGLE_CACHE_LINE", "TFREE")
"""They touch no tile, and order no pipes."""

_TEMPLATE = r"<[\w\s:,<>-]*>"
_TILE = re.compile(
    r"(?:pto::)?Tile<(?:pto::)?TileType::(\w+), ?(\w+), ?(\d{1,9}), ?(\d{1,9})(?:,[\w\s:,-]*)?> (\w+)"
    rf"(?:(?: = (?:pto::)?Tile{_TEMPLATE})?\((.*)\))?;"
)
_DESCRIPTOR_TYPE = rf"(?:pto::)?(?:GlobalTensor|Shape|Stride|TPipe){_TEMPLATE}"
_DESCRIPTOR = re.compile(rf"(?:auto|{_DESCRIPTOR_TYPE}) (\w+)(?:(?: = {_DESCRIPTOR_TYPE})?\((.*)\))?;")
_SCALAR = re.compile(r"(?:const |constexpr )?(?:__gm__ )?(?!(?:goto|return|using) )([\w:]+\*?) (\w+)(?: = (.+))?;")
_ASSIGNMENT = re.compile(r"(\w+) = (.+);")
_GLOBAL_WRITE = re.compile(r"(\(?\w+\)?\[[^=]+\]) = (.+);")
_VALID_SHAPE = re.compile(r"\w+\.SetValidShape\((.*)\);")
_CALL = re.compile(rf"(?:pto::)?(\w+)(?:{_TEMPLATE})?\((.*)\);")
_FLAG = re.compile(r"(\w+), ?(\w+), ?EVENT_ID(\d{1,2})")
_FOR = re.compile(r"for \((\w+) (\w+) = ([^;]+); ([^;]+); (?:\2 \+= ([^;]+)|\+\+\2|\2\+\+)\) \{")
_IF = re.compile(r"if \((.+)\) \{")
_ALIAS = re.compile(r"using \w+ = \w+;")


class TileDeclaration(NamedTuple):
    name: str
    buffer: str
    size_bytes: int
    description: str


class Assignment(NamedTuple):
    name: str
    type_name: str
    """Empty unless it declares the variable."""
    expression: Expression | None


class TilePlacement(NamedTuple):
    tile: str
    address: Expression


class TileInstruction(NamedTuple):
    name: str
    arguments: tuple[str | Expression, ...]
    """A bare name, which may be a tile's, is a string."""


class Sync(NamedTuple):
    does: Does
    name: str
    pipes: tuple[int, int]
    event: int = NONE


class Inert(NamedTuple):
    """It does nothing on the chip's buffers, provided that none of these variables is a tile."""

    variables: frozenset[str]
    declares: str = ""


class ForStatement(NamedTuple):
    start: Assignment
    condition: Expression
    step: Expression


class IfStatement(NamedTuple):
    condition: Expression


Statement = TileDeclaration | Assignment | TilePlacement | TileInstruction | Sync | Inert | ForStatement | IfStatement


@lru_cache(maxsize=1 << 14)  # kernels repeat each other's lines
def parse_line(text: str) -> tuple[Statement, ...]:
    if match := _CALL.fullmatch(text):
        return _call(match[1], match[2].strip())
    if match := _TILE.fullmatch(text):
        space, element, rows, columns, name, arguments = match.groups("")
        if space not in BUFFERS or element not in _ELEMENT_BYTES:
            raise NotUnderstoodError(N_("a tile has a memory or a data type that is not known"))
        size_bytes = int(rows) * int(columns) * _ELEMENT_BYTES[element]
        return _inert(arguments), TileDeclaration(name, BUFFERS[space], size_bytes, f"[{rows}, {columns}] {element}")
    if match := _DESCRIPTOR.fullmatch(text):
        return (_inert(match[2] or "", declares=match[1]),)
    if match := _SCALAR.fullmatch(text):
        return (Assignment(match[2], match[1], parse_expression(match[3]) if match[3] else None),)
    if match := _ASSIGNMENT.fullmatch(text):
        return (Assignment(match[1], "", parse_expression(match[2])),)
    if match := _GLOBAL_WRITE.fullmatch(text) or _VALID_SHAPE.fullmatch(text):
        return (_inert(", ".join(match.groups())),)
    if match := _FOR.fullmatch(text):
        start, condition, step = (parse_expression(piece or "1") for piece in match.group(3, 4, 5))
        return (ForStatement(Assignment(match[2], match[1], start), condition, step),)
    if match := _IF.fullmatch(text):
        return (IfStatement(parse_expression(match[1])),)
    if text == ";" or _ALIAS.fullmatch(text):
        return ()
    raise NotUnderstoodError


def _inert(expressions: str, declares: str = "") -> Inert:
    return Inert(frozenset().union(*(each.variables for each in parse_expressions(expressions))), declares)


def _call(name: str, arguments: str) -> tuple[Statement, ...]:
    if name in INSTRUCTIONS:
        texts = (text.strip() for text in arguments.split(","))
        return (
            TileInstruction(name, tuple(text if text.isidentifier() else parse_expression(text) for text in texts)),
        )
    if name == "TASSIGN":
        tile, _, address = arguments.partition(",")
        return (TilePlacement(tile.strip(), parse_expression(address)),)
    if name in ("set_flag", "wait_flag") and (flag := _FLAG.fullmatch(arguments)):
        does = Does.SET_FLAG if name == "set_flag" else Does.WAIT_FLAG
        return (Sync(does, name, (_pipe(flag[1]), _pipe(flag[2])), int(flag[3])),)
    if name == "pipe_barrier":
        pipe = NONE if arguments == "PIPE_ALL" else _pipe(arguments)
        return (Sync(Does.BARRIER, name, (pipe, pipe)),)
    if name == TAIL and arguments in ("", "PTOAutoSyncTailMode::kBarrierAll"):
        return (Sync(Does.BARRIER, name, (NONE, NONE)),)
    if name == TAIL and arguments == "PTOAutoSyncTailMode::kSetWaitMte3ToSEvent0":
        return tuple(Sync(does, name, (CorePipe.MTE3, CorePipe.S), 0) for does in (Does.SET_FLAG, Does.WAIT_FLAG))
    if name in _HARMLESS_CALLS:
        return (_inert(arguments),)
    raise NotUnderstoodError


def _pipe(name: str) -> CorePipe:
    if name not in _PIPES:
        raise NotUnderstoodError
    return _PIPES[name]
