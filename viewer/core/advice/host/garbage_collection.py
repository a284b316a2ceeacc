"""The device idles while Python collects garbage."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import host_of, slices_named, suggest_for_pauses
from viewer.core.advice.rule import Subject, Suggestion, needed
from viewer.core.messages import N_, Message

_NOT_RECORDED = N_("no collection was recorded")
_UNDER_THE_THRESHOLD = N_("no collection was recorded; torch_npu.profiler records those over its gc_detect_threshold")


def suggest(subject: Subject) -> Iterator[Suggestion]:
    names = host_of(subject).runtime
    lack = _UNDER_THE_THRESHOLD if subject.part.capture.is_ascend and subject.part.capture.is_pytorch else _NOT_RECORDED
    needed(len(collections := slices_named(subject.part, names.garbage_collection)), lack)
    return suggest_for_pauses(
        subject,
        collections,
        N_("The device idles for {time} while Python collects garbage."),
        Message("Call gc.freeze() after setting up, raise gc.set_threshold(), or collect only every so many steps."),
        Message("no garbage is collected"),
    )
