"""What each of Kineto's slices is, by its category and its name."""

import re

import numpy as np

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role
from viewer.core.readers.chrome.timeline import ChromeTimeline

_COPY = re.compile(r"(\w+_)?mem(cpy|set)", re.IGNORECASE)
_LAUNCH = re.compile(r"runtime|\w+_(runtime|driver)", re.IGNORECASE)
_MTIA = "mtia_ccp_events"
"""One category for all that the device does. Only the names tell kernels from the rest."""
_MTIA_COPY, _MTIA_SYNCHRONISATION = "dma_request", ("event_record", "event_wait")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_COLLECTIVE_LIBRARY = re.compile(r"\b((n|r|h|x|m|ms|one) ?ccl(pp|x)?|nvshmemi?|rocshmem|deep ?ep|quick ?reduce)\b")
_COLLECTIVE = re.compile(
    r"\b(all ?reduce|all ?gatherv?|reduce ?scatterv?|all ?(to|2) ?allv?|a 2 a|send ?recv|cross device reduce"
    r"|ep (dispatch|combine))\b"
)
_MATMUL = re.compile(r"\b(gemm|matmul)\b")
_COMPUTES = re.compile(r"^triton \w+ fused\b|\b(gemm|matmul|get dispatch layout)\b")
"""Inductor names a kernel after the operators around it, and a fused matmul computes while it sends."""


def is_task(timeline: ChromeTimeline) -> Flags:
    """Kernels, copies and memsets."""
    category, slices = timeline.category, timeline.slices
    is_work = category.where(lambda name: name.lower() == "kernel" or _COPY.fullmatch(name))
    if _MTIA in category.values:
        is_work |= category.equals(_MTIA) & ~slices.name.equals(*_MTIA_SYNCHRONISATION)
    return is_work & slices.is_span


def is_launch(timeline: ChromeTimeline) -> Flags:
    """Calls into the device's runtime or driver, whoever makes it."""
    return timeline.category.where(_LAUNCH.fullmatch)


def roles(category: Text, function: Text) -> Ints:
    is_copy = category.where(_COPY.fullmatch) | (category.equals(_MTIA) & function.equals(_MTIA_COPY))
    return np.select([is_copy, function.where(_communicates)], [Role.COPY, Role.COMMUNICATION], Role.COMPUTE)


def function_name(signature: str) -> str:
    """`at::native::reduce_kernel` of a C++ signature hundreds of characters long."""
    name = signature.removeprefix("void ").replace("(anonymous namespace)::", "")
    return name.split("<")[0].split("(")[0].strip() or signature


def computes_and_communicates(function: str) -> bool:
    """A matmul that is fused with a collective."""
    words = words_of(function)
    return bool(_COLLECTIVE.search(words) and _MATMUL.search(words)) and not words.startswith("triton")


def words_of(function: str) -> str:
    return " ".join(_WORD.findall(function)).lower()


def _communicates(function: str) -> bool:
    """By whole words, so that `oneShotAllReduce` does and `small_reduce` does not."""
    words = words_of(function)
    is_named_so = function.startswith("nccl") or _COLLECTIVE_LIBRARY.search(words) or _COLLECTIVE.search(words)
    return bool(is_named_so) and not _COMPUTES.search(words)
