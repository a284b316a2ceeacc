"""A kernel's tensors, as a profile describes them."""

import re
from itertools import zip_longest
from math import prod
from typing import NamedTuple

ELEMENT_BYTES = {
    "fp32": 4, "fp16": 2, "bf16": 2, "fp8": 1, "double": 8, "float64": 8,
    "int64": 8, "int32": 4, "int16": 2, "int8": 1, "u8": 1, "bool": 1, "int4": 0.5, "fp4": 0.5,
}  # fmt: skip
_DTYPES = {
    "float": "fp32", "float32": "fp32", "float16": "fp16", "half": "fp16", "bfloat16": "bf16",
    "uint8": "u8", "n/a": "",
}  # fmt: skip
_NARROW_FLOAT = re.compile(r"(?:hi)?(?:float|fp|f)([48])(?:_?e\dm\d\w*)?")
"""Such as `float8_e4m3fn`, `hifloat8` and `float4_e2m1`. Those of one width share a peak."""
_FRACTAL_ROWS = 16


class Operand(NamedTuple):
    shape: tuple[int, ...] = ()
    """Empty for a scalar or an absent tensor. 0 stands for a size that no tensor has."""
    dtype: str = ""
    """Spelled `fp16`, `bf16`, `fp32`, `int8` and so on."""
    padding: tuple[int, int] | None = None
    """Set where it is stored in fractals (NZ): its last two sizes were then rounded up to multiples of these."""

    @property
    def size_bytes(self) -> int:
        """The operand's size, or 0 if its dtype is unknown."""
        return int(prod(self.shape) * ELEMENT_BYTES.get(self.dtype, 0)) if self.shape else 0


def operands_of(shapes: str, dtypes: str, formats: str) -> list[Operand]:
    described = zip_longest(shapes.split(";"), dtypes.split(";"), formats.split(";"), fillvalue="")
    return [_operand(*fields) for fields in described]


def plain_dtype(spelled: str) -> str:
    name = spelled.strip().lower().removeprefix("dt_")
    narrow = _NARROW_FLOAT.fullmatch(name)
    return f"fp{narrow[1]}" if narrow else _DTYPES.get(name, name)


def sizes_of(shape: str) -> tuple[int, ...]:
    return tuple(max(0, int(size)) if len(size) <= 12 else 0 for size in re.findall(r"-?\d+", shape))


def _operand(shape: str, dtype: str, layout: str) -> Operand:
    sizes = sizes_of(shape)
    if "NZ" in layout and len(sizes) >= 4 and sizes[-2] == _FRACTAL_ROWS:
        *batch, across, down, rows, columns = sizes
        return Operand((*batch, down * rows, across * columns), plain_dtype(dtype), (rows, columns))
    is_other_fractal = "FRACTAL" in layout and "NZ" not in layout
    return Operand((0,) if is_other_fractal else sizes, plain_dtype(dtype))
