"""Compares runs part by part. Only the part in hand, and the one that matters most so far, stay in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.core.compare.comparison import Comparison, compare_sides
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.parts import PartChange
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note
from viewer.core.names import natural_key
from viewer.core.workspace.comparing import SideChoice, StepChoice, chosen_sides, side_choices, timing_of
from viewer.core.workspace.trace import Trace

_NO_SUCH_PART = N_("In {run}, it is missing.")


@dataclass(eq=False)
class _Tally:
    """What has come of one run's parts against the base's."""

    choice: SideChoice
    changes: list[PartChange] = field(default_factory=list)
    main: Comparison | None = None
    notes: set[Note] = field(default_factory=set)
    """Those of the parts that were compared."""
    error: NpuscopeError | None = None
    """Why a part that both runs have could not be."""

    def add(self, comparison: Comparison) -> None:
        self.changes.append(comparison.change)
        self.notes.update(comparison.base.notes, comparison.new.notes)
        if self.main is None or comparison.change.importance > self.main.change.importance:
            self.main = comparison

    def pass_over(self, name: str, reasons: Sequence[str]) -> None:
        self.changes.append(PartChange(name, obstacles=tuple(reasons)))


def compare_runs(traces: Sequence[Trace], parts: Sequence[str], steps: StepChoice, by: MatchBy) -> list[Comparison]:
    """Compare each later side with the first. Unless `parts` names any, all parts are compared, paired by name."""
    base, *others = side_choices(traces, parts, steps)
    if parts or all(map(_is_one_part, traces)):
        return _compared(base, others, steps, by)
    tallies = [_Tally(choice) for choice in others]
    for name in _names_in_turn(traces):
        _add_part(name, base, tallies, steps, by)
    return [_whole_comparison(base, tally, steps, by) for tally in tallies]


def _compared(base: SideChoice, others: Sequence[SideChoice], steps: StepChoice, by: MatchBy) -> list[Comparison]:
    base_side, *other_sides = chosen_sides([base, *others], steps)
    return [compare_sides(base_side, side, by) for side in other_sides]


def _is_one_part(trace: Trace) -> bool:
    """Only reading tells how many devices a rank has. A run that lost a rank's folder had more than it shows."""
    trace.part()
    run = trace.run
    has_lost_parts = set(run.losses()) - set(run.losses(trace.part_names[0]))
    return len(run.plan.parts) == len(trace.part_names) == 1 and not (run.plan.summarised or has_lost_parts)


def _names_in_turn(traces: Sequence[Trace]) -> Iterator[str]:
    """The names that are expected, and then any others that reading has revealed meanwhile."""
    plans = [plan for trace in traces for plan in (*trace.run.plan.parts, *trace.run.plan.summarised)]
    given: set[str] = set()
    expected = {plan.name for plan in plans}
    while names := expected.union(*(trace.part_names for trace in traces)) - given:
        yield from sorted(names, key=natural_key)
        given |= names


def _add_part(name: str, base: SideChoice, tallies: Sequence[_Tally], steps: StepChoice, by: MatchBy) -> None:
    base = replace(base, part=name)
    base_lacks, ready = _why_unusable(base), {}
    for tally in tallies:
        new = replace(tally.choice, part=name)
        reasons = [reason for reason in (base_lacks, _why_unusable(new)) if reason]
        if not reasons:
            ready[tally] = new
        elif [reason.template for reason in reasons] != [_NO_SUCH_PART] * 2:  # or the name was only a guess
            tally.pass_over(name, list(dict.fromkeys(reasons)))
    if ready:
        _compare_ready(base, ready, steps, by)


def _why_unusable(choice: SideChoice) -> Message | None:
    try:
        timing_of(choice.trace.analysed(choice.part), choice.label)
    except InputError as error:
        return Message("In {run}, it cannot be read ({error}).", run=choice.label, error=error.message)
    except NpuscopeError:
        if choice.part in choice.trace.part_names:
            return Message("In {run}, it has no timed tasks.", run=choice.label)
        if any(plan.name == choice.part for plan in choice.trace.run.plan.summarised):
            return Message("In {run}, it has only summaries.", run=choice.label)
        return Message(_NO_SUCH_PART, run=choice.label)
    return None


def _compare_ready(base: SideChoice, ready: Mapping[_Tally, SideChoice], steps: StepChoice, by: MatchBy) -> None:
    try:
        comparisons = _compared(base, list(ready.values()), steps, by)
    except NpuscopeError as error:  # such as a step that this part lacks
        for tally in ready:
            tally.pass_over(str(base.part), [Message("{note}.", note=error.message)])
            tally.error = tally.error or type(error)(*error.args)  # a copy, as its traceback would keep the parts
    else:
        for tally, comparison in zip(ready, comparisons, strict=True):
            tally.add(comparison)


def _whole_comparison(base: SideChoice, tally: _Tally, steps: StepChoice, by: MatchBy) -> Comparison:
    if tally.main is None:
        if tally.error:
            raise tally.error
        return _first_parts(base, tally.choice, steps, by)
    for note in dict.fromkeys((*base.trace.run.notes, *tally.choice.trace.run.notes)):
        if note.kind.loses_data and note not in tally.notes:
            tally.pass_over(Path(note.path).name, [Message("{note}.", note=note.message)])
    return replace(tally.main, parts=tuple(sorted(tally.changes, key=lambda change: natural_key(change.name))))


def _first_parts(base: SideChoice, new: SideChoice, steps: StepChoice, by: MatchBy) -> Comparison:
    (comparison,) = _compared(base, [new], steps, by)
    doubt = Message("No two parts could be paired by name, so only the first of each run is compared.")
    change = replace(comparison.change, doubts=(doubt, *comparison.change.doubts))
    return replace(comparison, change=change, cautions=(doubt, *comparison.cautions))
