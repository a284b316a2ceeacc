"""What a kernel's Python source says about its tiles and its options. It is parsed, and never run."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from viewer.core.analysis.tiling.syntax import Function, ParsedFile, called_name
from viewer.core.analysis.tiling.tile_calls import SETTERS, TileCall
from viewer.core.model.edits import Edit, OptionChange, OptionValue
from viewer.core.progress import checkpoint

_DEEPEST_CALL = 6
_SCOPED_LOOPS = ("loop", "loop_unroll")
"""A setting made in the body of one of PyPTO's loops ends with it."""


@dataclass(frozen=True)
class OptionUse:
    """Where a kernel sets an option."""

    source: str
    text: str
    value: Any
    """None if it is no literal."""


def place_of(source: str) -> tuple[str, int]:
    """The file and the line of `file:line`."""
    file, _colon, number = source.rpartition(":")
    return (file, int(number)) if number.isascii() and number.isdigit() and len(number) < 10 else ("", 0)


def is_library(file: str) -> bool:
    """Whether it is PyPTO's own. The operators of a composite, such as `pypto.sigmoid`, name a line there."""
    return bool(re.search(r"(^|/)pypto/(operator|op/\w+|experimental|tensor)\.py$", file))


class KernelSource:
    """The files that a run names. `read` gives one's text, or None."""

    def __init__(self, read: Callable[[str], str | None] = lambda _file: None) -> None:
        self._read = read
        self._files: dict[str, ParsedFile | None] = {}
        self._ran: set[ast.AST] = set()

    def can_read(self, file: str) -> bool:
        return self._parsed(file) is not None

    def note_run(self, sources: Iterable[str]) -> None:
        """Be told the lines that a run names, so that the functions of other kernels are left aside."""
        for file, statement in map(self._statement_at, sorted(sources)):
            if file and statement:
                self._ran.add(statement if isinstance(statement, Function) else file.scope_of(statement))

    def holds_operator(self, source: str) -> bool:
        """Whether an operator can have come from this line."""
        statement = self._statement_at(source)[1]
        return statement is not None and _computes(statement)

    def tile_calls_before(self, source: str, is_cube: bool) -> list[list[TileCall]]:
        """For each way to an operator's line, the calls that may be the last before it. Branches give several."""
        file, statement = self._statement_at(source)
        if file is None or statement is None:
            return []
        return _Search([each for each in self._files.values() if each], self._ran, is_cube).ways_to(file, statement)

    def option(self, near: str, name: str) -> OptionUse | None:
        """How the kernel that holds the line `near` sets an option, if its source shows that it does."""
        if (found := self._option(near, name)) is None:
            return None
        file, key, value = found
        literal = None
        with suppress(ValueError, TypeError, RecursionError):
            literal = ast.literal_eval(file.definition(value) or value if isinstance(value, ast.Name) else value)
        return OptionUse(file.source_of(key), file.text_of(_span(key, value)), literal)

    def option_edit(self, near: str, name: str, value: OptionValue, group: str = "pass_options") -> Edit | None:
        """The edit that gives an option a value in the kernel that holds the line `near`, if it is plain where."""
        text, today = repr(value if isinstance(value, int) else dict(value)).replace("'", '"'), self.option(near, name)
        change = OptionChange(name, today.value if today else None, value)
        if found := self._option(near, name):
            file, key, old = found
            entry = _span(key, old)
            return Edit(file.source_of(key), file.text_of(entry), file.text_of(entry, {old: text}), change)
        kernels = self._kernels(near)
        if len(kernels) != 1:
            return None
        file, _function, decorator = kernels[0]
        written, entry_text = file.text_of(decorator), f'"{name}": {text}'
        if not isinstance(decorator, ast.Call):
            new = f"{written}({group}={{{entry_text}}})"
        elif options := next((each.value for each in decorator.keywords if each.arg == group), None):
            inner = file.text_of(options)
            if isinstance(options, ast.Dict):
                merged = f"{{{entry_text}{', ' * bool(options.keys)}{inner[1:]}"
            else:
                merged = f"{{**({inner} or {{}}), {entry_text}}}"
            new = file.text_of(decorator, {options: merged})
        elif any(each.arg is None for each in decorator.keywords):
            return None  # the options may be among those that are unpacked
        elif decorator.keywords:
            first = decorator.keywords[0]
            gap = ", " if first.lineno == decorator.lineno else ",\n" + " " * first.col_offset
            new = file.text_of(decorator, {first: f"{group}={{{entry_text}}}{gap}{file.text_of(first)}"})
        else:
            new = f"{written[:-1]}{group}={{{entry_text}}})"
        return Edit(file.source_of(decorator), written, new, change)

    def _parsed(self, file: str) -> ParsedFile | None:
        if file not in self._files:
            checkpoint()
            self._files[file] = None
            if file.endswith(".py") and (text := self._read(file)) is not None:
                with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                    self._files[file] = ParsedFile(file, text)
        return self._files[file]

    def _statement_at(self, source: str) -> tuple[ParsedFile | None, ast.stmt | None]:
        name, number = place_of(source)
        file = self._parsed(name)
        return file, file.statement_at(number) if file else None

    def _functions_around(self, near: str) -> list[tuple[ParsedFile, Function]]:
        """The function that holds a line, and then those that call it, up to the kernel."""
        file, statement = self._statement_at(near)
        if file is None or statement is None or not isinstance(first := file.scope_of(statement), Function):
            return []
        found, files = [(file, first)], self._files.values()
        for file, function in found:  # it grows
            if _jit_of(function) is None:
                outer = [(other, other.scope_of(call)) for other, call in _callers(file, function, files, self._ran)]
                outer.append((file, file.scope_of(function)))
                found += [
                    (f, scope)
                    for f, scope in dict.fromkeys(outer)
                    if isinstance(scope, Function) and (f, scope) not in found
                ]
        return found

    def _kernels(self, near: str) -> list[tuple[ParsedFile, Function, ast.expr]]:
        around = self._functions_around(near)
        return [(file, function, jit) for file, function in around if (jit := _jit_of(function))]

    def _option(self, near: str, name: str) -> tuple[ParsedFile, ast.expr | ast.keyword, ast.expr] | None:
        """The key and the value that win: the last before the line, nearest to it."""
        if len(self._kernels(near)) > 1:
            return None
        for place, (file, function) in enumerate(self._functions_around(near)):
            # A decorator's options may be kept in a variable.
            names = [each for top in function.decorator_list for each in ast.walk(top) if isinstance(each, ast.Name)]
            tops = [function, *filter(None, map(file.definition, names))]
            entries = [entry for top in tops for entry in _entries(top, name)]
            entries = [entry for entry in entries if place or entry[0].lineno <= place_of(near)[1]]
            if entries:
                return file, *max(entries, key=lambda entry: entry[0].lineno)
        return None


