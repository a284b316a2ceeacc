"""The device idles while operators are compiled."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import slices_named, suggest_for_pauses
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    has_prebuilt_operators = context.part.capture.is_ascend and context.part.capture.is_pytorch
    prebuilt = Message("Use the prebuilt ones: torch_npu.npu.set_compile_mode(jit_compile=False).")
    return suggest_for_pauses(
        context,
        slices_named(context.part, context.part.capture.runtime.compilation),
        N_("The device idles for {time} while operators are compiled."),
        sentences(
            prebuilt if has_prebuilt_operators else "", Message("Keep shapes fixed, and warm up before you measure.")
        ),
        Message("nothing is compiled"),
    )
