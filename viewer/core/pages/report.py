"""What a report says, section by section. Its reader has neither the window nor the files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.core import units
from viewer.core.advice.advising import advise
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.breakdown.operators import Grouping
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.cluster.cluster import Cluster
from viewer.core.compare.comparison import Comparison
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import N_, _, in_a_row
from viewer.core.model.health_report import HealthReport
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.sweep import Sweep
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.pages.advice import advice_page
from viewer.core.pages.cluster import cluster_page
from viewer.core.pages.comparison import comparisons_page
from viewer.core.pages.coverage import can_have_races, coverage_page
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import write_excerpts, write_finding
from viewer.core.pages.graph_stats import health_report_page
from viewer.core.pages.headline import headline_of
from viewer.core.pages.job_advice import cards_for_rank_alone, job_advice_in_all
from viewer.core.pages.notes import cluster_notes_page, notes_page, sweep_notes_page, urgent_notes
from viewer.core.pages.overview import write_detail
from viewer.core.pages.page import Page
from viewer.core.pages.sweep_answer import sweep_page
from viewer.core.pages.text import faint
from viewer.core.pages.trials import trials_page
from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.spec import Request
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job_advice import AdvisedJob
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.privacy import is_stack_frame
from viewer.core.workspace.run import listed_names
from viewer.core.workspace.shown_parts import ShownPart
from viewer.core.workspace.source_files import SourceLine, excerpt_of

WIDTH_PX = 1100
_MOST_CAUSES, _MOST_EXCERPTS, _MOST_OPERATORS = 20, 3, 20
_OPERATOR_KEYS = ("name", "count", "executions", "total_ns", "share", "share_of", "mean_ns", "max_ns", "kind")

Legend = Sequence[tuple[str, str]]
"""Fills with their meanings. One with no fill is a remark."""


@dataclass(frozen=True)
class RenderedPicture:
    png: bytes
    width_px: int
    caption: str = ""


@dataclass(frozen=True)
class Figure:
    drawn: RenderedPicture
    caption: str
    legend: Legend = ()


@dataclass(frozen=True)
class Section:
    title: str
    pieces: Sequence[Page | Figure]


@dataclass
class ReportContents:
    """A snapshot, which a worker may keep."""

    title: str
    shown: ShownPart | None = None
    hints: UserHints = NO_HINTS
    marks: Sequence[Mark] = ()
    unread: Sequence[Path] = ()
    cluster: Cluster | None = None
    job_advice: AdvisedJob | None = None
    comparison: Comparison | None = None
    sweep: AnySweep | None = None
    timeline: RenderedPicture | None = None
    legend: Legend = ()
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    draw_graph: Callable[[Viewpoint], RenderedPicture | None] = lambda _viewpoint: None
    quotes_source: bool = False
    find_source: Callable[[SourceLine], Path | None] = lambda _line: None
    view_remarks: Sequence[str] = ()
    """On what is not as it was when the view was saved."""
    redact: Callable[[str], str] | None = None
    """Takes what is private out of the page's text. None if the user asked to keep it."""

    @property
    def warning(self) -> str:
        """What must be read first: that an input has changed, or that data was lost or is not real."""
        of_sweep = () if self.sweep is None else self.sweep.notes
        notes = [*(self.shown.analysed.notes if self.shown else ()), *of_sweep]
        return in_a_row(*self.view_remarks, urgent_notes(notes))


def sections_of(contents: ReportContents) -> Iterator[Section]:
    if contents.redact and (cluster := contents.cluster):
        notes = [note for note in cluster.notes if note.kind is not NoteKind.SKIPPED]  # they name other files
        contents = replace(contents, cluster=replace(cluster, notes=notes))
    if contents.comparison:
        yield Section(_("Comparison"), [comparisons_page([contents.comparison])])
    if contents.cluster and len(contents.cluster.records) > 1:
        yield Section(_("Cluster"), [_job(contents.cluster, contents.job_advice)])
    if contents.shown and (health := contents.shown.analysed.part.tables.get(HealthReport)):
        yield Section(_("Overview"), [health_report_page(health)])
    elif contents.shown:
        yield from _on_the_part(contents, contents.shown)
    if isinstance(contents.sweep, TrialSweep):
        yield Section(_("Trials"), [trials_page(contents.sweep)])
    elif contents.sweep is not None:
        yield Section(_("Sweep"), [sweep_page(contents.sweep)])
    yield Section(_("Load Notes"), list(_notes(contents)))


def _job(cluster: Cluster, advised: AdvisedJob | None) -> Page:
    page = cluster_page(cluster, advised)
    if advised and advised.report.is_complete:
        page.blocks += job_advice_in_all(advised.report).blocks
    return page


