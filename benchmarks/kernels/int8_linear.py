"""An int8 product with transposed weights, scaled back for each column."""

import pypto
import torch

M, K, N = 256, 1024, 1536


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def int8_linear(
    x: pypto.Tensor([M, K], pypto.DT_INT8),
    weight: pypto.Tensor([N, K], pypto.DT_INT8),
    scale: pypto.Tensor([1, N], pypto.DT_FP32),
    y: pypto.Tensor([M, N], pypto.DT_FP16),
):
    pypto.set_cube_tile_shapes([32, 32], [128, 128], [128, 128])
    pypto.set_vec_tile_shapes(32, 128)
    for _ in pypto.loop(1):
        pypto.set_semantic_label("linear")
        sums = pypto.matmul(x, weight, pypto.DT_INT32, b_trans=True)
        pypto.set_semantic_label("dequantise")
        y[:] = pypto.cast(pypto.cast(sums, pypto.DT_FP32) * scale, pypto.DT_FP16)


int8_linear(
    torch.zeros(M, K, dtype=torch.int8),
    torch.zeros(N, K, dtype=torch.int8),
    torch.zeros(1, N, dtype=torch.float32),
    torch.zeros(M, N, dtype=torch.float16),
)
