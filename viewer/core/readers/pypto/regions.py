"""A CALL's `attr`: for each operand, the box that it touches, as expressions in the loop index."""

from collections.abc import Iterator
from typing import Any

import msgspec

from viewer.core.model.program import Expression

_CONSTANT, _SYMBOL, _OPERATION = 0, 1, 2
_OPERATORS = {3: "+", 4: "-", 5: "*", 6: "/", 7: "%"}
_MAX_TERMS = 200

Box = tuple[tuple[Expression, ...], tuple[Expression, ...], tuple[int, ...]]
"""Offset, shape and corner, as in a `Region`."""


def boxes_of(attr: msgspec.Raw, operand_count: int, index_name: str, corners: dict[bytes, int]) -> list[Box] | None:
    """The boxes that an attribute gives, or None if it is not laid out as expected. `corners` numbers the offsets."""
    items = msgspec.json.decode(attr)
    boxes, place = [], 2
    try:
        for _ in range(operand_count):
            length = items[place]
            rank, spare = divmod(length - 1, 4)
            sides = items[place + 2 : place + 2 + 2 * rank]
            if spare or rank < 0 or len(sides) != 2 * rank or items[1] < operand_count or not all(map(_is_item, sides)):
                return None
            terms = [expression(item, index_name) for item in sides]
            corner = [corners.setdefault(msgspec.json.encode(item), len(corners)) for item in sides[:rank]]
            boxes.append((tuple(terms[:rank]), tuple(terms[rank:]), tuple(corner)))
            place += 1 + length
    except (TypeError, LookupError):
        return None
    return boxes


def _is_item(item: object) -> bool:
    match item:
        case [int(kind), int()]:
            return kind == _CONSTANT
        case [int(kind), str()]:
            return kind == _SYMBOL
        case [int(kind), int(), _, *_]:
            return kind == _OPERATION
    return False


def expression(item: Any, index_name: str = "") -> Expression:
    if not isinstance(item, list) or len(item) > _MAX_TERMS:
        return ()
    try:
        return tuple(_terms(iter(item), index_name))
    except (ValueError, StopIteration, TypeError):
        return ()


def _terms(tokens: Iterator[Any], index_name: str) -> list[int | str]:
    kind, value = next(tokens), next(tokens)
    if kind == _CONSTANT and isinstance(value, int) and abs(value) < 1 << 62:
        return [value]
    if kind == _SYMBOL and value == index_name:
        return ["i"]
    if kind == _OPERATION and value in _OPERATORS:  # only a call states its argument count
        return [_OPERATORS[value], *_terms(tokens, index_name), *_terms(tokens, index_name)]
    raise ValueError("not arithmetic on the loop index")
