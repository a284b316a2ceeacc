"""Lists the rules and runs them."""

from dataclasses import replace

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.prose import sentences
from viewer.core.checks import (
    argument_overlap,
    cell_write_conflict,
    graph_structure,
    memory_overlap,
    pipe_race,
    region_conflict,
    static_integrity,
    stitch_legality,
    timing_order,
    unordered_read,
)
from viewer.core.checks.findings import Category, Coverage, Races, Report, Severity, counted
from viewer.core.checks.rule import (
    DEFAULT_TOLERANCE_NS,
    NO_GRAPH,
    NotApplicableError,
    Outcome,
    Rule,
    RuleInput,
    RuleName,
    needed,
)
from viewer.core.errors import all_causes, as_message
from viewer.core.messages import N_, Message, _
from viewer.core.model.arrays import mask_of
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.progress import report

RULES = (
    Rule(
        "rule_cell_write_conflict", N_("Writes to the same cell"), "cell", cell_write_conflict.check, finds_races=True
    ),
    Rule("rule_static_integrity", N_("Edges against the compiled graph"), "task", static_integrity.check),
    Rule("rule_stitch_legality", N_("Edges between root functions"), "stitch edge", stitch_legality.check),
    Rule("rule_unordered_read", N_("Reads that wait for no writer"), "read", unordered_read.check, finds_races=True),
    Rule("rule_memory_overlap", N_("Overlapping addresses"), "operand", memory_overlap.check, finds_races=True),
    Rule(
        "rule_region_conflict", N_("Overlapping regions of a tensor"), "region", region_conflict.check, finds_races=True
    ),
    Rule("rule_timing_order", N_("Tasks that start too early"), "edge", timing_order.check),
    Rule("rule_graph_structure", N_("Cycles and edges to nowhere"), "edge", graph_structure.check),
    Rule(
        "rule_argument_overlap",
        N_("Overlapping arguments"),
        "argument",
        argument_overlap.check,
        finds_races=True,
        names_what_it_skips=True,
    ),
    Rule("rule_pipe_race", N_("Races inside a kernel"), "kernel", pipe_race.check, looks_inside_kernels=True),
)
RULE_TITLES = {rule.name: rule.title for rule in RULES}
_ONLY_PYPTO_HAS_A_GRAPH = N_(
    "Profilers never do. A PyPTO run made with runtime_debug_mode=1 does, or in PyPTO 3 with --enable-dep-gen."
)
_CATEGORY_ORDER = {category: place for place, category in enumerate(Category)}


def run_checks(analyses: Analyses, tolerance_ns: int = DEFAULT_TOLERANCE_NS, rules: tuple[Rule, ...] = RULES) -> Report:
    part, capture = analyses.part, analyses.part.capture
    lost = ""
    if capture.is_excerpt:
        lost = Message("It is an excerpt, which lacks much of the evidence. Check the whole capture.")
    elif capture.incomplete:
        lost = Message("Cut short or damaged: {files}. See the load notes.", files=units.listed(capture.incomplete))
    if capture.is_predicted:
        return _unchecked(
            rules, N_("a prediction"), Message("A prediction is no evidence. Make the change, and check that run.")
        )
    no_graph = ""
    if part.edges is None:
        advice = as_message(capture.how_to_record_graph or _ONLY_PYPTO_HAS_A_GRAPH)
        no_graph = Message("The trace records no dependencies. {advice}", advice=advice)
        if part.tables.get(CompiledKernels) is None:
            return _unchecked(rules, NO_GRAPH, no_graph).with_caveat(lost)
    given = RuleInput(analyses, tolerance_ns)
    outcomes = {}
    for done, rule in enumerate(rules):
        report(_("Checking {rule}").format(rule=_(rule.title).lower()), done / len(rules))
        outcomes[rule] = _outcome_of(rule, given)
    caveats = [
        Message("{rule} {caveat}.", rule=RuleName(rule.name, rule.title), caveat=as_message(caveat))
        for rule, outcome in outcomes.items()
        for caveat in outcome.caveats
    ]
    between_tasks = (Races.UNCHECKED, no_graph) if no_graph else _how_far_races_were_checked(given, outcomes)
    races, races_reason = _with_kernels(*between_tasks, outcomes)
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    findings.sort(key=lambda finding: _CATEGORY_ORDER[finding.category])
    coverage = tuple(_coverage(rule, outcome) for rule, outcome in outcomes.items())
    return Report(tuple(findings), coverage, races, races_reason, sentences(no_graph, *caveats)).with_caveat(lost)


def check_kernel(analyses: Analyses) -> Report:
    """For the inside of a kernel, which is all that it looks at."""
    given = RuleInput(analyses, DEFAULT_TOLERANCE_NS)
    outcomes = {rule: _outcome_of(rule, given) for rule in RULES if rule.looks_inside_kernels}
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    findings.sort(key=lambda finding: _CATEGORY_ORDER[finding.category])
    coverage = tuple(_coverage(rule, outcome) for rule, outcome in outcomes.items())
    if not any(outcome.checked for outcome in outcomes.values()):
        return Report((), coverage, Races.UNCHECKED, Message("This kernel is not understood."))
    return Report(tuple(findings), coverage, *_with_kernels(Races.CHECKED, "", outcomes))


