"""Layer normalisation of half-precision rows, with a weight and a bias for each column."""

import pypto
import torch

ROWS, HIDDEN, BLOCK = 640, 768, 160


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def layer_norm(
    x: pypto.Tensor([ROWS, HIDDEN], pypto.DT_FP16),
    weight: pypto.Tensor([1, HIDDEN], pypto.DT_FP32),
    bias: pypto.Tensor([1, HIDDEN], pypto.DT_FP32),
    y: pypto.Tensor([ROWS, HIDDEN], pypto.DT_FP16),
):
    pypto.set_vec_tile_shapes(2, 768)
    for step in pypto.loop(ROWS // BLOCK):
        pypto.set_semantic_label("norm")
        block = pypto.cast(pypto.view(x, [BLOCK, HIDDEN], [step * BLOCK, 0]), pypto.DT_FP32)
        centred = block - pypto.sum(block, dim=-1, keepdim=True) * (1 / HIDDEN)
        variance = pypto.sum(centred * centred, dim=-1, keepdim=True) * (1 / HIDDEN)
        normed = centred / pypto.sqrt(variance + 1e-5) * weight + bias
        pypto.assemble(pypto.cast(normed, pypto.DT_FP16), [step * BLOCK, 0], y)


layer_norm(
    torch.zeros(ROWS, HIDDEN, dtype=torch.float16),
    torch.zeros(1, HIDDEN, dtype=torch.float32),
    torch.zeros(1, HIDDEN, dtype=torch.float32),
    torch.zeros(ROWS, HIDDEN, dtype=torch.float16),
)
