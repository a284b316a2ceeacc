"""How CANN's operator types and PyTorch's GPU kernels spell the operations that fused kernels are made of."""

import re

from viewer.core.model.traits import Primitive
from viewer.core.progress import checkpoint

_OTHER_POINTWISE = (
    r"(Relu|Gelu|FastGelu|Sigmoid|Tanh|Swish|Silu)(V2)?(Grad)?(V2)?|Erf|Abs|Reciprocal|Maximum|Minimum|ClipByValue(V2)?"
    r"|Addc(mul|div)|Lerp|(Not|Less|Greater)?Equal|Less|Greater|Logical(And|Or|Not)"
)
_SPELLINGS = (
    # An operation, CANN's whole type, and a part of the name of PyTorch's kernel. The first row that fits counts.
    (Primitive.ADD, r"Adds?|AddV2|Axpy(V2)?", r"Functor(OnSelf|OnOther)?_add\b|\bAddFunctor"),
    (Primitive.SUB, r"Subs?", ""),
    (Primitive.MUL, r"Muls?", r"\bMul(Scalar)?Functor"),
    (Primitive.DIV, r"(Real)?Divs?", r"\bDivFunctor"),
    (Primitive.NEG, r"Neg", r"\bneg_kernel"),
    (Primitive.POWER, r"Pows?|Square", r"\bpow_tensor_scalar"),
    (Primitive.SQRT, r"Sqrt", r"\bsqrt_kernel"),
    (Primitive.RSQRT, r"Rsqrt", r"\brsqrt_kernel"),
    (Primitive.EXP, r"Exp", r"\bexp_kernel"),
    (Primitive.LOG, r"Log", r"\blog_kernel"),
    (Primitive.SIN, r"Sin", r"\bsin_kernel"),
    (Primitive.COS, r"Cos", r"\bcos_kernel"),
    (Primitive.SILU, r"Swish|Silu", r"\bsilu_kernel"),
    (Primitive.MASK, r"MaskedFill|Select(V2)?", r"\b(masked_fill|where)_kernel"),
    (Primitive.MEAN, r"ReduceMeanD?", r"\bMeanOps"),
    (Primitive.SUM, r"ReduceSumD?", r"\bsum_functor"),
    (Primitive.MAX, r"ReduceMaxD?|ArgMaxWithValue", r"\bMax(Ops|NanFunctor)"),
    (Primitive.CAST, r"Cast", r"\b(direct|b?float16)_copy_kernel"),
    (Primitive.COPY, r"TensorMove|(Strided)?SliceD?|AsStrided|TransposeD?|BroadcastTo", ""),
    (Primitive.CONCAT, r"Concat(V2)?D?|Pack", r"\bCatArrayBatchedCopy"),
    (Primitive.FILL, r"Fill(V2)?D?|(Ones|Zeros)Like", r"\bFillFunctor"),
    (Primitive.TRIANGLE, r"Tri[lu]", r"\btriu_tril_kernel"),
    (Primitive.DROPOUT, r"DropOutDoMask(V3)?D?|DropoutV3", r"\bfused_dropout_kernel"),
    (Primitive.NLL_LOSS, r"NLLLoss", r"\bnll_loss_forward"),
    (Primitive.LOG_SOFTMAX, r"LogSoftmax(V2)?", r"\bLogSoftMaxForward|\bsoftmax_warp_forward<[^>]*\d, true"),
    (Primitive.SOFTMAX, r"(ScaledMasked)?Softmax(V2)?", r"\bSoftMaxForward|\bsoftmax_warp_forward"),
    (Primitive.RMS_NORM, r"RmsNorm", ""),
    (Primitive.POINTWISE, _OTHER_POINTWISE, r"elementwise_kernel(?!.*(index|scatter|gather|distribution))"),
)  # fmt: skip
_TYPES = re.compile("|".join(f"(?P<{operation}>{spelled})" for operation, spelled, _kernel in _SPELLINGS))
_KERNELS = [(operation, re.compile(spelled)) for operation, _type, spelled in _SPELLINGS if spelled]
_OF_PYTORCH = re.compile(r"at::native::|softmax_warp_forward")


def operation_of(name: str) -> str:
    """The `Primitive` of an operator type or a C++ kernel's whole name. It is empty for any other."""
    checkpoint()
    if _OF_PYTORCH.search(name):
        return next((operation.value for operation, pattern in _KERNELS if pattern.search(name)), "")
    match = _TYPES.fullmatch(name)
    return match.lastgroup or "" if match else ""
