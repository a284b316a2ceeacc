"""Reasons not to take a difference at face value."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.analysis.prose import sentences
from viewer.core.compare.matching import MatchBy, Matching
from viewer.core.compare.operators import OperatorChanges
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message

_ALMOST_NOTHING, _NOTICEABLE, _TELLING = 0.2, 0.005, 0.05


def cautions(base: Side, new: Side, by: MatchBy, matching: Matching, operators: OperatorChanges) -> Iterator[str]:
    if operators.shared_fraction < _ALMOST_NOTHING and (base.timing.time_ns or new.timing.time_ns):
        advice = "" if by is MatchBy.FAMILY else Message("Matching by family may find more.")
        message = N_("The runs share almost nothing: {share:.0%} of the task time is in operators that both have.")
        yield sentences(Message(message, share=operators.shared_fraction), advice)
    yield from _on_levels(base, new, matching)
    if by is MatchBy.SHAPE and not matching.both_have_shapes:
        yield Message("Not both runs recorded shapes, so operators are matched by type.")
    is_replay = base.part.capture.is_predicted or new.part.capture.is_predicted
    if matching.leaves and matching.leaves.by_number and not is_replay:
        yield Message(
            "Some tasks are matched only by their leaf's number, which may change. Keep each run's program.json."
        )
    if base.knows_launches != new.knows_launches:
        blind = new if base.knows_launches else base
        yield Message("{run} recorded no launches, so all of its idle time is unattributed.", run=blind.label)
    if base.part.capture.timing is not new.part.capture.timing:
        one, other = (new, base) if new.part.capture.is_simulated else (base, new)
        how, otherwise = (as_message(side.part.capture.timing.value) for side in (one, other))
        message = N_("The times of {run} are {how}, and the other's are {otherwise}.")
        yield Message(message, run=one.label, how=how, otherwise=otherwise)
    if error_ns := new.part.capture.replay_error_ns - base.part.capture.replay_error_ns:
        message = N_("About {time} of the difference is the replay's own error, which shows with nothing changed.")
        yield Message(message, time=units.difference(error_ns))
    for side in (base, new):
        if side.is_incomplete:
            yield Message("Some of {run} could not be read, so its times may be too low.", run=side.label)
    yield from _on_steps(base, new)


def _on_steps(base: Side, new: Side) -> Iterator[str]:
    counts = len(base.timing.steps), len(new.timing.steps)
    if base.timing.per is Per.RUN and all(counts) and counts[0] != counts[1]:
        message = N_("Whole runs are compared, though one has {base} steps and the other {new}.")
        yield Message(message, base=counts[0], new=counts[1])
    if not all(counts) and max(counts) > 1:
        message = N_("Only {run} has steps, so all {count} of them stand against the whole of the other run.")
        yield Message(message, run=base.label if counts[0] else new.label, count=max(counts))
    base_lacks_ns, new_lacks_ns = (side.timing.spread.mean_ns - side.timing.time_ns for side in (base, new))
    least_ns = max(_NOTICEABLE * base.timing.time_ns, _TELLING * abs(new.timing.time_ns - base.timing.time_ns))
    if abs(base_lacks_ns - new_lacks_ns) > least_ns:
        message = N_("{time} of the difference is only because no idle time follows a last step. Leave those out.")
        yield Message(message, time=units.difference(base_lacks_ns - new_lacks_ns))
    for side in (base, new):
        if (step := side.timing.likely_warm_up) is not None:
            message = N_("Step {step} of {run} looks like a warm-up. Leave it out, or it may hide a change.")
            yield Message(message, step=step, run=side.label)
        if (step := side.timing.likely_stall) is not None:
            message = N_("Step {step} of {run} took far longer than most. Leave it out, or it may hide a change.")
            yield Message(message, step=step, run=side.label)


def _on_levels(base: Side, new: Side, matching: Matching) -> Iterator[str]:
    levels = base.part.capture.profiler_level, new.part.capture.profiler_level
    if all(levels) and levels[0] != levels[1]:
        message = N_(
            "The runs were profiled at different levels, {base} and {new}. A higher level slows the host more."
        )
        yield Message(message, base=levels[0], new=levels[1])
    elif matching.untyped:
        yield Message("The runs seem to have been profiled at different levels. A higher level slows the host more.")
    if matching.untyped:
        untyped = base if matching.untyped is base.part else new
        yield Message("{run} recorded no operator types, so they are inferred from its names.", run=untyped.label)
