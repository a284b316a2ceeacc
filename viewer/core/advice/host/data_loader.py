"""The device idles while the next batch is loaded."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import DATA_LOADER, slices_named, suggest_for_pauses
from viewer.core.advice.rule import Subject, Suggestion
from viewer.core.messages import N_, Message


def suggest(subject: Subject) -> Iterator[Suggestion]:
    return suggest_for_pauses(
        subject,
        slices_named(subject.part, DATA_LOADER),
        N_("The device idles for {time} while the DataLoader fetches batches."),
        Message("Give the DataLoader more num_workers, a larger prefetch_factor, persistent_workers and pin_memory."),
        Message("every batch is ready when it is asked for"),
    )
