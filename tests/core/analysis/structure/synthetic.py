"""Synthetic models with known structure, written as a bare `kernel_details.csv`."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

import viewer
from tests.builders import KERNEL_HEADER, write
from viewer.core.analysis.analyses import Analyses

ATTENTION = ["RmsNorm", "MatMulV3", "FlashAttentionScore", "MatMulV3", "Add"]
MLP = ["RmsNorm", "MatMulV3", "SwiGlu", "MatMulV3", "Add"]
EXPERTS = ["RmsNorm", "MatMulV3", "MoeGatingTopK", "MoeInitRouting", "GroupedMatmul", "SwiGlu", "GroupedMatmul", "Add"]
LAYER, EMBEDDING, HEAD = ATTENTION + MLP, ["GatherV2"], ["RmsNorm", "MatMulV3", "ArgMaxV2"]
BACKWARD = [
    *("MatMulV3", "MatMulV2", "SwiGluGrad", "MatMulV3", "MatMulV2", "RmsNormGrad", "Add"),
    *("MatMulV3", "MatMulV2", "FlashAttentionScoreGrad", "MatMulV3", "MatMulV2", "RmsNormGrad", "Add"),
]


class Kernel(NamedTuple):
    name: str
    layer: int = -1
    stream: int = 2
    shapes: str = "N/A"
    step: int | str = "N/A"
    idle_us: int = 1


def plain(names, **fields):
    return [Kernel(name, **fields) for name in names]


def stack(layers, first=0, **fields):
    return [Kernel(name, number, **fields) for number, layer in enumerate(layers, first) for name in layer]


def write_model(folder, kernels):
    """Each takes 10 µs. One on another stream runs beside the kernel before it."""
    rows, end_us = [], 0
    for task, kernel in enumerate(kernels):
        start_us = end_us + kernel.idle_us if kernel.stream == 2 else end_us - 5
        end_us = start_us + 10 if kernel.stream == 2 else end_us
        core = "HCCL" if kernel.name.startswith("hcom_") else "AI_CORE"
        cells = kernel.step, task, kernel.stream, kernel.name, kernel.name, core, start_us, 10, "N/A"
        rows.append(f'{",".join(map(str, cells))},"{kernel.shapes}"')
    return write(folder / "kernel_details.csv", f"{KERNEL_HEADER},Input Shapes", *rows)


def labels_of(folder, kernels, **starts):
    return Analyses(viewer.load(write_model(folder, kernels), use_cache=False, **starts).part()).structure.labels


def counts(labels):
    """The whole iterations, and the stacks."""
    return sum(iteration.is_whole for iteration in labels.iterations), list(labels.stacks)


@dataclass
class Names:
    """Makes up the kernels of a model: with names that mean nothing, or with ordinary ones that recur in it."""

    noise: random.Random
    is_invented: bool
    used: list[str] = field(default_factory=list)

    def new(self, count):
        self.used += [f"Op{len(self.used) + turn}x" for turn in range(count)]
        return self.used[len(self.used) - count :]

    def layer(self):
        if self.is_invented:
            names = self.new(self.noise.randint(5, 13))
            for name in self.noise.sample(names, self.noise.randint(0, 2)):
                names.insert(self.noise.randint(1, len(names)), name)
            return names
        names = list(LAYER)
        for name in self.noise.sample(["Cast", "Mul", "Slice", "Transpose", "RotaryMul"], self.noise.randint(0, 5)):
            names.insert(self.noise.randint(1, len(names) - 1), name)
        return names

    def ends(self):
        if self.is_invented:
            return self.new(self.noise.randint(1, 4)), self.new(self.noise.randint(1, 4))
        return [*EMBEDDING, *["Cast"] * self.noise.randint(0, 1)], HEAD[: self.noise.randint(2, 3)]

    def changed(self, layer):
        """With another kernel in place of its attention, or of any if the names are invented."""
        place = self.noise.randrange(1, len(layer)) if self.is_invented else layer.index("FlashAttentionScore")
        return [*layer[:place], self.new(1)[0] if self.is_invented else "SlidingAttention", *layer[place + 1 :]]


def _pass(names, layers):
    embedding, head = names.ends()
    return plain(embedding) + stack(layers) + plain(head)


def uniform(names, size, runs):
    return _pass(names, [names.layer()] * size) * runs, runs, [size]


def alternating(names, size, runs):
    layer, size, cycle = names.layer(), size + 6, names.noise.choice([2, 2, 3, 4])
    size = max(size, 2 * cycle)
    kinds = [layer] * (cycle - 1) + [names.changed(layer)]
    return _pass(names, [kinds[number % cycle] for number in range(size)]) * runs, runs, [size]


def dense_then_experts(names, size, runs):
    attention = names.new(5) if names.is_invented else ATTENTION
    mlp, experts = (names.new(4), names.new(8)) if names.is_invented else (MLP, EXPERTS)
    dense = names.noise.randint(1, 3)
    layers = [attention + mlp] * dense + [attention + experts] * (size + 4)
    return _pass(names, layers) * runs, runs, [len(layers)]


def two_stacks(names, size, runs):
    encoder, (embedding, head), second = names.layer(), names.ends(), names.noise.randint(2, 30)
    decoder = names.layer() if names.is_invented else ATTENTION + ATTENTION + MLP
    bridge = names.new(names.noise.randint(1, 3)) if names.is_invented else ["RmsNorm", *EMBEDDING]
    layers = stack([encoder] * size) + plain(bridge) + stack([decoder] * second, size)
    return (plain(embedding) + layers + plain(head)) * runs, runs, [size, second]


def odd_ends(names, size, runs):
    """The first layer starts with another kernel or lacks one, and the last lacks one."""
    layer = names.layer()
    first = [names.new(1)[0] if names.is_invented else "RmsNormV2", *layer[1:]]
    first = names.noise.choice([first, layer[:3] + layer[4:]])
    last = names.noise.choice([layer, layer[:-1]])
    return _pass(names, [first, *[layer] * size, last]) * runs, runs, [size + 2]


def microbatches(names, size, runs):
    layer, count, (embedding, head) = names.layer(), names.noise.randint(2, 4), names.ends()
    back = [f"{name}Grad" for name in reversed(layer)] if names.is_invented else BACKWARD
    forward = plain(embedding) + stack([layer] * size) + plain([*head[:2], "CrossEntropyLoss"])
    backward = plain(["CrossEntropyLossGrad"]) + stack([back] * size) + plain(["EmbeddingDenseGrad"])
    passes = names.noise.choice([(forward + backward) * count, forward * count + backward * count])
    update = names.new(2) * 3 if names.is_invented else ["Mul", "ApplyAdamW"] * 9
    return (passes + plain(update)) * runs, runs, [size]


def prefill_and_decode(names, size, runs):
    prefill, (embedding, head) = names.layer(), names.ends()
    decode = [*names.changed(prefill), *names.new(names.noise.randint(0, 1))]
    kinds = [prefill, *names.noise.choices([prefill, decode], [1, 5], k=runs - 1), decode]
    steps = (plain(embedding) + stack([layer] * size) + plain(head) for layer in kinds)
    return [kernel for step in steps for kernel in step], runs + 1, [size]


def between_set_up_and_clean_up(names, size, runs):
    body = _pass(names, [names.layer()] * size)
    return plain(names.new(6)) + body * (runs + 1) + plain(names.new(5)), runs + 1, [size]


def with_strays(names, size, runs):
    """About one layer in eight has a kernel more."""
    layer, strays, (embedding, head) = names.layer(), [*names.new(2), "Cast"], names.ends()

    def disturbed():
        place = names.noise.randint(1, len(layer))
        return layer[:place] + names.noise.choices(strays, k=names.noise.random() < 0.125) + layer[place:]

    steps = (plain(embedding) + stack([disturbed() for _ in range(size + 2)]) + plain(head) for _ in range(runs))
    return [kernel for step in steps for kernel in step], runs, [size + 2]


def cut_at_both_ends(names, size, runs):
    body = _pass(names, [names.layer()] * (size + 2))
    start, stop = (names.noise.randint(len(body) // 4, 3 * len(body) // 4) for _ in range(2))
    return body[start:] + body * runs + body[:stop], runs, [size + 2]


def without_layers(names, size, runs):
    return plain(names.new(size + 1)) * (runs + 1), runs + 1, []


MODELS = (
    uniform, alternating, dense_then_experts, two_stacks, odd_ends, microbatches, prefill_and_decode,
    between_set_up_and_clean_up, with_strays, cut_at_both_ends, without_layers,
)  # fmt: skip
"""Each takes names, a size and a number of runs, and gives its kernels, its whole iterations and its stacks."""
