"""The calls that fuse a chain. Those of torch_npu follow its manual, in the repository Ascend/op-plugin."""

from typing import NamedTuple

from viewer.core.advice.rule import AdviceContext, Fix
from viewer.core.errors import as_message
from viewer.core.messages import N_


class FusedCall(NamedTuple):
    how: str
    """Not yet translated."""
    code: str = ""


COMPILE = FusedCall(
    N_("Compile the function that holds them, and torch.compile fuses them."), "function = torch.compile(function)"
)
BY_HAND = FusedCall(N_("Use a fused operator of your framework, or write them as one kernel."))

RMS_NORM = FusedCall(
    N_("torch_npu has it as one operator, with its gradient."),
    "y = torch_npu.npu_rms_norm(x, weight, epsilon=eps)[0]",
)
ADD_RMS_NORM = FusedCall(
    N_("torch_npu has both as one operator, which also returns the sum. It has no gradient."),
    "y, _, residual = torch_npu.npu_add_rms_norm(x, residual, weight, epsilon=eps)",
)
ROTARY = FusedCall(
    N_(
        "torch_npu has it as one operator, for heads of an even size under 896. If you rotate neighbours and not "
        'halves, add rotary_mode="interleave".'
    ),
    "q = torch_npu.npu_rotary_mul(q, cos, sin)\nk = torch_npu.npu_rotary_mul(k, cos, sin)",
)
SWIGLU = FusedCall(
    N_("Join the gate's and the up projection's weights, the gate's first, so that one matmul gives both halves."),
    "y = torch_npu.npu_swiglu(gate_up_proj(x), dim=-1)",
)
ATTENTION = FusedCall(
    N_("A fused kernel never stores the scores. In its mask, True hides a key."),
    'y = torch_npu.npu_fusion_attention(q, k, v, heads, "BNSD", atten_mask=mask, scale=head_dim**-0.5)[0]',
)
CROSS_ENTROPY = FusedCall(
    N_(
        "torch_npu has it as one operator, which takes fp16 and bf16 logits too. It needs the whole vocabulary on one "
        "rank, at most 200,000 tokens, and no negative label."
    ),
    'losses = torch_npu.npu_cross_entropy_loss(logits.flatten(0, -2), labels.flatten(), reduction="none")[0]',
)
_AS_ONE_TENSOR = N_("torch_npu's fused optimizers update all parameters as one tensor. Take the one like yours.")
ADAM = FusedCall(_AS_ONE_TENSOR, "optimizer = torch_npu.optim.NpuFusedAdamW(model.parameters(), lr=lr)")
SGD = FusedCall(_AS_ONE_TENSOR, "optimizer = torch_npu.optim.NpuFusedSGD(model.parameters(), lr=lr, momentum=momentum)")

GPU_ATTENTION = FusedCall(
    N_("A fused kernel never stores the scores."),
    "y = torch.nn.functional.scaled_dot_product_attention(q, k, v, attn_mask=mask)",
)
GPU_OPTIMIZER = FusedCall(N_("Have it update many parameters in each kernel."), "foreach=True")


def fix_for(context: AdviceContext, action: str, on_ascend: FusedCall, on_a_gpu: FusedCall = COMPILE) -> Fix:
    """It names only the framework that the files show."""
    capture = context.part.capture
    call = BY_HAND if not capture.is_pytorch else on_ascend if capture.is_ascend else on_a_gpu
    return Fix(action, as_message(call.how), call.code)
