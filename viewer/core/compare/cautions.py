"""Reasons not to take a difference at face value."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.compare.matching import MatchBy, Matching
from viewer.core.compare.operators import OperatorChanges
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per
from viewer.core.messages import _

_ALMOST_NOTHING, _NOTICEABLE, _TELLING = 0.2, 0.005, 0.05


def cautions(base: Side, new: Side, by: MatchBy, matching: Matching, operators: OperatorChanges) -> Iterator[str]:
    if operators.shared_fraction < _ALMOST_NOTHING and (base.timing.time_ns or new.timing.time_ns):
        advice = "" if by is MatchBy.FAMILY else _("Matching by family may find more.")
        message = _("The runs share almost nothing: {share:.0%} of the task time is in operators that both have.")
        yield f"{message.format(share=operators.shared_fraction)} {advice}".strip()
    yield from _on_levels(base, new, matching)
    if by is MatchBy.SHAPE and not matching.both_have_shapes:
        yield _("Not both runs recorded shapes, so operators are matched by type.")
    is_replay = base.part.capture.is_predicted or new.part.capture.is_predicted
    if matching.leaves and matching.leaves.by_number and not is_replay:
        yield _("Some tasks are matched only by their leaf's number, which may change. Keep each run's program.json.")
    if base.knows_launches != new.knows_launches:
        blind = new if base.knows_launches else base
        yield _("{run} recorded no launches, so all of its idle time is unattributed.").format(run=blind.label)
    if base.part.capture.timing is not new.part.capture.timing:
        one, other = (new, base) if new.part.capture.is_simulated else (base, new)
        how, otherwise = (_(side.part.capture.timing.value) for side in (one, other))
        message = _("The times of {run} are {how}, and the other's are {otherwise}.")
        yield message.format(run=one.label, how=how, otherwise=otherwise)
    if error_ns := new.part.capture.replay_error_ns - base.part.capture.replay_error_ns:
        message = _("About {time} of the difference is the replay's own error, which shows with nothing changed.")
        yield message.format(time=units.difference(error_ns))
    for side in (base, new):
        if side.is_incomplete:
            yield _("Some of {run} could not be read, so its times may be too low.").format(run=side.label)
    yield from _on_steps(base, new)


def _on_steps(base: Side, new: Side) -> Iterator[str]:
    counts = len(base.timing.steps), len(new.timing.steps)
    if base.timing.per is Per.RUN and all(counts) and counts[0] != counts[1]:
        message = _("Whole runs are compared, though one has {base} steps and the other {new}.")
        yield message.format(base=counts[0], new=counts[1])
    if not all(counts) and max(counts) > 1:
        message = _("Only {run} has steps, so all {count} of them stand against the whole of the other run.")
        yield message.format(run=base.label if counts[0] else new.label, count=max(counts))
    base_lacks_ns, new_lacks_ns = (side.timing.spread.mean_ns - side.timing.time_ns for side in (base, new))
    least_ns = max(_NOTICEABLE * base.timing.time_ns, _TELLING * abs(new.timing.time_ns - base.timing.time_ns))
    if abs(base_lacks_ns - new_lacks_ns) > least_ns:
        message = _("{time} of the difference is only because no idle time follows a last step. Leave those out.")
        yield message.format(time=units.difference(base_lacks_ns - new_lacks_ns))
    for side in (base, new):
        if (step := side.timing.likely_warm_up) is not None:
            message = _("Step {step} of {run} looks like a warm-up. Leave it out, or it may hide a change.")
            yield message.format(step=step, run=side.label)
        if (step := side.timing.likely_stall) is not None:
            message = _("Step {step} of {run} took far longer than most. Leave it out, or it may hide a change.")
            yield message.format(step=step, run=side.label)


def _on_levels(base: Side, new: Side, matching: Matching) -> Iterator[str]:
    levels = base.part.capture.profiler_level, new.part.capture.profiler_level
    if all(levels) and levels[0] != levels[1]:
        message = _("The runs were profiled at different levels, {base} and {new}. A higher level slows the host more.")
        yield message.format(base=levels[0], new=levels[1])
    elif matching.untyped:
        yield _("The runs seem to have been profiled at different levels. A higher level slows the host more.")
    if matching.untyped:
        untyped = base if matching.untyped is base.part else new
        yield _("{run} recorded no operator types, so they are inferred from its names.").format(run=untyped.label)
