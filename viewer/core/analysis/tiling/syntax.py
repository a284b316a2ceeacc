"""A parsed Python file, with what is needed to quote it and to follow its names. It is never run."""

from __future__ import annotations

import ast
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_MOST_NAMES_FOLLOWED, _LARGEST = 8, 1 << 40


def called_name(call: ast.Call) -> str:
    """`f` for both `f()` and `module.f()`."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


class ParsedFile:
    def __init__(self, name: str, text: str) -> None:
        """Raises what `ast.parse` does."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as for a bad escape, which is not ours to report
            self.tree = ast.parse(text)
        self.name, self._lines = name, text.encode().split(b"\n")
        self.parent: dict[ast.AST, ast.AST] = {}
        self.functions: dict[str, list[Function]] = {}
        self.calls: dict[str, list[ast.Call]] = {}
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = {}
        for node in ast.walk(self.tree):  # parents come first
            self.parent |= dict.fromkeys(ast.iter_child_nodes(node), node)
            if isinstance(node, Function):
                self.functions.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.Call):
                self.calls.setdefault(called_name(node), []).append(node)
            elif isinstance(node, ast.arg):
                self._bindings.setdefault((self.scope_of(node), node.arg), []).append(node)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._bindings.setdefault((self.scope_of(node), node.id), []).append(node)
            elif isinstance(node, ast.Global):
                for changed in node.names:
                    self._bindings.setdefault((self.tree, changed), []).append(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The function that holds it, or else the module."""
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), self.tree)

    def statement_at(self, number: int) -> ast.stmt | None:
        """The innermost that covers a line."""
        found, node = None, self.tree
        while True:
            children = (child for child in _statements_in(node) if child.lineno <= number <= (child.end_lineno or 0))
            if (inner := next(children, None)) is None:
                return found
            found = node = inner  # type: ignore[assignment]

    def source_of(self, node: ast.expr | ast.keyword | ast.stmt) -> str:
        return f"{self.name}:{node.lineno}"

    def text_of(self, node: Any, replacing: Mapping[Any, str] | None = None) -> str:
        """As it is written, but for the nodes in it that are replaced."""
        at, pieces = (node.lineno, node.col_offset), []
        for inner in sorted(replacing or (), key=lambda inner: (inner.lineno, inner.col_offset)):
            pieces += [self._between(at, (inner.lineno, inner.col_offset)), (replacing or {})[inner]]
            at = inner.end_lineno, inner.end_col_offset
        return "".join([*pieces, self._between(at, (node.end_lineno, node.end_col_offset))])

    def _between(self, begin: tuple[int, int], end: tuple[int, int]) -> str:
        lines = self._lines[begin[0] - 1 : end[0]]
        lines[-1] = lines[-1][: end[1]]
        return b"\n".join(lines)[begin[1] :].decode()

    def definition(self, name: ast.Name) -> ast.expr | None:
        """What a name stands for, if it is assigned just once."""
        scopes = [each for each in self.ancestors(name) if isinstance(each, Function | ast.Module)]
        bindings = next(filter(None, (self._bindings.get((scope, name.id)) for scope in scopes)), [])
        if len(bindings) != 1:
            return None
        target = bindings[0]
        match self.parent[target]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value):
                return value
            case ast.Tuple(elts=targets) as pack:
                values = getattr(self.parent[pack], "value", None)
                if isinstance(values, ast.Tuple) and len(values.elts) == len(targets):
                    return next(value for each, value in zip(targets, values.elts, strict=True) if each is target)
        return None

    def number(self, node: ast.expr | None, depth: int = 0) -> int | None:
        """An expression's value, if it is arithmetic on constants."""
        match node:
            case _ if depth > _MOST_NAMES_FOLLOWED:
                return None
            case ast.Constant(value=int(value)):
                return value if abs(value) < _LARGEST else None
            case ast.Name():
                return self.number(self.definition(node), depth + 1)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                first, second = self.number(left, depth + 1), self.number(right, depth + 1)
                return _ARITHMETIC[type(op)](first, second) if first is not None and second else None
        return None


def _statements_in(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _statements_in(child)
