"""The scalar expressions of generated code, as far as addresses, loop bounds and conditions need them."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from viewer.core.readers.pypto3.ptoas.refusal import NotUnderstoodError

Values = Mapping[str, int | None]
"""By variable. None is anything but a whole number that is known before the kernel runs."""
_Compute = Callable[[Values], int | None]

_INTEGERS = {f"{sign}int{bits}_t": (bits, not sign) for sign in ("", "u") for bits in (8, 16, 32, 64)}
_INTEGERS |= {"int": (32, True), "unsigned": (32, False), "size_t": (64, False)}
"""Each type's bits, and whether it is signed."""
_TYPE = re.compile(r"\w+_t|int|unsigned|bool|half|float|double|__gm__|void")
_TOKEN = re.compile(r"0[xX]\w+|\d[\d.]*(?:[eE][-+]?\d+)?\w*|\w+(?:::\w+)*|<<|>>|[<>=!]=|&&|\|\||\+\+|--|\S")
_WHOLE_NUMBER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0|[1-9]\d{0,19})[uUlL]*")
_CONSTANT = re.compile(r"[\d.]+([eE][-+]?\d+)?[fF]?|\w+(::\w+)+|[A-Z][A-Z_]+|nullptr")
_HARMLESS_CALLS = frozenset(
    ["get_block_idx", "get_block_num", "get_subblockid", "get_subblockdim", "PTOAS__GLOBAL_TENSOR_DATA"]
)
_MOST_TOKENS, _MOST_BRACKETS = 400, 80
"""They bound the depth of recursion."""


def _quotient(left: int, right: int) -> int | None:
    """C rounds towards zero."""
    return None if right == 0 else abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int | None:
    quotient = _quotient(left, right)
    return None if quotient is None else left - quotient * right


_LOOSEST_FIRST: tuple[dict[str, Callable[[int, int], int | None]], ...] = (
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {
        "<<": lambda left, right: left << right if 0 <= right < 64 else None,
        ">>": lambda left, right: left >> right if 0 <= right < 64 else None,
    },
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": _remainder},
)
_BINARY = {sign: (rank, apply) for rank, signs in enumerate(_LOOSEST_FIRST) for sign, apply in signs.items()}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "!": operator.not_, "~": operator.invert}


class Expression(NamedTuple):
    value: _Compute
    variables: frozenset[str]


def converted(value: int | None, type_name: str) -> int | None:
    """The value as a variable of this type holds it."""
    if value is None or type_name == "auto":
        return value
    if type_name not in _INTEGERS:
        return int(bool(value)) if type_name == "bool" else None
    bits, is_signed = _INTEGERS[type_name]
    lowest = -(1 << bits - 1) if is_signed else 0
    return (value - lowest) % (1 << bits) + lowest


@lru_cache(maxsize=1 << 12)  # tiles share their shapes and addresses
def parse_expressions(text: str) -> tuple[Expression, ...]:
    """Those between the commas. Raises `NotUnderstoodError` for anything that could have an effect."""
    return tuple(_Parser(text).listed(""))


def parse_expression(text: str) -> Expression:
    expressions = parse_expressions(text)
    if len(expressions) != 1:
        raise NotUnderstoodError
    return expressions[0]


def _unknown(_: Values) -> None:
    return None


def _applied(apply: Callable[..., int | None], *operands: _Compute) -> _Compute:
    def compute(values: Values) -> int | None:
        known = [operand(values) for operand in operands]
        result = None if None in known else apply(*known)
        return result if result is None or result.bit_length() <= 64 else None

    return compute


def _cast(type_name: str, operand: _Compute) -> _Compute:
    return lambda values: converted(operand(values), type_name)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        """The next one is last."""
        self._variables: list[str] = []
        if len(self._tokens) > _MOST_TOKENS or text.count("(") + text.count("[") > _MOST_BRACKETS:
            raise NotUnderstoodError

    def listed(self, closing: str) -> list[Expression]:
        expressions: list[Expression] = []
        while not self._takes(closing):
            if expressions:
                self._expect(",")
            before = len(self._variables)
            expressions.append(Expression(self._choice(), frozenset(self._variables[before:])))
        return expressions

    def _takes(self, token: str) -> bool:
        if is_next := self._tokens[-1] == token:
            self._tokens.pop()
        return is_next

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            raise NotUnderstoodError

    def _choice(self) -> _Compute:
        condition = self._binary(0)
        if not self._takes("?"):
            return condition
        first = self._choice()
        self._expect(":")
        second = self._choice()
        return lambda values: None if (holds := condition(values)) is None else (first if holds else second)(values)

    def _binary(self, least_rank: int) -> _Compute:
        left = self._unary()
        while self._tokens[-1] in _BINARY and _BINARY[self._tokens[-1]][0] >= least_rank:
            rank, apply = _BINARY[self._tokens.pop()]
            left = _applied(apply, left, self._binary(rank + 1))
        return left

    def _unary(self) -> _Compute:
        token = self._tokens.pop()
        if token in _UNARY:
            return _applied(_UNARY[token], self._unary())
        if token == "(" and _TYPE.fullmatch(self._tokens[-1]):
            return _cast(self._type(")"), self._unary())
        if token == "static_cast" and self._takes("<"):
            return _cast(self._type(">"), self._unary())
        operand = self._operand(token)
        while self._takes("["):  # a read of global memory
            self.listed("]")
            operand = _unknown
        return operand

    def _type(self, closing: str) -> str:
        words = []
        while _TYPE.fullmatch(self._tokens[-1]) or self._tokens[-1] == "*":
            words.append(self._tokens.pop())
        self._expect(closing)
        return " ".join(words)

    def _operand(self, token: str) -> _Compute:
        if token == "(":
            inner = self._choice()
            self._expect(")")
            return inner
        if token in _HARMLESS_CALLS and self._takes("("):
            self.listed(")")
            return _unknown
        if (digits := _WHOLE_NUMBER.fullmatch(token)) or token in ("true", "false"):
            number = int(digits[1], 0) if digits else int(token == "true")
            return lambda _: number
        if _CONSTANT.fullmatch(token):
            return _unknown
        if not token.isidentifier():
            raise NotUnderstoodError
        self._variables.append(token)
        return lambda values: values[token]
