"""The device idles while Python collects garbage."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import host_of, slices_named, suggest_for_pauses
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, needed
from viewer.core.messages import N_, Message

_NOT_RECORDED = N_("no collection was recorded")
_UNDER_THE_THRESHOLD = N_("no collection was recorded; torch_npu.profiler records those over its gc_detect_threshold")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    names = host_of(context).runtime
    lack = _UNDER_THE_THRESHOLD if context.part.capture.is_ascend and context.part.capture.is_pytorch else _NOT_RECORDED
    needed(len(collections := slices_named(context.part, names.garbage_collection)), lack)
    return suggest_for_pauses(
        context,
        collections,
        N_("The device idles for {time} while Python collects garbage."),
        Fix(
            Message("Collect garbage less often"),
            Message(
                "Call gc.freeze() after setting up, raise gc.set_threshold(), or collect only every so many steps."
            ),
            "gc.collect()\ngc.freeze()",
        ),
        Message("no garbage is collected"),
    )
