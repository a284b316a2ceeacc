"""Operator families, which let runs from different devices and tools stand against each other. They go by names."""

import re
from functools import cache

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role, Tasks

OTHER = "other"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COLLECTIVES = {
    "reduce_scatter": r"reduce ?scatter",
    "all_reduce": r"all ?reduce|cross device reduce|quick ?reduce",
    "all_gather": r"all ?gather",
    "all_to_all": r"all ?(to)? ?all|\ba a\b|dispatch|combine",
    "broadcast": r"broadcast|bcast",
    "send_recv": r"send|recv|receive",
}
_FAMILIES = {
    "attention": r"attention|\b(attn|[fx]?mha|sdpa?|flash|mla|fa|ifa|pfa)\b",
    "conversion": r"\b(nchw to nhwc|nhwc to nchw)\b",  # cuDNN's, before its name makes them convolutions
    "convolution": r"\b(de)?conv\b|convol|\b(fprop|dgrad|wgrad|winograd|[shi]cudnn|cutlass cudnn|fft)\b",
    "matmul": r"mat ?mul|gem[mv]\b|\b(g?mm|bmm|addmm|baddbmm|linear|cijk|nvjet|xmma|split kreduce)\b",
    "normalisation": r"(layer|rms|batch|group|instance) ?norm|\b(bn|bninfer|bntraining)\b|soft ?max",
}
_LESSER_FAMILIES = {
    "conversion": r"\b(cast|trans ?data|transpose|permute|convert|copy|clone|contiguous|tensor move)\b|strided$|quant",
    "elementwise": (
        r"elementwise|\b(poi|adds?|addc(mul|div)|subs?|muls?|divs?|pows?|neg|abs|exp|log|r?sqrt|square|sin|cos|erf|tanh"
        r"|sigmoid|relu|gelu|silu|swish|swi ?glu|glu|clamp|clip|maximum|minimum|reciprocal|equal|greater|less|logical"
        r"|where|fill|ones like|zeros like|drop ?out|axpy|lerp|rope|rotary)\b"
    ),
}
"""Their words also turn up in the names of fused kernels, so they are tried last."""
_NO_LINEAR_LAYER = re.compile(r"\b(linear index|(upsample|resize) linear)\b")
_NONE_OF_THEM = re.compile(r"\b(reduce kernel|scatter|index|mem ?set|mem ?cpy)\b")
_CUBE_CORE, _CUBE_FAMILIES = "AIC", ("attention", "convolution", "matmul")


def families(tasks: Tasks, types: Text) -> Text:
    """By the type, except for a C++ template that computes, whose arguments say what it does.

    A task graph's names are its author's, such as `qk`. But all that a cube core can do is multiply matrices.
    """
    numbers, firsts = number_by_first_use(types.ids, tasks.name.ids, tasks.role, tasks.kind.ids)
    names = zip(tasks.name.take(firsts).tolist(), types.take(firsts).tolist(), strict=True)
    roles = tasks.role[firsts].tolist()
    telling = [
        name if "<" in name and role != Role.COMMUNICATION else type_in_name(op_type)
        for (name, op_type), role in zip(names, roles, strict=True)
    ]
    by_name = map(cache(family_of), telling, roles)
    kinds = tasks.kind.take(firsts).tolist()
    return Text.of(
        "matmul" if kind == _CUBE_CORE and family not in _CUBE_FAMILIES else family
        for family, kind in zip(by_name, kinds, strict=True)
    ).take(numbers)


def type_in_name(name: str) -> str:
    """Where a profile recorded no types: `MemSet` for `aclnnMm_MatMulCommon_MemSet`, or `Cast` for `net/Cast-op7`."""
    if name.startswith("aclnn"):
        return name.rpartition("_")[2]
    return re.sub(r"-op\d+$", "", name.rpartition("/")[2]) if "/" in name else name


def family_of(name: str, role: int = Role.COMPUTE) -> str:
    words = " ".join(_WORD.findall(name.removeprefix("tensor_cast."))).lower()
    if role == Role.COMMUNICATION:
        return _first_match(_COLLECTIVES, words) or "other collective"
    if role != Role.COMPUTE:
        return OTHER
    if _NO_LINEAR_LAYER.search(words):
        return OTHER
    lesser = None if _NONE_OF_THEM.search(words) else _first_match(_LESSER_FAMILIES, words)
    return _first_match(_FAMILIES, words) or lesser or OTHER


def _first_match(patterns: dict[str, str], words: str) -> str | None:
    return next((family for family, pattern in patterns.items() if re.search(pattern, words)), None)
