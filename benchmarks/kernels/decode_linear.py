"""A few tokens times a large weight, as in decoding."""

import pypto
import torch

TOKENS, K, N = 16, 2048, 2048


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def decode_linear(
    x: pypto.Tensor([TOKENS, K], pypto.DT_FP16),
    weight: pypto.Tensor([K, N], pypto.DT_FP16),
    y: pypto.Tensor([TOKENS, N], pypto.DT_FP16),
):
    pypto.set_cube_tile_shapes([16, 16], [64, 64], [256, 256])
    for _ in pypto.loop(1):
        pypto.set_semantic_label("linear")
        y[:] = pypto.matmul(x, weight, pypto.DT_FP16)


decode_linear(torch.zeros(TOKENS, K).half(), torch.zeros(K, N).half(), torch.zeros(TOKENS, N).half())
