"""The size of an attention kernel. A profile records its tensors but not its layout, so that is worked out."""

from math import prod
from typing import NamedTuple

from viewer.core.analysis.kernels.operands import Operand
from viewer.core.model.traits import Trait

RECOMPUTED_IN_BACKWARD = 1 / 5
"""One of the five matmuls of a backward kernel makes the scores again."""
_CAUSAL_MASK = (2048, 2048)
"""Ascend's causal modes take this compressed mask, whatever the lengths are."""
_STATISTICS_WIDTH, _WIDEST_HEAD = 8, 576


class Attention(NamedTuple):
    query_elements: int
    key_length: int
    value_share: float
    """A value's width over a key's."""
    masked_share: float
    is_backward: bool

    @property
    def operations(self) -> int:
        """The operation count: two matmuls forwards, and five backwards."""
        forward = 2 * self.query_elements * self.key_length * (1 + self.value_share) * (1 - self.masked_share)
        return round(2.5 * forward if self.is_backward else forward)


def attention_of(traits: Trait, inputs: list[Operand], outputs: list[Operand]) -> Attention | None:
    """An attention kernel's sizes. None where a tensor holds the lengths: packed sequences and paged caches."""
    query, key, value = (operand.shape for operand in [*inputs, Operand(), Operand()][:3])
    others = [operand.shape for operand in (*inputs[3:], *outputs)]
    if not (query and key and len(key) == len(value)) or 0 in (*query, *key, *value):
        return None
    if Trait.FULL_BLOCK_TABLE in traits and len(key) == 4 and others and len(others[0]) == 2:
        lengths: tuple[int, int] | None = query[0], key[1] * others[0][1]  # its block table is filled to the end
    else:
        lengths = _lengths(query, key, others)
    if lengths is None:
        return None
    query_length, key_length = lengths
    masked_share = min(query_length, key_length) / key_length / 2 if _CAUSAL_MASK in others else 0
    return Attention(prod(query), key_length, prod(value) / prod(key), masked_share, Trait.BACKWARD in traits)


def _lengths(query: tuple[int, ...], key: tuple[int, ...], others: list[tuple[int, ...]]) -> tuple[int, int] | None:
    """The softmax statistics are batch × heads × length × 8 in every layout, and so tell which axis is which."""
    if len(query) != len(key):
        return None
    statistics = next((shape for shape in others if len(shape) == 4 and shape[3] == _STATISTICS_WIDTH), None)
    if statistics:
        batch, heads, length, _ = statistics
        axes: dict[tuple[int, ...], int] = {(batch, heads, length): 2, (batch, length, heads): 1}
        axis = (axes | {(length, batch): 0, (batch, length): 1}).get(query[:-1])
    elif query[0] != key[0]:
        axis = None
    elif len(query) == 4:
        axis = 1 if key[1] > key[2] else 2
    else:
        axis = 1 if len(query) == 3 and query[2] > _WIDEST_HEAD else None
    return None if axis is None else (query[axis], key[axis])
