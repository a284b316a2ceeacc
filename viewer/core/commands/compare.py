"""`compare`: each later run against the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from viewer.core.commands.result import Result
from viewer.core.compare.comparison import Comparison
from viewer.core.compare.gate import Gate, gate_of
from viewer.core.compare.matching import MatchBy
from viewer.core.export.comparison import comparisons_document
from viewer.core.pages.comparison import comparisons_page
from viewer.core.workspace.comparing import StepChoice, traces_to_compare
from viewer.core.workspace.comparing_parts import compare_runs
from viewer.core.workspace.source import Source
from viewer.core.workspace.trace import Trace


@dataclass(frozen=True)
class Compared(Result):
    traces: Sequence[Trace]
    comparisons: Sequence[Comparison]
    gate: Gate | None


def run_compare(
    runs: Sequence[Source | Trace], parts: Sequence[str], steps: StepChoice, by: str, fail_above: Fraction | None = None
) -> Compared:
    traces = traces_to_compare(runs)
    comparisons = compare_runs(traces, parts, steps, MatchBy(by))
    gate = None if fail_above is None else gate_of(comparisons, fail_above)
    document, page = partial(comparisons_document, comparisons, gate), partial(comparisons_page, comparisons)
    return Compared(document, page, traces, comparisons, gate)
