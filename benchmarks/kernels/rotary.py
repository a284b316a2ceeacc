"""Rotary position embedding, with the two halves of each head in tensors of their own."""

import pypto
import torch

ROWS, HALF, BLOCK = 4096, 64, 1024


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def rotary(
    first: pypto.Tensor([ROWS, HALF], pypto.DT_FP32),
    second: pypto.Tensor([ROWS, HALF], pypto.DT_FP32),
    cos: pypto.Tensor([ROWS, HALF], pypto.DT_FP32),
    sin: pypto.Tensor([ROWS, HALF], pypto.DT_FP32),
    y: pypto.Tensor([ROWS, 2 * HALF], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(16, 64)
    for step in pypto.loop(ROWS // BLOCK):
        pypto.set_semantic_label("rotate")
        a = pypto.view(first, [BLOCK, HALF], [step * BLOCK, 0])
        b = pypto.view(second, [BLOCK, HALF], [step * BLOCK, 0])
        c = pypto.view(cos, [BLOCK, HALF], [step * BLOCK, 0])
        s = pypto.view(sin, [BLOCK, HALF], [step * BLOCK, 0])
        pypto.assemble(a * c - b * s, [step * BLOCK, 0], y)
        pypto.assemble(b * c + a * s, [step * BLOCK, HALF], y)


rotary(*(torch.zeros(ROWS, HALF) for _ in range(4)), torch.zeros(ROWS, 2 * HALF))
