"""The device idles while the next batch is loaded."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import DATA_LOADER, slices_named, suggest_for_pauses
from viewer.core.advice.rule import Subject, Suggestion
from viewer.core.messages import N_, Message


def suggest(subject: Subject) -> Iterator[Suggestion]:
    calls = slices_named(subject.part, DATA_LOADER)
    if subject.part.slices.name.take(calls).where(lambda name: "SingleProcess" in name).any():
        fix = Message("It loads in the main process. Set num_workers above 0, with persistent_workers and pin_memory.")
    else:
        fix = Message(
            "Give the DataLoader more num_workers, a larger prefetch_factor, persistent_workers and pin_memory."
        )
    return suggest_for_pauses(
        subject,
        calls,
        N_("The device idles for {time} while the DataLoader fetches batches."),
        fix,
        Message("every batch is ready when it is asked for. Expect less: more workers slow the host's other work"),
    )
