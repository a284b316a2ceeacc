"""The device idles while the next batch is loaded."""

import re
from collections.abc import Iterator

from viewer.core.advice.host.pauses import slices_named, suggest_for_pauses
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.messages import N_, Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    names = context.part.capture.runtime
    calls = slices_named(context.part, names.data_loader)
    if context.part.slices.name.take(calls).where(re.compile(names.without_workers).search).any():
        fix = Fix(
            Message("Give the DataLoader worker processes"),
            Message("It loads in the main process. Set num_workers above 0, with persistent_workers and pin_memory."),
            "num_workers=4, persistent_workers=True, pin_memory=True",
        )
    else:
        fix = Fix(
            Message("Give the DataLoader more workers"),
            Message(
                "Give the DataLoader more num_workers, a larger prefetch_factor, persistent_workers and pin_memory."
            ),
        )
    return suggest_for_pauses(
        context,
        calls,
        N_("The device idles for {time} while the DataLoader fetches batches."),
        fix,
        Message("every batch is ready when it is asked for. Expect less: more workers slow the host's other work"),
    )
