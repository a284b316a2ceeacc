"""What to say where the steps of two runs are not of the same kinds: prefill, decode or mixed."""

from collections.abc import Iterable, Iterator

from viewer.core import units
from viewer.core.analysis.structure.labels import Phase
from viewer.core.compare.timing import Per, Timing
from viewer.core.messages import N_, Message, Term

_SAME_TOKENS = 0.01
_NAMES = {
    Phase.PREFILL: Message("prefill"),
    Phase.DECODE: Message("decode"),
    Phase.MIXED: Term("mixed", "prefill and decode"),
    None: Term("other", "steps"),
}


def kind_key(kind: Phase | None) -> str:
    return str(_NAMES[kind])


def kind_name(kind: Phase | None) -> Message:
    return _NAMES[kind]


def _listed(kinds: Iterable[Phase | None]) -> Message:
    return units.listed([kind_name(kind) for kind in kinds])


def _serves(timing: Timing) -> bool:
    return any(timing.kinds)


def nothing_in_common(base: Timing, new: Timing) -> Message | None:
    """Why no step of one can stand against a step of the other."""
    if base.per is Per.STEP and _serves(base) != _serves(new) and len(base.kinds) + len(new.kinds) > 2:
        return Message(
            "Only one run tells prefill from decode, so a changed mix of them would pass for a change in speed."
        )
    if not (_serves(base) and _serves(new)) or (base.kinds.keys() & new.kinds.keys()) - {None}:
        return None
    message = N_("The base has only {base} steps and the new run only {new} steps, which do different work.")
    return Message(message, base=_listed(base.kinds), new=_listed(new.kinds))


def changed_mix(base: Timing, new: Timing) -> Message | None:
    """Says so if the runs have several kinds of step, and not equally many of each."""
    before, after = ({kind: len(steps) for kind, steps in run.by_kind(_paired(run)).items()} for run in (base, new))
    if not (_serves(base) and _serves(new)) or before == after or len(before | after) < 2:
        return None
    counts = [
        Message("{kind} {base:,} → {new:,}", kind=kind_name(kind), base=before.get(kind, 0), new=after.get(kind, 0))
        for kind in before | after
    ]
    if base.per is Per.RUN:
        return Message("The mix of steps changed: {counts}.", counts=units.listed(counts))
    message = N_("The mix of steps changed: {counts}. Both runs are averaged with the base's mix.")
    return Message(message, counts=units.listed(counts))


def _paired(timing: Timing) -> list[int]:
    return [*timing.kept_steps, *sorted(timing.surplus)]


def unpaired_kinds(timing: Timing, label: str) -> Iterator[Message]:
    if timing.unpaired:
        message = N_("The {kinds} steps of {run} are left out, as the other run has none.")
        yield Message(message, kinds=_listed(timing.by_kind(sorted(timing.unpaired))), run=label)


def changed_tokens(base: Timing, new: Timing) -> dict[Phase | None, tuple[float, float]]:
    """The mean tokens in a step of each run, for each kind in which they differ."""
    changed = {}
    for kind in (kind for kind in base.kinds if kind in new.kinds):
        before, after = base.mean_tokens(base.kinds[kind]), new.mean_tokens(new.kinds[kind])
        if before is not None and after is not None and abs(after - before) > _SAME_TOKENS * before:
            changed[kind] = round(before, 1), round(after, 1)
    return changed


def unlike_steps(base: Timing, new: Timing) -> Iterator[Message]:
    """Why steps of one kind may not have done the same work."""
    if changed := changed_tokens(base, new):
        message = N_("The {kinds} steps of the two runs differ in their tokens, so their times say little of speed.")
        yield Message(message, kinds=_listed(changed))
