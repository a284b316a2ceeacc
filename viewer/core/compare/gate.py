"""Whether runs are fast enough to pass `compare --fail-above`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from strenum import StrEnum

from viewer.core.compare.comparison import Comparison
from viewer.core.compare.kinds import kind_name
from viewer.core.compare.parts import KindChange, PartChange
from viewer.core.messages import N_, Message


class GateStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Gate:
    status: GateStatus
    reasons: tuple[str, ...]
    """Each part that is too slow, and all that kept a part from being checked."""


def gate_of(comparisons: Sequence[Comparison], percent: Fraction) -> Gate:
    """A run is judged only if every part of it can be. One run that fails outweighs another that is unchecked."""
    gates = [_gate_of_run(comparison, percent) for comparison in comparisons]
    statuses = {gate.status for gate in gates}
    status = next(status for status in (GateStatus.FAIL, GateStatus.UNCHECKED, GateStatus.PASS) if status in statuses)
    return Gate(status, tuple(dict.fromkeys(reason for gate in gates for reason in gate.reasons)))


def _gate_of_run(comparison: Comparison, percent: Fraction) -> Gate:
    """What was left out keeps a run from passing, but not from failing on what was compared."""
    too_slow: list[str] = []
    unchecked: list[str] = []
    unsure: list[str] = []
    for part in comparison.parts or [comparison.change]:
        what = part.name if comparison.parts else comparison.new.label
        if part.obstacles or part.doubts:
            unchecked += (_not_checked(what, reason) for reason in (*part.obstacles, *part.doubts))
        elif slower := [kind for kind in part.kinds if kind.ratio > 1 + percent / 100]:
            too_slow += (_too_slow(comparison, part, kind, percent) for kind in slower)
        else:
            unsure += (_not_checked(what, reason) for reason in (*part.omissions, *_hidden_slowdown(part, percent)))
    is_unchecked = unchecked or (unsure and not too_slow)
    status = GateStatus.UNCHECKED if is_unchecked else GateStatus.FAIL if too_slow else GateStatus.PASS
    return Gate(status, (*too_slow, *unchecked, *unsure))


def _not_checked(what: str, reason: str) -> str:
    return Message("{what} was not checked. {reason}", what=what, reason=reason)


def _too_slow(comparison: Comparison, part: PartChange, kind: KindChange, percent: Fraction) -> str:
    run: str = comparison.new.label
    if len(part.kinds) > 1:
        run = Message("{run} ({kind})", run=run, kind=kind_name(kind.kind))
    if comparison.parts:
        message = N_("{part} of {run} is over {limit:g}% slower than in {base}.")
    else:
        message = N_("{run} is over {limit:g}% slower than {base}.")
    return Message(message, part=part.name, run=run, base=comparison.base.label, limit=float(percent))


def _hidden_slowdown(part: PartChange, percent: Fraction) -> Iterator[str]:
    if any(kind.ratio_with_excess > 1 + percent / 100 for kind in part.kinds):
        message = N_(
            "Its steps are within the limit, but it is over {limit:g}% slower with its warm-up and what ran outside "
            "whole steps. Say what counts, with --warm-up, --skip-steps or --per run."
        )
        yield Message(message, limit=float(percent))
