"""What idle cores were really waiting for."""

from collections.abc import Sequence

from viewer.core import units
from viewer.core.analysis.scope import Scope
from viewer.core.analysis.waiting.dispatch import dispatch_causes
from viewer.core.analysis.waiting.idle_cores import IdleCause, IdleFor
from viewer.core.messages import N_, _
from viewer.core.model.part import Part
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, faint, join, shortened

_MOST_CAUSES = 3
_WORDS = {
    IdleFor.TASKS: "{name}",
    IdleFor.WAVES: N_("{count:,} tasks of {name} on {cores:,} cores"),
    IdleFor.OTHER_TASKS: N_("other tasks"),
    IdleFor.BATCH: N_("the batch before"),
    IdleFor.SUBMISSION: N_("the orchestrator to submit tasks"),
    IdleFor.SCHEDULER: N_("a busy scheduler"),
    IdleFor.DISPATCH: N_("dispatch"),
    IdleFor.NOTHING: N_("work that never came"),
}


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
            in_all = faint(
                " ", _("({time} in all)").format(time=units.duration(sum(cause.idle_ns for cause in causes)))
            )
            page.heading(_("Idle {type} cores wait for").format(type=core_type), in_all)
            write_causes(page, evidence, causes)


def write_causes(page: Page, evidence: Evidence, causes: Sequence[IdleCause]) -> None:
    total_ns = sum(cause.idle_ns for cause in causes)
    shares = [(cause, cause.idle_ns / total_ns) for cause in causes[:_MOST_CAUSES]]
    rows = ((_link(evidence, cause), [(Hue.WAITING, share)], units.percent(share)) for cause, share in shares)
    page.bars(rows, label_percent=60, value_percent=16)


def _link(evidence: Evidence, cause: IdleCause) -> RichText:
    text = cause_in_words(evidence.part, cause)
    if len(cause.tasks):
        return evidence.tasks(text, cause.tasks, text)
    waits = evidence.analyses.waits
    if waits is None or cause.what is IdleFor.NOTHING:
        return join(text)
    slices = evidence.part.slices
    start_ns = slices.start_ns[waits.slice]
    known = dispatch_causes(evidence.part, waits.slice, start_ns - waits.dispatch_wait_ns, start_ns)
    by_cause_ns = {
        IdleFor.BATCH: waits.producer_wait_ns * waits.is_held_by_batch[slices.task[waits.slice]],
        IdleFor.SUBMISSION: known.unsubmitted_ns,
        IdleFor.SCHEDULER: known.scheduler_busy_ns,
        IdleFor.DISPATCH: waits.dispatch_wait_ns - known.unsubmitted_ns - known.scheduler_busy_ns,
    }
    longest = by_cause_ns[cause.what].argmax()
    row, begin_ns = int(waits.slice[longest]), int(waits.free_ns[longest])
    end_ns = int(slices.start_ns[row])
    return evidence.gap(text, (begin_ns, end_ns) if begin_ns < end_ns else None, row)
