"""RMS normalisation of half-precision rows, with a weight for each column."""

import pypto
import torch

ROWS, HIDDEN, BLOCK = 768, 1024, 192


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def rms_norm(
    x: pypto.Tensor([ROWS, HIDDEN], pypto.DT_FP16),
    weight: pypto.Tensor([1, HIDDEN], pypto.DT_FP32),
    y: pypto.Tensor([ROWS, HIDDEN], pypto.DT_FP16),
):
    pypto.set_vec_tile_shapes(2, 1024)
    for step in pypto.loop(ROWS // BLOCK):
        pypto.set_semantic_label("norm")
        block = pypto.cast(pypto.view(x, [BLOCK, HIDDEN], [step * BLOCK, 0]), pypto.DT_FP32)
        mean_square = pypto.sum(block * block, dim=-1, keepdim=True) * (1 / HIDDEN)
        normed = block / pypto.sqrt(mean_square + 1e-6) * weight
        pypto.assemble(pypto.cast(normed, pypto.DT_FP16), [step * BLOCK, 0], y)


rms_norm(
    torch.zeros(ROWS, HIDDEN, dtype=torch.float16),
    torch.zeros(1, HIDDEN, dtype=torch.float32),
    torch.zeros(ROWS, HIDDEN, dtype=torch.float16),
)
