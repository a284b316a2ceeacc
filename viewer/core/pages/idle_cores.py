"""What idle cores were really waiting for."""

from collections.abc import Callable, Sequence
from functools import partial

from viewer.core.analysis.scope import Scope
from viewer.core.analysis.waiting.idle_cores import IdleCause, IdleFor, longest_gap
from viewer.core.messages import N_, _
from viewer.core.model.part import Part
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page, whole_percent
from viewer.core.pages.text import Hue, RichText, join, shortened

_MOST_CAUSES = 3
_CORES = {"AIC": N_("cube cores"), "AIV": N_("vector cores"), "AICPU": N_("AI CPUs")}
_WORDS = {
    IdleFor.TASKS: "{name}",
    IdleFor.WAVES: N_("{count:,} tasks of {name} on {cores:,} cores"),
    IdleFor.OTHER_TASKS: N_("other tasks"),
    IdleFor.BATCH: N_("the batch before"),
    IdleFor.SUBMISSION: N_("the orchestrator to submit tasks"),
    IdleFor.SCHEDULER: N_("a busy scheduler to start tasks"),
    IdleFor.DISPATCH: N_("dispatch"),
    IdleFor.NOTHING: N_("work that never came"),
}


def cores_in_words(core_type: str) -> str:
    return _(_CORES[core_type]) if core_type in _CORES else _("{type} cores").format(type=core_type)


def cause_in_words(part: Part, cause: IdleCause) -> str:
    """A cause as words that follow "waiting for"."""
    name = shortened(part.tasks.op_type[int(cause.tasks[0])], 32) if len(cause.tasks) else ""
    count = int(part.executions.counts[cause.tasks].sum())
    return _(_WORDS[cause.what]).format(name=name, count=count, cores=cause.cores)


def write_idle_cores(page: Page, evidence: Evidence, scope: Scope) -> None:
    analyses = evidence.analyses
    by_type = analyses.idle_causes_in(scope.time_range) if scope.time_range else analyses.idle_causes
    for core_type, causes in by_type.items():
        if causes:
            page.heading(_("Idle {cores} wait for").format(cores=cores_in_words(core_type)))
            _write_bars(page, causes, partial(_link_to_a_gap, evidence, scope, core_type))


def write_causes(page: Page, evidence: Evidence, causes: Sequence[IdleCause]) -> None:
    """Write the causes of one gap."""
    _write_bars(page, causes, partial(_link_to_tasks, evidence))


def _write_bars(page: Page, causes: Sequence[IdleCause], label: Callable[[IdleCause], RichText]) -> None:
    total_ns = sum(cause.idle_ns for cause in causes)
    shares = [(cause, cause.idle_ns / total_ns) for cause in causes[:_MOST_CAUSES]]
    rows = ((label(cause), [(Hue.WAITING, share)], whole_percent(share)) for cause, share in shares)
    page.bars(rows, label_percent=62, value_percent=14)


def _link_to_tasks(evidence: Evidence, cause: IdleCause) -> RichText:
    text, tasks = cause_in_words(evidence.part, cause), cause.tasks if len(cause.tasks) else cause.culprits
    title = text if len(cause.tasks) else _("Tasks that waited longest for {cause}").format(cause=text)
    return evidence.tasks(text, tasks, title) if len(tasks) else join(text)


def _link_to_a_gap(evidence: Evidence, scope: Scope, core_type: str, cause: IdleCause) -> RichText:
    """A cause that these cores only inherit from others has no gap on them, and leads to its tasks."""
    waits = evidence.analyses.waits
    gap = longest_gap(evidence.part, waits, core_type, cause.what, scope.time_range) if waits else None
    return evidence.gap(cause_in_words(evidence.part, cause), *gap) if gap else _link_to_tasks(evidence, cause)
