"""Whether a trial's capture counts, and how long it took."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from viewer.core.autotune.trial import Attempt
from viewer.core.checks.findings import Severity, Status
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.parts import PartChange
from viewer.core.errors import NpuscopeError, as_message, explained
from viewer.core.messages import Message
from viewer.core.model.trials import TrialStatus
from viewer.core.workspace.comparing import StepChoice, traces_in
from viewer.core.workspace.comparing_parts import compare_runs
from viewer.core.workspace.source import Source
from viewer.core.workspace.trace import Trace


class Judge:
    """Times captures as `compare` does against the base's. The slowest rank counts, and several captures add up."""

    def __init__(self, base: Path) -> None:
        self._base = base

    @cached_property
    def _bases(self) -> list[_BaseCapture]:
        return list(map(_BaseCapture, captures_in(self._base)))

    def attempt(self, capture: Path) -> Attempt:
        try:
            is_base = capture == self._base
            return self._judged(capture, [base.trace for base in self._bases] if is_base else captures_in(capture))
        except Exception as error:  # a capture that cannot be read costs only its own trial
            return Attempt(TrialStatus.NO_CAPTURE, cause=explained(error), capture=capture)

    def _judged(self, capture: Path, traces: Sequence[Trace]) -> Attempt:
        is_simulated, unchecked = True, ""
        for analysed in (analysed for trace in traces for analysed in trace.each_analysed()):
            report = analysed.report
            is_simulated &= analysed.part.capture.is_simulated
            if error := next((finding for finding in report.findings if finding.severity is Severity.ERROR), None):
                cause = Message("`check` found an error: {finding}", finding=as_message(error.message))
                return Attempt(TrialStatus.REJECTED, None, cause, capture, is_simulated)
            if report.status is Status.UNCHECKED:
                unchecked = unchecked or report.races_reason or report.caveat
        if len(traces) != len(self._bases):
            message = Message(
                "it left {count} capture, and the base left {base}",
                "it left {count} captures, and the base left {base}",
                count=len(traces),
                base=len(self._bases),
            )
            raise NpuscopeError(message)
        time_ns = sum(base.time_of(trace) for base, trace in zip(self._bases, traces, strict=True))
        return Attempt(TrialStatus.OK, time_ns, "", capture, is_simulated, unchecked)


def captures_in(folder: Path) -> list[Trace]:
    return traces_in(Source(folder, use_cache=False))


def _changes(base: Trace, trace: Trace) -> Sequence[PartChange]:
    (comparison,) = compare_runs((base, trace), (), StepChoice(), MatchBy.TYPE)
    return comparison.parts or (comparison.change,)


class _BaseCapture:
    """One of the base's captures, with the parts of it that can be timed. A rank may have left only summaries."""

    def __init__(self, trace: Trace) -> None:
        self.trace, parts = trace, _changes(trace, trace)
        timed = [part for part in parts if not part.obstacles]
        if not timed:
            raise NpuscopeError(parts[0].obstacles[0])
        self._untimed = {part.name for part in parts if part.obstacles}
        self.time_ns = max(part.base_ns or 0 for part in timed)

    def time_of(self, trace: Trace) -> int:
        """Which of the base's steps count can depend on the other run, so it is the ratio that is `compare`'s."""
        parts = [part for part in _changes(self.trace, trace) if part.name not in self._untimed]
        if obstacles := [obstacle for part in parts for obstacle in part.obstacles]:
            raise NpuscopeError(obstacles[0])
        base_ns, new_ns = max(part.base_ns or 0 for part in parts), max(part.new_ns or 0 for part in parts)
        if not (base_ns and new_ns):
            raise NpuscopeError(Message("its capture has no timed tasks"))
        return round(new_ns * Fraction(self.time_ns, base_ns))
