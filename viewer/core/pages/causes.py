"""The causes of a run's length, in more detail than its headline has room for."""

from viewer.core import units
from viewer.core.analysis.device.overlap import overlap_of
from viewer.core.analysis.diagnosis.division import Spent
from viewer.core.analysis.diagnosis.idle_device import idle_device
from viewer.core.analysis.diagnosis.verdict import CoreVerdict, DeviceVerdict, FloorVerdict, PathVerdict, PipeVerdict
from viewer.core.analysis.host.launches import DeviceGaps
from viewer.core.analysis.task_graph.floors import core_loads
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import _
from viewer.core.pages.collectives import write_longest_waits
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import task_count
from viewer.core.pages.headline import LEAST_SHARE, minor_portions
from viewer.core.pages.host import write_host_during
from viewer.core.pages.idle_cores import cores_in_words, write_idle_cores
from viewer.core.pages.kernel_insides import write_hot_lines, write_pipe_loads
from viewer.core.pages.page import Page, whole_percent
from viewer.core.pages.portions import label_of, target_of_portions
from viewer.core.pages.standouts import write_standouts
from viewer.core.pages.text import Hue, RichText, faint, link
from viewer.core.pages.verdict import remarks_on


def write_causes_of_length(page: Page, diagnosis: Diagnosis) -> None:
    if remarks := list(remarks_on(diagnosis)):
        page.sentences(*remarks)
    if not diagnosis.time_range:
        write_standouts(page, diagnosis)
    if isinstance(diagnosis.verdict, FloorVerdict):
        write_idle_cores(page, diagnosis, diagnosis.scope)
        _write_cores(page, diagnosis)
    elif isinstance(diagnosis.verdict, DeviceVerdict):
        _write_waits_of_device(page, diagnosis)
        _write_device(page, diagnosis)
    elif isinstance(diagnosis.verdict, PipeVerdict):
        write_pipe_loads(page, diagnosis, diagnosis.scope)
        write_hot_lines(page, diagnosis, diagnosis.scope)
    _write_critical_path(page, diagnosis)
    _write_minor_portions(page, diagnosis)


def _write_cores(page: Page, diagnosis: Diagnosis) -> None:
    rows, length_ns = [], diagnosis.division.length_ns
    for load in core_loads(diagnosis.part, diagnosis.scope) if diagnosis.time_range else diagnosis.analyses.core_loads:
        label = _("{cores} ({count:,})").format(cores=cores_in_words(load.core_type), count=load.cores)
        rows.append((label, [(Hue.BUSY, load.utilisation(length_ns))], whole_percent(load.utilisation(length_ns))))
    if rows:
        page.heading(_("How busy the cores are"))
        page.bars(rows, label_percent=62, value_percent=14)
    if isinstance(diagnosis.verdict, PathVerdict) and (floor_ns := diagnosis.analyses.work_floor_ns):
        page.paragraph(faint(_("With no core idle, the run would take {time}.").format(time=units.duration(floor_ns))))


def _write_waits_of_device(page: Page, diagnosis: Diagnosis) -> None:
    """The longer kind of wait comes first."""
    division = diagnosis.division
    for spent in sorted((Spent.PEERS, Spent.HOST), key=division.time_ns, reverse=True):
        if division.share(spent) >= LEAST_SHARE and spent is Spent.PEERS:
            write_longest_waits(page, diagnosis)
        elif division.share(spent) >= LEAST_SHARE:
            write_host_during(page, diagnosis, diagnosis.time_range)


def _write_device(page: Page, diagnosis: Diagnosis) -> None:
    gaps = idle_device(diagnosis.analyses, diagnosis.time_range).gaps
    overlap = overlap_of(diagnosis.part, diagnosis.time_range)
    hidden_ns = overlap.communication_ns - overlap.communication_not_overlapped_ns if overlap else 0
    if hidden_ns or len(gaps.start_ns):
        page.heading(_("On the device"))
        page.values(
            [
                (_("Longest idle gap"), _longest_gap(diagnosis, gaps) if len(gaps.start_ns) else None),
                (_("Hidden communication"), units.duration(hidden_ns) if hidden_ns else None),
            ]
        )


def _longest_gap(diagnosis: Diagnosis, gaps: DeviceGaps) -> RichText:
    begin_ns, end_ns = int(gaps.start_ns[0]), int(gaps.end_ns[0])
    next_slice = int(diagnosis.part.tasks.first_slice[gaps.next_task[0]])
    return diagnosis.gap(units.duration(end_ns - begin_ns), (begin_ns, end_ns), next_slice)


def _write_critical_path(page: Page, diagnosis: Diagnosis) -> None:
    analyses, verdict = diagnosis.analyses, diagnosis.verdict
    if (chain := analyses.chain) is None or not len(chain.tasks):
        return
    remarks = [_("(inferred)")] * analyses.is_path_inferred + [_("(whole run)")] * bool(diagnosis.time_range)
    page.heading(_("Critical path"), *(faint(" ", remark) for remark in remarks))
    rows: list[tuple[str, object]] = [
        (_("On it"), diagnosis.in_graph(task_count(len(chain.tasks)), Viewpoint(Level.CHAIN))),
        (_("Longest task"), diagnosis.task(int(chain.tasks[chain.run_ns.argmax()]))),
    ]
    if isinstance(verdict, CoreVerdict) and analyses.dependency_floor:  # the headline gives the higher floor
        rows.append((_("If no ready task waited"), units.duration(analyses.dependency_floor.floor_ns)))
    page.values(rows)


def _write_minor_portions(page: Page, diagnosis: Diagnosis) -> None:
    if minor := minor_portions(diagnosis.division):
        page.heading(_("What “Other” holds"))
        rows = []
        for portion in minor:
            label, target = label_of(diagnosis, portion.spent), target_of_portions(diagnosis, [portion])
            rows.append((link(label, target) if target else label, units.duration(portion.time_ns)))
        page.values(rows)
