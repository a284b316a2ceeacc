"""A replayed graph stops until the host has given one of its tasks new arguments."""

from collections.abc import Iterator

from viewer.core.advice.host.pauses import graph_updates, host_of, suggest_for_pauses
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.messages import N_, Message


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    return suggest_for_pauses(
        context,
        graph_updates(host_of(context)),
        N_("The replayed graph waits for {time} while the host updates its tasks."),
        Fix(
            Message("Make the graph's updates cheaper"),
            Message(
                "Make each update cheaper, such as by preparing its arguments once a step. "
                "Or pass what changes in a device tensor, so that nothing needs updating."
            ),
        ),
        Message("the updates take no time"),
    )
