"""What each task has to compute and to move, as far as its shapes tell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from viewer.core import units
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.efficiency.attention import Attention, attention_of
from viewer.core.analysis.efficiency.convolutions import Convolution, Shape, convolution_of, plain_filters
from viewer.core.analysis.kernels.matmuls import Matmul, matmul_of, matmul_tasks
from viewer.core.analysis.kernels.operands import ELEMENT_BYTES, operands_of, plain_dtype
from viewer.core.errors import RefusalError, as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints, gather, mask_of
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Leaf
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family, Trait
from viewer.core.progress import blocks

_STREAMING_FAMILIES = (Family.ELEMENTWISE, Family.NORMALISATION, Family.CONVERSION)
_TYPED = re.compile(r"(\d{1,9}(?:\s*[x×*,]\s*\d{1,9}){2,4})[\s:]*(\w*)", re.IGNORECASE)
SHAPE_FORMS = N_("M×N×K or batch×M×N×K; for attention, batch×heads×queries×keys×width. A type such as bf16 may follow")
_TYPED_IN, _UNMASKED, _CAUSAL, _ONE_CORE = (
    N_("The shape was typed in."),
    N_("Every score is taken to be computed."),
    N_("The mask is taken to be causal, so masked scores do not count."),
    N_("It runs on one core, and is held against that core's share of the peaks."),
)
_PADDED = N_("The filter is recorded only in blocks, so the channels that pad them count too.")
_IN_HF32 = N_("It is taken to compute in HF32, as fp32 convolutions do by default.")


@dataclass(frozen=True)
class Workload:
    """What the tasks of one type and shape each do. 0 is unknown."""

    op_type: str
    input_shapes: str = ""
    size: str = ""
    """In words, such as `4096×2048×1024`."""
    dtype: str = ""
    operations: int = 0
    """On the matrix unit."""
    size_bytes: int = 0
    """With each operand moved once."""
    matmul: Matmul | None = None
    is_on_one_core: bool = False
    is_backward: bool = False
    assumption: str = ""
    """Not yet translated."""

    @property
    def key(self) -> str:
        return f"{self.op_type} {self.input_shapes}".strip()

    @property
    def takes_a_shape(self) -> bool:
        return not self.operations or self.assumption == _TYPED_IN


@dataclass(frozen=True, eq=False)
class Workloads:
    distinct: Sequence[Workload]
    of_task: Ints
    """NONE for a task that computes nothing."""

    def with_typed_shapes(self, shapes: Mapping[str, str]) -> Workloads:
        """These workloads with the user's shapes, by key or type. What a file recorded is never overruled."""

        def filled(workload: Workload) -> Workload:
            text = shapes.get(workload.key) or shapes.get(workload.op_type)
            return with_typed_shape(workload, text) if text and workload.takes_a_shape else workload

        return replace(self, distinct=list(map(filled, self.distinct))) if shapes else self

    def of(self, task: int) -> Workload | None:
        return self.distinct[self.of_task[task]] if self.of_task[task] >= 0 else None


def workloads_of(part: Part) -> Workloads:
    tasks, kernels, program = part.tasks, part.kernels, part.program
    is_matmul = mask_of(matmul_tasks(part), len(tasks))  # one may be fused with a collective
    rows = np.flatnonzero(is_matmul | (tasks.has_duration & (tasks.role == Role.COMPUTE)))
    keys = [tasks.op_type.ids]
    if kernels:
        described = kernels.input_shapes, kernels.input_dtypes, kernels.input_formats, kernels.output_shapes
        keys += [column.ids for column in (*described, kernels.output_dtypes)]
    if program:
        leaves = np.array([NONE if call.leaf is None else call.leaf for call in program.calls], np.int64)
        keys.append(gather(leaves, program.call_of_task, NONE))
    numbers, firsts = number_by_first_use(*(key[rows] for key in keys))
    of_task = np.full(len(tasks), NONE, np.int32)
    of_task[rows] = numbers
    examples, filters = rows[firsts].tolist(), plain_filters(part)
    distinct = [_workload(part, examples[place], filters) for block in blocks(len(examples)) for place in block]
    return Workloads(distinct, of_task)