class _Search:
    """Walks backwards from a statement to the tile calls of one kind that may be in force there."""

    def __init__(self, files: Sequence[ParsedFile], scopes_that_ran: Collection[ast.AST], is_cube: bool) -> None:
        self._files, self._ran, self._setter = files, scopes_that_ran, SETTERS[is_cube]
        self._left_by: dict[ast.AST, tuple[list[TileCall], bool]] = {}
        self._ways_into: dict[ast.AST, list[tuple[TileCall, ...]]] = {}

    def ways_to(self, file: ParsedFile, node: ast.AST, depth: int = 0) -> list[list[TileCall]]:
        found: list[TileCall] = []
        for parent in file.ancestors(node):
            blocks = (getattr(parent, name, None) for name in ("body", "orelse", "finalbody"))
            earlier = (block[: block.index(node)] for block in blocks if isinstance(block, list) and node in block)
            calls, is_sure = self._left_by_block(file, next(earlier, []), depth)
            found += calls
            if is_sure:
                return [found]
            if isinstance(parent, Function) and _jit_of(parent) is None and depth < _DEEPEST_CALL:
                if parent not in self._ways_into:
                    self._ways_into[parent] = []  # which ends a recursion
                    callers = _callers(file, parent, self._files, self._ran)
                    ways = (tuple(way) for other, call in callers for way in self.ways_to(other, call, depth + 1))
                    self._ways_into[parent] = list(dict.fromkeys(ways))
                if self._ways_into[parent]:
                    return [[*found, *way] for way in self._ways_into[parent]]
            node = parent
        return [found]

    def _left_by_block(self, file: ParsedFile, block: Sequence[ast.stmt], depth: int) -> tuple[list[TileCall], bool]:
        """The calls that may be the last in some statements, and whether one of them surely runs."""
        found: list[TileCall] = []
        for statement in reversed(block):
            if statement not in self._left_by:
                self._left_by[statement] = [], False  # which ends a recursion
                self._left_by[statement] = self._left_by_statement(file, statement, depth)
            calls, is_sure = self._left_by[statement]
            found += calls
            if is_sure:
                return list(dict.fromkeys(found)), True
        return list(dict.fromkeys(found)), False

    def _left_by_statement(self, file: ParsedFile, statement: ast.stmt, depth: int) -> tuple[list[TileCall], bool]:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return [], False
            case ast.For(iter=ast.Call() as steps) if called_name(steps) in _SCOPED_LOOPS:
                return [], False
            case ast.For(body=body) | ast.While(body=body) | ast.With(body=body) | ast.Try(body=body):
                return self._left_by_block(file, body, depth)
            case ast.If(body=body, orelse=orelse):
                branches = [self._left_by_block(file, block, depth) for block in (body, orelse)]
                return [call for calls, _sure in branches for call in calls], all(sure for _calls, sure in branches)
        calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset), reverse=True):
            if called_name(call) == self._setter:
                return [TileCall(file, call)], not isinstance(statement, ast.Match)
            helpers = [(other, each) for other in self._files for each in other.functions.get(_own_name(call), ())]
            if len(helpers) == 1 and depth < _DEEPEST_CALL and _jit_of(helpers[0][1]) is None:
                left, is_sure = self._left_by_block(helpers[0][0], helpers[0][1].body, depth + 1)
                if left:
                    return left, is_sure
        return [], False


