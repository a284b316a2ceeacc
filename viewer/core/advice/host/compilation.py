"""The device idles while operators are compiled."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import COMPILATION, slices_named, suggest_for_pauses
from viewer.core.advice.rule import Subject, Suggestion
from viewer.core.messages import N_, Message


def suggest(subject: Subject) -> Iterator[Suggestion]:
    return suggest_for_pauses(
        subject,
        slices_named(subject.part, COMPILATION),
        N_("The device idles for {time} while operators are compiled."),
        Message(
            "On Ascend, use the prebuilt ones: torch_npu.npu.set_compile_mode(jit_compile=False). "
            "Keep shapes fixed, and warm up before you measure."
        ),
        Message("nothing is compiled"),
    )
