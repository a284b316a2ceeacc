"""A matrix product for each expert, one in each loop step."""

import pypto
import torch

EXPERTS, TOKENS, K, N = 6, 128, 512, 512


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def batched_product(
    x: pypto.Tensor([EXPERTS * TOKENS, K], pypto.DT_FP16),
    weights: pypto.Tensor([EXPERTS * K, N], pypto.DT_FP16),
    y: pypto.Tensor([EXPERTS * TOKENS, N], pypto.DT_FP16),
):
    pypto.set_vec_tile_shapes(64, 128)
    pypto.set_cube_tile_shapes([32, 32], [64, 64], [64, 64])
    for expert in pypto.loop(EXPERTS):
        pypto.set_semantic_label("product")
        tokens = pypto.view(x, [TOKENS, K], [expert * TOKENS, 0])
        weight = pypto.view(weights, [K, N], [expert * K, 0])
        pypto.assemble(pypto.matmul(tokens, weight, pypto.DT_FP16), [expert * TOKENS, 0], y)


batched_product(
    torch.zeros(EXPERTS * TOKENS, K).half(),
    torch.zeros(EXPERTS * K, N).half(),
    torch.zeros(EXPERTS * TOKENS, N).half(),
)