def _own_name(call: ast.Call) -> str:
    """Empty for one of PyPTO's or torch's functions, whose name a kernel may well share."""
    owner = getattr(getattr(call.func, "value", None), "id", "")
    return "" if owner in ("pypto", "torch") else called_name(call)


def _callers(
    home: ParsedFile, function: Function, files: Iterable[ParsedFile | None], ran: Collection[ast.AST]
) -> list[tuple[ParsedFile, ast.Call]]:
    """Its calls, but for those in a kernel that did not run."""
    calls = [(file, call) for file in files if file for call in file.calls.get(function.name, ())]
    calls = [(file, call) for file, call in calls if is_library(home.name) or _own_name(call)]
    is_known = any(isinstance(scope, Function) and _jit_of(scope) for scope in ran)

    def may_have_run(file: ParsedFile, call: ast.Call) -> bool:
        kernels = [scope for scope in file.ancestors(call) if isinstance(scope, Function) and _jit_of(scope)]
        return not (is_known and kernels) or kernels[0] in ran

    return [(file, call) for file, call in calls if may_have_run(file, call)]


def _jit_of(function: Function) -> ast.expr | None:
    """The decorator that makes a function a kernel."""
    for decorator in function.decorator_list:
        name = decorator.func if isinstance(decorator, ast.Call) else decorator
        if getattr(name, "attr", getattr(name, "id", "")) == "jit":
            return decorator
    return None


def _computes(statement: ast.stmt) -> bool:
    """Whether an operator can have come from it."""
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Return):
        return isinstance(statement, ast.If | ast.For | ast.With)
    nodes = list(ast.walk(statement))
    calls = [node for node in nodes if isinstance(node, ast.Call) and not called_name(node).startswith("set_")]
    operators = ast.BinOp | ast.UnaryOp | ast.Compare | ast.AugAssign | ast.Subscript | ast.Attribute
    is_a_setting = isinstance(statement, ast.Expr) and not calls
    return not is_a_setting and (bool(calls) or any(isinstance(node, operators) for node in nodes))


def _entries(top: ast.AST, name: str) -> Iterator[tuple[ast.expr | ast.keyword, ast.expr]]:
    """Each `name=value` and `"name": value` in a node."""
    for node in ast.walk(top):
        if isinstance(node, ast.keyword) and node.arg == name:
            yield node, node.value
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            yield from ((key, value) for key, value in pairs if isinstance(key, ast.Constant) and key.value == name)


def _span(first: ast.expr | ast.keyword, last: ast.expr) -> ast.expr:
    """A node that covers both."""
    return ast.Constant(
        None,
        lineno=first.lineno,
        col_offset=first.col_offset,
        end_lineno=last.end_lineno,
        end_col_offset=last.end_col_offset,
    )