def _unchecked(rules: tuple[Rule, ...], in_brief: str, reason: str) -> Report:
    nothing = tuple(Coverage(rule.name, rule.title, rule.unit, 0, 0, in_brief) for rule in rules)
    return Report((), nothing, Races.UNCHECKED, reason, reason)


def _outcome_of(rule: Rule, given: RuleInput) -> Outcome:
    outcome = Outcome(rule.name)
    try:
        if not rule.looks_inside_kernels:
            needed(given.part.edges, NO_GRAPH)
        rule.check(given, outcome)
    except NotApplicableError as error:
        outcome.remarks.append(error.args[0])
    except MemoryError:
        raise
    except Exception as error:  # a broken rule must neither hide the others' findings nor pass
        outcome.remarks.append(Message("the rule crashed: {kind}: {error}", kind=type(error).__name__, error=error))
        outcome.checked = 0
        outcome.caveats.append(N_("crashed"))
    if rule.finds_races and outcome.findings:
        _doubt_races_that_a_lost_edge_may_order(given, outcome)
    return outcome


def _doubt_races_that_a_lost_edge_may_order(given: RuleInput, outcome: Outcome) -> None:
    """A path that is not known must begin with known edges that lead to a task whose successors are not all known."""
    edges = given.edges
    if not (edges.is_damaged or edges.dangling_key):
        return
    may_reach_more = given.analyses.dag.leads_to(mask_of(edges.dangling_task, len(given.tasks)) | edges.is_damaged)
    doubtful = [
        place
        for place, finding in enumerate(outcome.findings)
        if all(may_reach_more[one] or may_reach_more[other] for one, other in finding.absent_edges)
    ]
    for place in doubtful:
        finding = outcome.findings[place]
        message = Message("{race}, unless a lost edge orders them", race=finding.message)
        outcome.findings[place] = replace(finding, severity=Severity.WARNING, message=message)
    if doubtful:
        outcome.caveats.append(
            Message(
                "could not decide {count:,} race, as the graph is incomplete",
                "could not decide {count:,} races, as the graph is incomplete",
                count=len(doubtful),
            )
        )


def _how_far_races_were_checked(given: RuleInput, outcomes: dict[Rule, Outcome]) -> tuple[Races, str]:
    outcomes = {rule: outcome for rule, outcome in outcomes.items() if rule.finds_races}
    undecided = [gap for rule, outcome in outcomes.items() for gap in _left_undecided(rule, outcome)]
    if not any(outcome.checked for outcome in outcomes.values()):
        if undecided:
            return Races.UNCHECKED, Message("Skipped: {what}.", what=all_causes(*undecided))
        advice = given.part.capture.how_to_record_accesses
        return Races.UNCHECKED, sentences(Message("Nothing says which memory each task touches."), as_message(advice))
    if undecided:
        return Races.PARTLY, Message("Not checked: {what}.", what=all_causes(*undecided))
    if given.analyses.batches.ran_side_by_side:
        return Races.PARTLY, Message("Batches ran side by side, and tasks of different batches are not compared.")
    return Races.CHECKED, ""


def _with_kernels(races: Races, reason: str, outcomes: dict[Rule, Outcome]) -> tuple[Races, str]:
    """How far races were checked, given how far those between tasks were."""
    inside = {rule: outcome for rule, outcome in outcomes.items() if rule.looks_inside_kernels}
    if races is Races.UNCHECKED and (count := sum(outcome.checked for outcome in inside.values())):
        checked = Message(
            "The code inside {kernels} was checked, but not the order of tasks.", kernels=counted("kernel", count)
        )
        reason = sentences(checked, reason)
    if undecided := [gap for rule, outcome in inside.items() for gap in _left_undecided(rule, outcome)]:
        reason = sentences(reason, Message("Not checked: {what}.", what=all_causes(*undecided)))
        return Races.PARTLY if races is Races.CHECKED else races, reason
    return races, reason


def _left_undecided(rule: Rule, outcome: Outcome) -> list[str]:
    gaps = [
        Message("{count:,} {why}", count=count, why=as_message(why))
        if rule.names_what_it_skips
        else Message("{things} {why}", things=counted(rule.unit, count), why=as_message(why))
        for why, count in outcome.undecided.items()
    ]
    if outcome.caveats and not gaps:
        gaps.append(Message("some of “{rule}”", rule=as_message(rule.title)))
    return [*gaps, *outcome.doubts]


def _coverage(rule: Rule, outcome: Outcome) -> Coverage:
    skips = [Message("{count:,} {why}", count=count, why=as_message(why)) for why, count in outcome.skipped.items()]
    reasons = [*skips, *outcome.doubts, *outcome.remarks]
    reason = all_causes(*reasons) if reasons else ""
    return Coverage(rule.name, rule.title, rule.unit, outcome.checked, outcome.skipped.total(), reason)
