"""The matrix multiplications of a trace, with their sizes where the shapes tell."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod

import numpy as np

from viewer.core.analysis.kernels.operands import Operand, operands_of
from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part
from viewer.core.model.traits import Trait


@dataclass(frozen=True)
class Matmul:
    """A matrix product, C (m × n) = A (m × k) · B (k × n). The sizes are 0 where shapes are missing or irregular."""

    dtypes: tuple[str, str, str]
    """Of A, B and C, spelled `fp16`, `bf16`, `fp32`, `int8` and so on; empty if unknown."""
    m: int = 0
    n: int = 0
    k: int = 0
    batch_count: int | None = None
    layouts: tuple[str, str] = ("", "")
    """Of A and B: `row` or `column`; `zN` or `nZ` for the same in fractals; empty where a square operand hides it."""
    size_bytes: int = 0
    """Of A, B and C together; 0 if a dtype is unknown."""
    is_output_fractal: bool = False
    group_count: int | None = None
    """Set where experts share out the rows of A among several B; or, in their weight gradient, k among several C."""
    is_grouped_by_k: bool = False

    @property
    def size(self) -> str:
        """The size as text, such as `4096×2048×1024`, after any batch count. Empty if it is unknown."""
        return "×".join(map(str, filter(None, (self.batch_count, self.m, self.n, self.k))))

    @property
    def operations(self) -> int:
        return 2 * self.m * self.n * self.k * (self.batch_count or 1)


def matmul_tasks(part: Part) -> Ints:
    """Tasks whose type is a matmul. A task with no type has its name there."""
    return np.flatnonzero(part.traits.has(Trait.MATMUL) & part.tasks.has_duration)


def matmul_of(part: Part, task: int) -> Matmul | None:
    """The product that a task computes, or None if it is no matmul."""
    traits, kernels = part.traits.of(task), part.kernels
    if Trait.MATMUL not in traits:
        return None
    if kernels is None:
        return Matmul(("", "", ""))
    inputs = kernels.input_shapes[task], kernels.input_dtypes[task], kernels.input_formats[task]
    outputs = kernels.output_shapes[task], kernels.output_dtypes[task], kernels.output_formats[task]
    return _describe(inputs, outputs, bias_first=Trait.BIAS_FIRST in traits)


@lru_cache(maxsize=4096)
def _describe(inputs: tuple[str, str, str], outputs: tuple[str, str, str], bias_first: bool) -> Matmul:
    a, b = [*operands_of(*inputs), Operand(), Operand()][bias_first:][:2]
    c = operands_of(*outputs)[0]
    unsized = Matmul((a.dtype, b.dtype, c.dtype))
    if min(len(operand.shape) for operand in (a, b, c)) < 2 or 0 in (*a.shape, *b.shape, *c.shape):
        return unsized
    c_m, c_n = _sides(c, False)
    for is_a_turned, is_b_turned in product((False, True), repeat=2):
        (a_m, a_k), (b_k, b_n) = _sides(a, is_a_turned), _sides(b, is_b_turned)
        m, n, k = _agreed(a_m, c_m), _agreed(b_n, c_n), _agreed(a_k, b_k)
        if m and n and k:
            sizes = [operand.size_bytes for operand in (a, b, c)]
            layouts = _layout(a, is_a_turned), _layout(b, is_b_turned)
            size_bytes = sum(sizes) if all(sizes) else 0
            batch_count, group_count = _batches_and_groups(a, b, c)
            by_k = bool(group_count) and len(c.shape) > 2
            return Matmul(unsized.dtypes, m, n, k, batch_count, layouts, size_bytes, bool(c.padding), group_count, by_k)
    return unsized


def _batches_and_groups(a: Operand, b: Operand, c: Operand) -> tuple[int | None, int | None]:
    """A leading dimension is a batch only if the output shares it with an input."""
    if len(c.shape) == 2:
        return None, prod(b.shape[:-2]) if len(b.shape) > 2 else None
    count = prod(c.shape[:-2])
    return (None, count) if len(a.shape) == len(b.shape) == 2 else (count, None)


def _sides(operand: Operand, is_turned: bool) -> list[range]:
    """The sizes that its rows and its columns may have had before any padding."""
    padded = zip(operand.shape[-2:], operand.padding or (1, 1), strict=True)
    sides = [range(size - multiple + 1, size + 1) for size, multiple in padded]
    return sides[::-1] if is_turned else sides


def _agreed(one: range, other: range) -> int:
    """The largest size that both allow, or 0."""
    size = min(one[-1], other[-1])
    return size if size in one and size in other else 0


def _layout(operand: Operand, is_turned: bool) -> str:
    names = ("zN", "nZ") if operand.padding else ("row", "column")
    return "" if operand.shape[-2] == operand.shape[-1] else names[is_turned]
