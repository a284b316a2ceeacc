"""Whether a trial's capture counts, and how long it took."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from viewer.core.autotune.trial import Attempt
from viewer.core.checks.findings import Severity, Status
from viewer.core.compare.matching import MatchBy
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
        self._base_traces: list[Trace] = []
        self._base_ns = 0

    def attempt(self, capture: Path) -> Attempt:
        try:
            if not self._base_traces:
                traces = captures_in(self._base)
                self._base_traces, self._base_ns = traces, _times_ns(traces, traces)[0]
            return self._judged(capture, self._base_traces if capture == self._base else captures_in(capture))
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
        base_ns, new_ns = _times_ns(self._base_traces, traces)
        # Which of the base's steps count can depend on the other run. The ratio is what `compare` says.
        time_ns = round(new_ns * Fraction(self._base_ns, base_ns)) if base_ns else new_ns
        return Attempt(TrialStatus.OK, time_ns, "", capture, is_simulated, unchecked)


def captures_in(folder: Path) -> list[Trace]:
    return traces_in(Source(folder, use_cache=False))


def _times_ns(bases: Sequence[Trace], traces: Sequence[Trace]) -> tuple[int, int]:
    if len(traces) != len(bases):
        message = Message(
            "it left {count} capture, and the base left {base}",
            "it left {count} captures, and the base left {base}",
            count=len(traces),
            base=len(bases),
        )
        raise NpuscopeError(message)
    base_ns = new_ns = 0
    for pair in zip(bases, traces, strict=True):
        (comparison,) = compare_runs(pair, (), StepChoice(), MatchBy.TYPE)
        parts = comparison.parts or (comparison.change,)
        if obstacles := [obstacle for part in parts for obstacle in part.obstacles]:
            raise NpuscopeError(obstacles[0])
        base_ns += max(part.base_ns or 0 for part in parts)
        new_ns += max(part.new_ns or 0 for part in parts)
    if not new_ns:
        raise NpuscopeError(Message("its capture has no timed tasks"))
    return base_ns, new_ns
