"""Lists the rules and runs them."""

from collections.abc import Iterable

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.checks import (
    cell_write_conflict,
    graph_structure,
    memory_overlap,
    region_conflict,
    static_integrity,
    stitch_legality,
    timing_order,
    unordered_read,
)
from viewer.core.checks.findings import Category, Coverage, Finding, Report, Severity, Status
from viewer.core.checks.rule import DEFAULT_TOLERANCE_NS, NotApplicableError, Outcome, Rule, RuleInput
from viewer.core.model.part import Part
from viewer.core.progress import report

RULES = (
    Rule("rule_cell_write_conflict", "Cell write conflict", "cell", cell_write_conflict.check),
    Rule("rule_static_integrity", "Static integrity", "task", static_integrity.check),
    Rule("rule_stitch_legality", "Stitch legality", "stitch edge", stitch_legality.check),
    Rule("rule_unordered_read", "Unordered read", "read", unordered_read.check),
    Rule("rule_memory_overlap", "Memory overlap", "operand", memory_overlap.check),
    Rule("rule_region_conflict", "Region conflict", "region", region_conflict.check),
    Rule("rule_timing_order", "Timing order", "edge", timing_order.check),
    Rule("rule_graph_structure", "Graph structure", "edge", graph_structure.check),
)
NO_GRAPH = (
    "The trace records no dependencies. A PyPTO run made with runtime_debug_mode=1 has its task graph, "
    "and one made with runtime_debug_mode=3 has the full dump; msprof and Kineto never record any."
)


def worst_part(parts: Iterable[Part], tolerance_ns: int) -> tuple[Part, Report]:
    """So that no rank's fault hides behind another's pass. Only the worst so far is kept in memory."""
    checked = ((part, run_checks(Analyses(part), tolerance_ns)) for part in parts)
    gravity = (Status.PASS, Status.UNCHECKED, Status.FAIL)
    return max(checked, key=lambda entry: (gravity.index(entry[1].status), bool(entry[1].findings)))


def run_checks(analyses: Analyses, tolerance_ns: int = DEFAULT_TOLERANCE_NS, rules: tuple[Rule, ...] = RULES) -> Report:
    part = analyses.part
    if part.edges is None:
        nothing = tuple(Coverage(rule.name, rule.title, rule.unit, 0, 0, "no recorded graph") for rule in rules)
        return Report(Status.UNCHECKED, (), nothing, NO_GRAPH)

    given = RuleInput(analyses, part.edges, tolerance_ns)
    findings: list[Finding] = []
    coverage, caveats = [], []
    if part.capture.incomplete:
        caveats.append(f"Cut short or damaged: {units.listed(part.capture.incomplete)}. See the load notes.")
    for done, rule in enumerate(rules):
        report(f"Checking {rule.title.lower()}", done / len(rules))
        outcome, crashed = Outcome(rule.name), False
        try:
            rule.check(given, outcome)
        except NotApplicableError as error:
            outcome.remarks.append(str(error))
        except Exception as error:  # a broken rule must neither hide the others' findings nor pass
            outcome.remarks.append(f"the rule crashed: {type(error).__name__}: {error}")
            outcome.checked, crashed = 0, True
        if crashed or outcome.gave_up:
            caveats.append(f"{rule.name} {'crashed' if crashed else 'stopped at its limit'}.")
        reason = "; ".join([*(f"{count:,} {why}" for why, count in outcome.skipped.items()), *outcome.remarks])
        coverage.append(
            Coverage(rule.name, rule.title, rule.unit, outcome.checked, outcome.skipped.total(), reason, crashed)
        )
        findings += outcome.findings

    place = {category: place for place, category in enumerate(Category)}
    findings.sort(key=lambda finding: place[finding.category])
    failed = any(finding.severity is Severity.ERROR for finding in findings)
    status = Status.FAIL if failed else Status.UNCHECKED if caveats else Status.PASS
    return Report(status, tuple(findings), tuple(coverage), " ".join(caveats))