def _on_the_part(contents: ReportContents, shown: ShownPart) -> Iterator[Section]:
    """The answer, then the pictures, then the detail."""
    analysed, diagnosis = shown.analysed, Diagnosis(shown.analysed, None, contents.cluster, contents.hints)
    findings = Section(_("Findings"), [coverage_page(analysed.report), *_findings(contents, diagnosis)])
    yield Section(_("How long, and why"), [_verdict(contents, shown, diagnosis)])
    if analysed.report.findings:
        yield findings
    sweep = contents.sweep if isinstance(contents.sweep, Sweep) else None
    source = analysed.kernel_source() if contents.quotes_source else KernelSource()
    own = advise(AdviceContext(analysed.analyses, contents.hints, contents.cluster, sweep, source))
    if not contents.job_advice:
        yield Section(_("What to change"), [advice_page(diagnosis, own)])
    elif cards := cards_for_rank_alone(diagnosis, own, contents.job_advice):  # the cluster has given the rest
        yield Section(_("What else to change on this rank"), [Page([*cards])])
    if contents.timeline:
        caption = _("Each row is a core, stream or thread. A badge marks a finding, and green stretches are marks.")
        if contents.redact and any(map(is_stack_frame, analysed.part.slices.name.values)):
            caption = in_a_row(caption, _("The frames of call stacks are drawn without their names."))
        yield Section(_("Timeline"), [Figure(contents.timeline, caption, contents.legend)])
    if contents.marks:
        yield Section(_("Marks"), [_marks(contents.marks)])
    if graph := _graph(contents, contents.viewpoint):
        yield Section(_("Dependencies"), [graph])
    yield Section(_("Details"), [_detail(diagnosis)])
    if analysed.part.tasks.has_duration.any():
        yield Section(_("Operators"), [_operators(diagnosis)])
    if can_have_races(analysed) and not analysed.report.findings:
        yield findings


def _verdict(contents: ReportContents, shown: ShownPart, diagnosis: Diagnosis) -> Page:
    page, names = Page([headline_of(diagnosis)]), shown.analysed.run.part_names
    if len(names) > 1 or contents.comparison:
        message = _("From here on, the report is about {part} alone.").format(part=shown.title)
        others = _("The run's parts are {parts}.").format(parts=_(listed_names(names))) if len(names) > 1 else ""
        page.sentences(faint(message), faint(others))
    return page


def _detail(diagnosis: Diagnosis) -> Page:
    page = Page()
    write_detail(page, diagnosis, TaskFilter(), diagnosis.scope)
    return page


def _findings(contents: ReportContents, evidence: Evidence) -> Iterator[Page | Figure]:
    """The first of each cause."""
    groups = evidence.analysed.finding_groups
    for group in groups[:_MOST_CAUSES]:
        page, lines = Page(), list(filter(None, map(SourceLine.of, group.sources)))[:_MOST_EXCERPTS]
        write_finding(page, evidence, group.places[0])
        found = ((line, contents.find_source(line)) for line in lines)
        write_excerpts(page, [excerpt for line, path in found if path and (excerpt := excerpt_of(line, path))])
        yield page
        if witness := _graph(contents, Viewpoint(Level.WITNESS, group.places[0])):
            yield witness
    if len(groups) > _MOST_CAUSES:
        page = Page()
        message = _("These are {count} of {total:,} causes. npuscope check --csv lists every finding.")
        page.heading(message.format(count=_MOST_CAUSES, total=len(groups)))
        yield page


def _graph(contents: ReportContents, viewpoint: Viewpoint) -> Figure | None:
    drawn = contents.draw_graph(viewpoint)
    if drawn is None:
        return None
    arrows = _("A solid arrow is a recorded dependency, a dotted one a longer path, and a dashed one is not recorded.")
    needs_key = viewpoint.level is not Level.WITNESS and contents.shown and contents.shown.analysed.part.edges
    return Figure(drawn, in_a_row(_(drawn.caption), arrows if needs_key else ""), contents.legend)


def _marks(marks: Sequence[Mark]) -> Page:
    page = Page()
    rows = ((units.instant(mark.stretch[0]), units.duration(mark.length_ns), mark.text) for mark in marks)
    page.grid((_("Start"), _("Duration"), _("Text")), rows, numbers=(0, 1))
    return page


def _operators(evidence: Evidence) -> Page:
    page, grouping = Page(), Grouping.NAME if evidence.part.calls else Grouping.TYPE
    rows = OPERATORS.rows(Request(evidence.analyses, keys=_OPERATOR_KEYS, grouping=grouping))
    columns = [column for column in OPERATORS.shown_columns(rows) if column.key in _OPERATOR_KEYS]
    page.table(rows.table.slice(0, _MOST_OPERATORS), columns)
    return page


def _notes_on_the_part(contents: ReportContents, analysed: AnalysedPart) -> Iterator[Page]:
    """Files that were not read may have nothing to do with the run, so a page that is sent only counts them."""
    plan = analysed.run.plan_of(analysed.part.name)
    if contents.redact is None:
        yield notes_page(analysed.notes, plan.files, contents.unread)
        return

    def names_other_files(note: Note) -> bool:
        return note.kind in (NoteKind.SKIPPED, NoteKind.MISSING) and Path(note.path) not in plan.files

    withheld = set(filter(names_other_files, (*analysed.run.plan.notes, *plan.notes)))
    notes = [note for note in analysed.notes if note not in withheld]
    if withheld:
        what = N_("some other files in it were not read; npuscope summary names them")
        notes.append(Note(NoteKind.SKIPPED, str(analysed.run.plan.path), what))
    yield notes_page(notes, plan.files, unread=())


def _notes(contents: ReportContents) -> Iterator[Page]:
    if contents.shown:
        yield from _notes_on_the_part(contents, contents.shown.analysed)
    if contents.cluster and (contents.cluster.notes or not contents.shown):
        yield cluster_notes_page(contents.cluster.notes)
    if contents.sweep is not None:
        yield sweep_notes_page(contents.sweep)
