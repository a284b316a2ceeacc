"""Finds the kernels in a generated file, and nests each one's statements in its loops and branches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from viewer.core.messages import N_
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto3.ptoas.refusal import NotUnderstoodError
from viewer.core.readers.pypto3.ptoas.statements import ForStatement, IfStatement, Statement, parse_line

MAX_DEPTH = 40
MAX_LINE_LENGTH = 4000
CUT_SHORT = N_("its file ends before it does")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_HEADER = re.compile(r'(?:extern "C" |static |__global__ )*AICORE void (\w+)\((.*)')
_PARAMETER = re.compile(r"(\w+) ?[,)]")
_CORE_GUARD = re.compile(r"#if defined\((__DAV_VEC__|__DAV_CUBE__)\)")
_NEVER_IN_A_PREAMBLE = re.compile(r"# ?(define|undef|if)|(TASSIGN|TLOAD|TSTORE)\b")
_CLOSINGS = ("}", "};")


@dataclass
class CppNode:
    line: int
    statement: Statement
    body: list["CppNode"] = field(default_factory=list)
    otherwise: list["CppNode"] = field(default_factory=list)


class CppFunction(NamedTuple):
    name: str
    parameters: list[str]
    lines: range
    """The numbers of those after its header, up to the next kernel or the end of the file."""


def code_lines(text: str) -> list[str]:
    """The lines without comments or spare space, each at its number. The first is a blank, as numbers start at 1."""
    text = re.sub(r"\r\n?", "\n", text)
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n") or " ", text)
    return ["", *(" ".join(line.split()) for line in text.split("\n"))]


def functions_in(lines: Sequence[str]) -> list[CppFunction]:
    """The kernels. The helpers above them are `inline`, and are none."""
    headers = {number: match for number, line in enumerate(lines) if (match := _HEADER.match(line))}
    ends = [*headers, len(lines)][1:]
    return [
        CppFunction(header[1], _PARAMETER.findall(header[2]), range(number + 1, end))
        for (number, header), end in zip(headers.items(), ends, strict=True)
    ]


def first_stray_line(preamble: Sequence[str]) -> int | None:
    """A line that may change what the kernels mean, or that belongs to a kernel whose header is damaged."""
    return next((number for number, line in enumerate(preamble) if _NEVER_IN_A_PREAMBLE.match(line)), None)


def parse_body(function: CppFunction, lines: Sequence[str]) -> list[CppNode]:
    """Every line is parsed, so what is not understood is found in a branch that is never taken too."""
    parser = _BodyParser()
    number = function.lines.start - 1
    try:
        if not lines[number].endswith("{"):
            raise NotUnderstoodError
        for number in function.lines:
            if not number % 1024:
                checkpoint()
            if lines[number]:
                parser.add(number, lines[number])
    except NotUnderstoodError as refusal:
        is_cut_short = parser.blocks and not any(lines[number + 1 :])
        raise NotUnderstoodError(CUT_SHORT if is_cut_short else refusal.why, number) from None
    if parser.blocks:
        last = max(number for number in range(function.lines.stop) if lines[number])
        raise NotUnderstoodError(N_("a block in it is never closed") if any(lines[last + 1 :]) else CUT_SHORT, last)
    return parser.body


def every_node(nodes: Sequence[CppNode]) -> Iterator[CppNode]:
    for node in nodes:
        yield node
        if node.body or node.otherwise:
            yield from every_node(node.body + node.otherwise)


class _BodyParser:
    def __init__(self) -> None:
        self.body: list[CppNode] = []
        self.blocks = [self.body]
        """Those that are open, outermost first."""
        self._core = ""
        self._has_returned = False

    def add(self, number: int, text: str) -> None:
        if not self.blocks or len(text) > MAX_LINE_LENGTH:
            raise NotUnderstoodError
        if text in _CLOSINGS:
            self.blocks.pop()
        elif text.startswith("#"):
            self._guard(text)
        elif self._has_returned:
            raise NotUnderstoodError
        elif text == "return;" and len(self.blocks) == 1:
            self._has_returned = True
        elif text == "} else {" and len(self.blocks) > 1:
            opener = self.blocks[-2][-1]
            if not isinstance(opener.statement, IfStatement) or self.blocks[-1] is not opener.body:
                raise NotUnderstoodError
            self.blocks[-1] = opener.otherwise
        else:
            for statement in parse_line(text):
                self._append(CppNode(number, statement))

    def _append(self, node: CppNode) -> None:
        self.blocks[-1].append(node)
        if isinstance(node.statement, ForStatement | IfStatement):
            self.blocks.append(node.body)
            if len(self.blocks) > MAX_DEPTH + 1:
                raise NotUnderstoodError(N_("its blocks are nested over 40 deep, which is the limit"))

    def _guard(self, directive: str) -> None:
        if guard := _CORE_GUARD.fullmatch(directive):
            if self._core not in ("", guard[1]):
                raise NotUnderstoodError(N_("it mixes cube and vector code"))
            self._core = guard[1]
        elif directive != "#endif" or not self._core:
            raise NotUnderstoodError
