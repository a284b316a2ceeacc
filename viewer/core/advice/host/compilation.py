"""The device idles while operators are compiled."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import slices_named, suggest_for_pauses
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    capture, how = context.part.capture, Message("Keep shapes fixed, and warm up before you measure.")
    if capture.is_ascend and capture.is_pytorch:
        prebuilt = Message("Use the prebuilt ones: torch_npu.npu.set_compile_mode(jit_compile=False).")
        fix = Fix(
            Message("Use the prebuilt operators"),
            sentences(prebuilt, how),
            "torch_npu.npu.set_compile_mode(jit_compile=False)",
        )
    else:
        fix = Fix(Message("Compile before the steps that count"), how)
    return suggest_for_pauses(
        context,
        slices_named(context.part, capture.runtime.compilation),
        N_("The device idles for {time} while operators are compiled."),
        fix,
        Message("nothing is compiled"),
    )
