"""Reasons not to take a difference at face value."""

from collections.abc import Iterator
from itertools import islice

from viewer.core import units
from viewer.core.analysis.prose import sentences
from viewer.core.compare.matching import MatchBy, Matching
from viewer.core.compare.operators import OperatorChanges
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind


def cautions(base: Side, new: Side, by: MatchBy, matching: Matching, operators: OperatorChanges) -> Iterator[str]:
    are_times_known = base.timing.is_known and new.timing.is_known
    if operators.share_almost_nothing:
        advice = "" if by is MatchBy.FAMILY else Message("Matching by family may find more.")
        yield sentences(_on_sharing_little(operators), advice)
    yield from _on_levels(base, new, matching)
    if by is MatchBy.SHAPE and not matching.both_have_shapes:
        yield Message("Not both runs recorded shapes, so operators are matched by type.")
    is_replay = base.part.capture.is_predicted or new.part.capture.is_predicted
    if matching.leaves and matching.leaves.by_number and not is_replay:
        yield Message(
            "Some tasks are matched only by their leaf's number, which may change. Keep each run's program.json."
        )
    if base.knows_launches != new.knows_launches and are_times_known:
        blind = new if base.knows_launches else base
        yield Message("{run} recorded no launches, so all of its idle time is unattributed.", run=blind.label)
    yield from _on_simulation(base, new)
    if error_ns := new.part.capture.replay_error_ns - base.part.capture.replay_error_ns:
        message = N_("About {time} of the difference is the replay's own error, which shows with nothing changed.")
        yield Message(message, time=units.difference(error_ns))
    if are_times_known:
        yield from _on_steps(base, new)
        yield from _on_a_slow_end(new)


def unknown_times(base: Side, new: Side) -> Iterator[str]:
    """Why a side has no time."""
    for side in (base, new):
        if side.damage:
            message = N_("Some of {run} could not be read, so its time is unknown ({note}).")
            yield Message(message, run=side.label, note=side.damage.message)
        elif not side.timing.is_known:
            yield Message("The start times of {run} are lost, so only its operators are compared.", run=side.label)


def doubts(base: Side, new: Side, matching: Matching, operators: OperatorChanges) -> Iterator[str]:
    """Why the difference, though it is measured, may not be the change's doing. A gate cannot rest on it."""
    if operators.share_almost_nothing:
        yield _on_sharing_little(operators)
    yield from _on_simulation(base, new)
    yield from islice(_on_levels(base, new, matching), 1)
    yield from _on_a_slow_end(new)
    for side in (base, new):
        tasks = side.part.tasks
        if side.part.kernels and side.timing.is_known and not tasks.is_timed.all():
            yield Message("Some kernels of {run} have no timestamp.", run=side.label)
        for note in side.notes:
            is_lost_record = note.kind is NoteKind.SKIPPED and note.where
            if is_lost_record or note.kind is NoteKind.SUSPECT:
                yield Message("The time of {run} may be wrong ({note}).", run=side.label, note=note.message)


def _on_a_slow_end(new: Side) -> Iterator[str]:
    if new.timing.ends_slowly:
        message = N_("The later steps of {run} are slower, and the base has too few to tell if its own would be.")
        yield Message(message, run=new.label)


def _on_sharing_little(operators: OperatorChanges) -> str:
    message = N_("The runs share almost nothing: {share:.0%} of the task time is in operators that both have.")
    return Message(message, share=operators.shared_fraction)


def _on_simulation(base: Side, new: Side) -> Iterator[str]:
    if base.part.capture.timing is not new.part.capture.timing:
        one, other = (new, base) if new.part.capture.is_simulated else (base, new)
        how, otherwise = (as_message(side.part.capture.timing.value) for side in (one, other))
        message = N_("The times of {run} are {how}, and the other's are {otherwise}.")
        yield Message(message, run=one.label, how=how, otherwise=otherwise)


def _on_steps(base: Side, new: Side) -> Iterator[str]:
    counts = len(base.timing.steps), len(new.timing.steps)
    if base.timing.per is Per.RUN and all(counts) and counts[0] != counts[1]:
        message = N_("Whole runs are compared, though one has {base} steps and the other {new}.")
        yield Message(message, base=counts[0], new=counts[1])
    if not all(counts) and max(counts) > 1:
        message = N_("Only {run} has steps, so all {count} of them stand against the whole of the other run.")
        yield Message(message, run=base.label if counts[0] else new.label, count=max(counts))
    if not base.timing.counts_gaps and any(side.timing.usual_gap_ns > 0 for side in (base, new)):
        message = N_("No step follows the one in {run}, so the idle time between steps is left out on both sides.")
        yield Message(message, run=new.label if base.timing.shows_a_gap else base.label)
    for side in (base, new):
        if side.timing.surplus:
            yield Message(
                "The last step of {run} is left out, as the other run has no counterpart to it.",
                "The last {count:,} steps of {run} are left out, as the other run has no counterpart to them.",
                count=len(side.timing.surplus),
                run=side.label,
            )
        for left_out in sorted(side.timing.left_out - side.timing.skipped - side.timing.surplus):
            if left_out in side.timing.partial:
                message = N_("Step {step} of {run} is left out: it has fewer tasks, as if only some were captured.")
            else:
                message = N_("Step {step} of {run} looks like a warm-up, and is left out as the runs differ in length.")
            yield Message(message, step=left_out, run=side.label)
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
