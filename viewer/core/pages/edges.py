"""Why an edge exists."""

from collections import Counter
from collections.abc import Sequence

from viewer.core.analysis.lookup.edge_reasons import EdgeCause, EdgeReason, reasons_for
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.operation import edge_rows
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText, bold, faint, join, sentence
from viewer.core.workspace.inside import AnalysedKernel

_MOST_REASONS, _MOST_PAIRS = 6, 8
_WORDS = {
    EdgeCause.DATA: (N_("Data"), N_("The second task uses what the first writes.")),
    EdgeCause.OVERWRITE: (N_("Overwrite"), N_("The second task writes what the first reads.")),
    EdgeCause.ALLOCATION: (N_("Allocation"), N_("The second task uses a buffer that the first allocates.")),
    EdgeCause.STITCH: (N_("Stitch"), N_("The runtime joined two root instances, because they touch the same data.")),
    EdgeCause.REUSE: (
        N_("Memory reuse"),
        N_("No data passes. The later root instance is given the workspace of the earlier, and must wait for it."),
    ),
    EdgeCause.EXPLICIT: (N_("Explicit"), N_("The code that submitted the second task asked for this order.")),
    EdgeCause.HUB: (N_("Hub"), N_("A hub carries no data. It lets many tasks wait for many others with few edges.")),
    EdgeCause.UNTOLD_STITCH: (
        N_("Stitch"),
        N_("The runtime joined two root instances. The files do not tell whether for data or to reuse memory."),
    ),
    EdgeCause.UNTOLD: (N_("Reason unknown"), N_("The files record this edge, but do not tell why it exists.")),
}
_INFERRED_REUSE = N_("The edge leads from one instance's end to another's start, and the tasks share no tensor region.")

Pairs = Sequence[tuple[int, int]]


def write_edges(page: Page, evidence: Evidence, pairs: Pairs, count: int) -> None:
    """Write the details of edges. `pairs` may be only the first of `count`."""
    arrows = [join(evidence.task(source), " → ", evidence.task(target)) for source, target in pairs[:_MOST_PAIRS]]
    page.title(ngettext("An edge", "{count:,} edges", count).format(count=count))
    if count == 1:
        page.paragraph(arrows[0])
    by_cause = _reasons(evidence, pairs)
    for (cause, is_inferred), reasons in by_cause.items():
        title, meaning = _WORDS[cause]
        page.heading(_(title), faint(" · ", _("inferred")) if is_inferred else "")
        page.sentences(_(meaning), _(_INFERRED_REUSE) if is_inferred and cause is EdgeCause.REUSE else "")
        carried = [_carried(evidence, reason) for reason in reasons if reason.tensor]
        for line in carried[:_MOST_REASONS]:
            page.paragraph(line)
        if len(carried) > _MOST_REASONS:
            page.paragraph(faint(and_more(len(carried) - _MOST_REASONS)))
    is_unsure = any(
        is_inferred or cause in (EdgeCause.UNTOLD, EdgeCause.UNTOLD_STITCH) for cause, is_inferred in by_cause
    )
    if is_unsure and (advice := evidence.part.capture.how_to_record_edge_reasons):
        page.paragraph(faint(_(advice)))
    if count > 1:
        page.heading(
            _("The edges")
            if len(pairs) == count
            else _("The reasons are those of the first {count}").format(count=len(pairs))
        )
        for arrow in arrows:
            page.paragraph(arrow)
        if count > len(arrows):
            page.paragraph(faint(and_more(count - len(arrows))))


def edges_in_brief(evidence: Evidence, pairs: Pairs) -> str:
    if isinstance(evidence.analysed, AnalysedKernel):
        return "\n".join(f"{label}: {value}" for label, value in edge_rows(evidence.analysed, *pairs[0]))
    lines = []
    for (cause, is_inferred), reasons in _reasons(evidence, pairs).items():
        title, meaning = map(_, _WORDS[cause])
        carried = [str(_carried(evidence, reason)) for reason in reasons if reason.tensor]
        lines.append(f"{title}{_(' (inferred)') if is_inferred else ''}: {carried[0] if carried else meaning}")
        lines += [and_more(len(carried) - 1)] if len(carried) > 1 else []
    return "\n".join(lines)


def _reasons(evidence: Evidence, pairs: Pairs) -> dict[tuple[EdgeCause, bool], list[EdgeReason]]:
    """The commonest first."""
    counts = Counter(reason for pair in pairs for reason in reasons_for(evidence.analyses, *pair))
    by_cause: dict[tuple[EdgeCause, bool], list[EdgeReason]] = {}
    for reason, _count in counts.most_common():
        by_cause.setdefault((reason.cause, reason.is_inferred), []).append(reason)
    return by_cause


def _carried(evidence: Evidence, reason: EdgeReason) -> RichText:
    assert reason.tensor
    if not reason.where and reason.cause is not EdgeCause.REUSE:
        return sentence(_("{tensor}; the files do not tell which part"), tensor=bold(evidence.tensor(reason.tensor)))
    return join(bold(evidence.tensor(reason.tensor)), " ", reason.where)
