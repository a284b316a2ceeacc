"""Two matrix products with a ReLU between them."""

import pypto
import torch

TOKENS, HIDDEN, INNER = 512, 256, 1024


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})
def mlp(
    x: pypto.Tensor([TOKENS, HIDDEN], pypto.DT_FP16),
    w_up: pypto.Tensor([HIDDEN, INNER], pypto.DT_FP16),
    w_down: pypto.Tensor([INNER, HIDDEN], pypto.DT_FP16),
    y: pypto.Tensor([TOKENS, HIDDEN], pypto.DT_FP16),
):
    for _ in pypto.loop(1):
        pypto.set_semantic_label("up")
        pypto.set_cube_tile_shapes([64, 64], [64, 64], [64, 64])
        inner = pypto.matmul(x, w_up, pypto.DT_FP32)
        pypto.set_semantic_label("relu")
        pypto.set_vec_tile_shapes(32, 128)
        active = pypto.cast(pypto.relu(inner), pypto.DT_FP16)
        pypto.set_semantic_label("down")
        pypto.set_cube_tile_shapes([128, 128], [64, 64], [128, 128])
        y[:] = pypto.matmul(active, w_down, pypto.DT_FP16)


mlp(
    torch.zeros(TOKENS, HIDDEN, dtype=torch.float16),
    torch.zeros(HIDDEN, INNER, dtype=torch.float16),
    torch.zeros(INNER, HIDDEN, dtype=torch.float16),
    torch.zeros(TOKENS, HIDDEN, dtype=torch.float16),
)
