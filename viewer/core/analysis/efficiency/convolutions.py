"""The size of a convolution. Its forward kernel and both of its gradients each name the same three tensors."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.kernels.operands import ELEMENT_BYTES, plain_dtype, sizes_of
from viewer.core.model.part import Part
from viewer.core.model.traits import Trait

Shape = tuple[int, ...]
_FILTER_FORMAT = "FRACTAL_Z"
_CHANNEL_AXES = {"NCHW": (1,), "NHWC": (3,), "NC1HWC0": (1, 4), "NCDHW": (1,), "NDHWC": (4,), "NDC1HWC0": (2, 5)}


class Convolution(NamedTuple):
    positions: int
    """How many times the filter is applied, over the whole batch."""
    filter: Shape
    dtype: str
    size_bytes: int
    is_padded: bool
    """The filter's channels are known only as rounded up to whole blocks."""

    @property
    def operations(self) -> int:
        return 2 * self.positions * prod(self.filter)


class _StoredTensor(NamedTuple):
    shape: Shape
    dtype: str
    format: str

    @property
    def positions(self) -> int:
        """0 unless it is a feature map."""
        channels = _CHANNEL_AXES.get(self.format, (len(self.shape),))
        return prod(np.delete(self.shape, channels).tolist()) if channels[-1] < len(self.shape) else 0


def plain_filters(part: Part) -> dict[Shape, Shape]:
    """Each filter's own shape by its shape in blocks, where a kernel converts one to the other."""
    if part.kernels is None:
        return {}
    rows = np.flatnonzero(part.traits.has(Trait.CONVERTS_FORMAT))
    firsts = number_by_first_use(part.kernels.input_shapes.ids[rows], part.kernels.output_shapes.ids[rows])[1]
    shapes = {}
    for task in rows[firsts].tolist():
        if len(pair := sorted(_tensors(part, task), key=_is_filter)) == 2 and _is_filter(pair[0]) < _is_filter(pair[1]):
            shapes[pair[1].shape] = pair[0].shape
    return shapes


def convolution_of(part: Part, task: int, plain: Mapping[Shape, Shape]) -> Convolution | None:
    """A kernel's sizes. None unless it has two feature maps and a filter that can be told from them."""
    tensors = _tensors(part, task)
    batches = [tensor.shape[0] for tensor in tensors]
    filters = list(filter(_is_filter, tensors)) or [one for one in tensors if batches.count(one.shape[0]) == 1]
    if len(tensors) != 3 or len(filters) != 1:
        return None
    (weights,), maps = filters, [tensor for tensor in tensors if tensor not in filters]
    # A stride makes the output the smaller map; in a transposed convolution, the input.
    positions = min(tensor.positions for tensor in maps)
    size_bytes = int(sum(prod(tensor.shape) * ELEMENT_BYTES.get(tensor.dtype, 0) for tensor in tensors))
    is_padded = _is_filter(weights) and weights.shape not in plain
    found = Convolution(positions, plain.get(weights.shape, weights.shape), maps[0].dtype, size_bytes, is_padded)
    return found if found.operations else None


def _is_filter(tensor: _StoredTensor) -> bool:
    return tensor.format.startswith(_FILTER_FORMAT)


def _tensors(part: Part, task: int) -> list[_StoredTensor]:
    """A kernel's inputs and outputs, without its biases and lists of sizes."""
    kernels = part.kernels
    assert kernels is not None
    inputs = kernels.input_shapes, kernels.input_dtypes, kernels.input_formats
    outputs = kernels.output_shapes, kernels.output_dtypes, kernels.output_formats
    tensors = [
        _StoredTensor(sizes_of(shape), plain_dtype(dtype), layout.strip().removeprefix("FORMAT_"))
        for columns in (inputs, outputs)
        for shape, dtype, layout in zip(*(column[task].split(";") for column in columns), strict=False)
    ]
    return [tensor for tensor in tensors if len(tensor.shape) >= 4]
