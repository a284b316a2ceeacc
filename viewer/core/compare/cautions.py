"""Reasons not to take a difference at face value."""

from collections.abc import Iterator, Sequence
from itertools import islice

from viewer.core import units
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.structure.labels import Tier
from viewer.core.compare.kinds import changed_mix, unlike_steps, unpaired_kinds
from viewer.core.compare.matching import MatchBy, Matching
from viewer.core.compare.operators import OperatorChanges
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per, Timing, mean_ns
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind

_MOST_NAMED = 4
_ON_GROUPS = {
    Tier.PHASE: (
        N_("No phases were found in {runs}, so operators are matched by type."),
        N_("The phases of {runs} are inferred."),
    ),
    Tier.LAYER: (
        N_("No layers were found in {runs}, so operators are matched by type."),
        N_("The layers of {runs} are inferred."),
    ),
    Tier.MODULE: (
        N_("No modules were found in {runs}, so operators are matched by type."),
        N_("The modules of {runs} are inferred."),
    ),
}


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
        yield from unlike_steps(base.timing, new.timing)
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
    yield from unlike_steps(base.timing, new.timing)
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
    are_marked = not (base.timing.is_inferred or new.timing.is_inferred)
    if base.timing.per is Per.RUN and are_marked and all(counts) and counts[0] != counts[1]:
        message = N_("Whole runs are compared, though one has {base} steps and the other {new}.")
        yield Message(message, base=counts[0], new=counts[1])
    if are_marked and not all(counts) and max(counts) > 1:
        message = N_("Only {run} has steps, so all {count} of them stand against the whole of the other run.")
        yield Message(message, run=base.label if counts[0] else new.label, count=max(counts))
    if not base.timing.counts_gaps and any(side.timing.usual_gap_ns > 0 for side in (base, new)):
        message = N_("No step follows the one in {run}, so the idle time between steps is left out on both sides.")
        yield Message(message, run=new.label if base.timing.shows_a_gap else base.label)
    if base.timing.per is Per.STEP:
        yield from filter(None, [changed_mix(base.timing, new.timing)])
        for side in (base, new):
            yield from _on_what_counts(side.timing, side.label)


def _on_what_counts(timing: Timing, run: str) -> Iterator[str]:
    if timing.is_inferred:
        message = N_(
            "{run} marks no steps, so they are inferred from its repeating kernels, and cover {share:.0%} of it."
        )
        steps = [facts.extent for facts in timing.facts.values() if not facts.is_partial] or [timing.span]
        share = (steps[-1][1] - steps[0][0]) / max(1, timing.span[1] - timing.span[0])
        yield Message(message, run=run, share=share)
    yield from unpaired_kinds(timing, run)
    if timing.surplus:
        yield Message(
            "The last step of {run} is left out, as the other run has no counterpart to it.",
            "The last {count:,} steps of {run} are left out, as the other run has no counterpart to them.",
            count=len(timing.surplus),
            run=run,
        )
    for step in sorted(timing.partial & timing.left_out - timing.skipped):
        message = N_("Step {step} of {run} is left out: it has fewer tasks, as if only some were captured.")
        yield Message(message, step=step, run=run)
    for kind, warm_up in timing.by_kind(sorted(timing.warm_up)).items():
        took_ns, usual_ns = (timing.times_of(steps) for steps in (warm_up, timing.kinds[kind]))
        yield Message(
            "Step {steps} of {run} is left out as a warm-up: it took {time}, and the others {usual}.",
            "Steps {steps} of {run} are left out as a warm-up: on average they took {time}, and the others {usual}.",
            count=len(warm_up),
            steps=units.listed([str(step) for step in warm_up[:_MOST_NAMED]], len(warm_up)),
            run=run,
            time=units.duration(mean_ns(sum(took_ns), len(took_ns))),
            usual=units.duration(mean_ns(sum(usual_ns), len(usual_ns))),
        )
    for step in timing.long_steps:
        message = N_("Step {step} of {run} took far longer than most. Leave it out, or it may hide a change.")
        yield Message(message, step=step, run=run)


def on_groups(base: Side, new: Side, tier: Tier, rows: Sequence[Text | None]) -> Iterator[str]:
    """`rows` are each side's by that tier, if it has any."""
    lacking, inferred = _ON_GROUPS[tier]
    if lackers := [side for side, found in zip((base, new), rows, strict=True) if found is None]:
        yield Message(lacking, runs=units.listed([side.label for side in lackers]))
        return
    labels = {side.label: side.analyses.structure.labels for side in (base, new) if side.analyses.structure}
    if runs := [run for run in labels if tier in labels[run].inferred]:
        yield Message(inferred, runs=units.listed(runs))
    if 0 < len(runs) < len(labels):
        yield Message("The other run marks them, so the two may be cut or named differently.")
    counts = [sum(found.stacks) for found in labels.values()]
    if tier is Tier.LAYER and len(set(counts)) > 1:
        yield Message("The base has {base:,} layers and the new run {new:,}.", base=counts[0], new=counts[1])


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
