"""Cuts one of PyPTO 3's dumps into its functions. It looks like Python, and is never run.

Python's own parser would hold the window up for a quarter of a second on each dump, and refuse any new syntax.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.pass_dumps import DumpedText
from viewer.core.progress import blocks

_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.?)*(?:"|$)|'(?:[^'\\]|\\.?)*(?:'|$)|#.*""")
_DEF = re.compile(r"def\s+(\w+)\s*\(")


def parse_texts(path: Path, text: bytes) -> dict[str, DumpedText]:
    """Each function with its decorators, by name. One that is defined inside another stays a part of that."""
    if b"\0" in text:
        raise InputError(path, N_("it has a run of NUL bytes"))
    functions: dict[str, list[list[str]]] = {}
    decorators: list[list[str]] = []
    counts: dict[str, int] = {}
    name, margin = "", 0
    for statement in _statements(path, text.decode(errors="replace").splitlines()):
        start = statement[0].lstrip()
        indent = len(statement[0]) - len(start)
        if name and indent > margin:
            functions[name].append(statement)
            counts[name] += not start.startswith(("else:", "#"))
        elif start.startswith("@"):
            name, decorators = "", [*decorators, statement]
        elif found := _DEF.match(start):
            name, margin = found[1], indent
            functions.setdefault(name, []).extend([*decorators, statement])
            counts.setdefault(name, 0)
            decorators = []
        elif not start.startswith("#"):
            name, decorators = "", []
    if not functions:
        raise InputError(path, N_("it defines no function"))
    if decorators or (name and not counts[name]):
        raise InputError(path, N_("it breaks off"))
    return {name: DumpedText(_dedented(statements), counts[name]) for name, statements in functions.items()}


def _statements(path: Path, lines: list[str]) -> Iterator[list[str]]:
    """The lines of each. A statement goes on for as long as a bracket is open."""
    statement: list[str] = []
    depth = 0
    for block in blocks(len(lines), 256):
        for line in filter(str.strip, lines[block.start : block.stop]):
            code = _STRING_OR_COMMENT.sub("", line)
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            statement.append(line.rstrip())
            if depth <= 0:
                yield statement
                statement, depth = [], 0
    if statement:
        raise InputError(path, N_("it breaks off"))


def _dedented(statements: list[list[str]]) -> tuple[str, ...]:
    first = statements[0][0]
    margin = first[: len(first) - len(first.lstrip())]
    return tuple(line.removeprefix(margin) for statement in statements for line in statement)