def with_typed_shape(workload: Workload, text: str) -> Workload:
    match = _TYPED.fullmatch(text.strip())
    sizes = list(map(int, re.findall(r"\d+", match[1]))) if match else [0]
    dtype = plain_dtype(match[2] if match else "") or workload.dtype or "fp16"
    if 0 in sizes or dtype not in ELEMENT_BYTES:
        raise RefusalError(Message("{text} is no shape; write {forms}", text=repr(text), forms=as_message(SHAPE_FORMS)))
    typed = replace(workload, size="×".join(map(str, sizes)), dtype=dtype, assumption=_TYPED_IN)
    if len(sizes) == 5:
        batch, heads, queries, keys, width = sizes
        attention = Attention(batch * heads * queries * width, keys, 1, 0, workload.is_backward)
        size_bytes = (4 if attention.is_backward else 2) * batch * heads * (queries + keys) * width
        return replace(typed, operations=attention.operations, size_bytes=int(size_bytes * ELEMENT_BYTES[dtype]))
    *batches, m, n, k = sizes
    size_bytes = int(prod(batches) * (m * k + k * n + m * n) * ELEMENT_BYTES[dtype])
    matmul = Matmul((dtype, dtype, dtype), m, n, k, batches[0] if batches else None, size_bytes=size_bytes)
    return replace(typed, operations=matmul.operations, size_bytes=size_bytes, matmul=matmul)


def _workload(part: Part, task: int, filters: Mapping[Shape, Shape]) -> Workload:
    traits, kernels = part.traits.of(task), part.kernels
    unsized = Workload(part.tasks.op_type[task], is_backward=Trait.BACKWARD in traits)
    if part.program and (leaf := part.program.leaf(task)):
        return _of_leaf(unsized, leaf)
    if kernels is None:
        return replace(unsized, matmul=matmul_of(part, task))
    inputs = operands_of(kernels.input_shapes[task], kernels.input_dtypes[task], kernels.input_formats[task])
    outputs = operands_of(kernels.output_shapes[task], kernels.output_dtypes[task], kernels.output_formats[task])
    unsized = replace(unsized, input_shapes=kernels.input_shapes[task], dtype=inputs[0].dtype)
    if matmul := matmul_of(part, task):
        sized = replace(unsized, size=matmul.size, dtype=matmul.dtypes[0], matmul=matmul)
        return replace(sized, operations=matmul.operations, size_bytes=matmul.size_bytes)
    family, sizes = part.traits.family[task], [operand.size_bytes for operand in (*inputs, *outputs) if operand.shape]
    size_bytes = sum(sizes) if all(sizes) else 0
    if family == Family.ATTENTION and (attention := attention_of(traits, inputs, outputs)):
        size = Message("{shape} on {count} keys", shape="×".join(map(str, inputs[0].shape)), count=attention.key_length)
        assumption = _CAUSAL if attention.masked_share else _UNMASKED
        return replace(
            unsized, size=size, operations=attention.operations, size_bytes=size_bytes, assumption=assumption
        )
    if family == Family.CONVOLUTION and (convolution := convolution_of(part, task, filters)):
        return _of_convolution(unsized, convolution)
    is_streaming = family in _STREAMING_FAMILIES and Trait.PARTIAL_ACCESS not in traits
    return replace(unsized, size_bytes=size_bytes) if is_streaming else unsized


def _of_convolution(unsized: Workload, convolution: Convolution) -> Workload:
    shape, is_hf32 = "×".join(map(str, convolution.filter)), convolution.dtype == "fp32"
    return replace(
        unsized,
        size=Message("{shape} at {count:,} positions", shape=shape, count=convolution.positions),
        dtype="hf32" if is_hf32 else convolution.dtype,
        operations=convolution.operations,
        size_bytes=convolution.size_bytes,
        assumption=_PADDED if convolution.is_padded else _IN_HF32 if is_hf32 else "",
    )


def _of_leaf(unsized: Workload, leaf: Leaf) -> Workload:
    """A PyPTO task multiplies tiles. A copy names the whole tensor on one side, and the tile on the other."""
    if not leaf.columns.is_matmul.any():
        return unsized
    products = [op for op in leaf.operators if op.is_matmul and op.inputs and op.outputs]
    sizes = []
    for product in products:
        m, n = (1, 1, *product.outputs[0].shape)[-2:]
        sizes.append((m, n, prod(product.inputs[0].shape) // max(1, m)))
    if not sizes:
        return unsized
    copies = [(*op.inputs, *op.outputs) for op in leaf.operators if op.inputs and op.outputs]
    copies = [tensors for tensors in copies if len({tensor.memory == DEVICE_MEMORY for tensor in tensors}) == 2]
    return replace(
        unsized,
        size=units.with_commas(
            [
                Message("{count} of {shape}", count=sizes.count(size), shape="×".join(map(str, size)))
                for size in dict.fromkeys(sizes)
            ]
        ),
        dtype=plain_dtype(products[0].inputs[0].dtype),
        operations=2 * sum(map(prod, sizes)),
        size_bytes=sum(
            next(tensor.size_bytes for tensor in tensors if tensor.memory != DEVICE_MEMORY) for tensors in copies
        ),
        is_on_one_core=True,
        assumption=_ONE_CORE,
    )
