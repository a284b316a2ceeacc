"""Whether runs are fast enough to pass `compare --fail-above`."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from strenum import StrEnum

from viewer.core.compare.comparison import Comparison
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
    if comparison.parts:
        message = N_("{part} of {run} is over {limit:g}% slower than in {base}.")
    else:
        message = N_("{run} is over {limit:g}% slower than {base}.")
    too_slow: list[str] = []
    unchecked: list[str] = []
    for part in comparison.parts or [comparison.change]:
        for reason in (*part.obstacles, *part.doubts):
            what = part.name if comparison.parts else comparison.new.label
            unchecked.append(Message("{what} was not checked. {reason}", what=what, reason=reason))
        if not (part.obstacles or part.doubts) and part.ratio > 1 + percent / 100:
            labels = {"run": comparison.new.label, "base": comparison.base.label}
            too_slow.append(Message(message, part=part.name, limit=float(percent), **labels))
    status = GateStatus.UNCHECKED if unchecked else GateStatus.FAIL if too_slow else GateStatus.PASS
    return Gate(status, (*too_slow, *unchecked))
