"""The matrix multiplications of a trace, with their sizes where the shapes tell."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np

from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part

_LINEAR_LAYER = r"(\w+_)?linear(_int\d+|_all_reduce|_all_gather|_reduce_scatter)*\b"
"""As in `static_quant_linear_int4_all_reduce`. Followed by anything else, the word is an adjective: `linear_attn`."""
_MATMUL = re.compile(rf"(?i:matmul)|^aten\.(mm|bmm|addmm|linear)\.|^tensor_cast\.{_LINEAR_LAYER}")
_DTYPES = {
    "float": "fp32", "float32": "fp32", "float16": "fp16", "half": "fp16", "bf16": "bf16", "bfloat16": "bf16",
    "uint8": "u8", "float8_e4m3fn": "fp8", "float8_e5m2": "fp8",
}  # fmt: skip
_ELEMENT_BYTES = {"fp32": 4, "int32": 4, "fp16": 2, "bf16": 2, "int8": 1, "u8": 1, "fp8": 1}


@dataclass(frozen=True)
class Matmul:
    """C (m × n) = A (m × k) · B (k × n). The sizes are 0 where shapes are missing, fractal or irregular."""

    dtypes: tuple[str, str, str]
    """Of A, B and C, spelled `fp16`, `bf16`, `fp32`, `int8` and so on; empty if unknown."""
    m: int = 0
    n: int = 0
    k: int = 0
    batch_count: int | None = None
    layouts: tuple[str, str] = ("", "")
    """Of A and B: `row` or `column`, or empty where a square operand hides it."""
    size_bytes: int = 0
    """Of A, B and C together; 0 if a dtype is unknown."""

    @property
    def operations(self) -> int:
        return 2 * self.m * self.n * self.k * (self.batch_count or 1)


def matmul_tasks(part: Part) -> Ints:
    """Tasks whose type is a matmul. A task with no type has its name there."""
    return np.flatnonzero(part.tasks.op_type.where(_MATMUL.search) & part.tasks.is_work)


def matmul_of(part: Part, task: int) -> Matmul | None:
    """None if the task is no matmul."""
    op_type, kernels = part.tasks.op_type[task], part.kernels
    if not _MATMUL.search(op_type):
        return None
    if kernels is None:
        return Matmul(("", "", ""))
    inputs = kernels.input_shapes[task], kernels.input_dtypes[task], kernels.input_formats[task]
    outputs = kernels.output_shapes[task], kernels.output_dtypes[task], kernels.output_formats[task]
    return _describe(inputs, outputs, bias_first=op_type.startswith("aten.addmm"))


@lru_cache(maxsize=4096)
def _describe(inputs: tuple[str, str, str], outputs: tuple[str, str, str], bias_first: bool) -> Matmul:
    def three(input_list: str, output_list: str) -> list[str]:
        return [*f"{input_list};;".split(";")[bias_first:][:2], output_list.split(";")[0]]

    shapes, dtypes, formats = map(three, inputs, outputs)
    dtype_a, dtype_b, dtype_c = map(_dtype, dtypes)
    unsized = Matmul((dtype_a, dtype_b, dtype_c))
    a, b, c = map(_dimensions, shapes)
    if (
        min(map(len, (a, b, c))) < 2
        or min(*a, *b, *c) <= 0
        or any("FRACTAL" in name or "NZ" in name for name in formats)
    ):
        return unsized
    m, n = c[-2:]
    if m not in a[-2:]:
        return unsized
    k = a[-1] if a[-2] == m else a[-2]
    if sorted(b[-2:]) != sorted((k, n)):
        return unsized

    def layout(shape: list[int], rows: int) -> str:
        return "" if shape[-2] == shape[-1] else "row" if shape[-2] == rows else "column"

    sizes = [prod(shape) * _ELEMENT_BYTES.get(dtype, 0) for shape, dtype in zip((a, b, c), unsized.dtypes, strict=True)]
    batch_count = prod(c[:-2]) if len(c) > 2 else None
    return Matmul(unsized.dtypes, m, n, k, batch_count, (layout(a, m), layout(b, k)), sum(sizes) if all(sizes) else 0)


def _dimensions(shape: str) -> list[int]:
    """0 stands for a size that no tensor has."""
    return [int(size) if len(size) <= 12 else 0 for size in re.findall(r"-?\d+", shape)]


def _dtype(spelled: str) -> str:
    name = spelled.strip().lower().removeprefix("dt_")
    return _DTYPES.get(name, name)
