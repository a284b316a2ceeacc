"""Details of a gap, of a set of tasks, and of nothing."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.chain import Chain
from viewer.core.analysis.launches import GapCause, gap_causes
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import Ints
from viewer.ui.inspect.links import Links
from viewer.ui.theme import FILLS
from viewer.ui.widgets.page import bold, swatch

_MOST_CHAIN_TASKS = 40


def write_gap(links: Links, gap: TimeRange, row: int) -> None:
    page, part, waits = links.page, links.study.part, links.study.facts.waits
    task = int(part.slices.task[row])
    page.title(f"{part.lanes[part.slices.lane[row]].name} idle for {units.duration(gap[1] - gap[0])}")
    page.paragraph("It then ran ", links.task(task), ".")
    place = waits.place_of(row) if waits else None
    if waits and place is not None:
        early_ns = max(0, gap[0] - int(waits.free_ns[place]))  # hubs may be stamped before the first task
        producer_ns = max(0, int(waits.producer_wait_ns[place]) - early_ns)
        _write_waits(links, int(waits.producer[task]), producer_ns, gap[1] - gap[0] - producer_ns)
        return
    call = links.study.facts.launching_calls[[task]]
    cause = GapCause(int(gap_causes(part, call, np.array([gap[0]]))[0]))
    if cause is GapCause.UNATTRIBUTED:
        page.paragraph(bold("Unattributed. "), "The trace records neither dependencies nor a launch for that task.")
        return
    lead_ns = int(part.slices.start_ns[call[0]]) - gap[0]
    when = (
        f"only {units.duration(lead_ns)} into the gap" if lead_ns > 0 else f"{units.duration(-lead_ns)} before the gap"
    )
    page.paragraph(bold(cause.label.capitalize(), ". "), links.slice(int(call[0])), f" launched it {when}.")


def _write_waits(links: Links, producer: int, producer_ns: int, dispatch_ns: int) -> None:
    page, total_ns = links.page, max(1, producer_ns + dispatch_ns)
    page.stacked_bar([(FILLS[6], producer_ns / total_ns), (FILLS[0], dispatch_ns / total_ns)])
    if producer_ns:
        who = links.task(producer) if producer >= 0 else "a hub"
        page.paragraph(swatch(FILLS[6], bold(units.duration(producer_ns))), " waiting for its producer, ", who, ".")
    else:
        page.paragraph("No wait for a producer: the task was ready before the core was free.")
    page.paragraph(swatch(FILLS[0], bold(units.duration(dispatch_ns))), " waiting for dispatch, with the task ready.")


def write_set(links: Links, tasks: Ints, title: str) -> None:
    page, columns = links.page, links.study.part.tasks
    page.title(title)
    work = tasks[columns.is_work[tasks]]
    rows: list[tuple[str, object]] = [("Tasks", f"{len(tasks):,}"), ("First", links.some(tasks[:4], title, 4))]
    if len(work):
        busy_ns = columns.busy_ns[work]
        longest = int(work[busy_ns.argmax()])
        rows += [
            ("Span", units.duration(int(columns.end_ns[work].max() - columns.start_ns[work].min()))),
            ("Total", units.duration(int(busy_ns.sum()))),
            ("Mean", units.duration(float(busy_ns.mean()))),
            ("Longest", links.task(longest)),
        ]
    page.facts(rows)
    flagged = tasks[links.study.mark[tasks] >= 0][:100]
    for place in np.unique(links.study.findings_of_task.take(flagged).values)[:5].tolist():
        page.paragraph(links.finding(place), ": ", links.study.report.findings[place].message)


def write_chain(links: Links, chain: Chain) -> None:
    page = links.page
    page.title("The critical chain")
    running, waiting = (units.duration(int(ns.sum())) for ns in (chain.run_ns, chain.wait_ns))
    page.paragraph(f"Each task was held up by the one before. They run for {running} and wait for {waiting}.")
    shown = np.sort(np.argsort(-(chain.run_ns + chain.wait_ns))[:_MOST_CHAIN_TASKS]).tolist()
    if len(shown) < len(chain.tasks):
        page.paragraph(page.faint(f"The {len(shown)} costliest of {len(chain.tasks):,}:"))

    def times(place: int) -> str:
        return f"waits {units.duration(int(chain.wait_ns[place]))}, runs {units.duration(int(chain.run_ns[place]))}"

    page.facts((links.task(int(chain.tasks[place])), times(place)) for place in shown)


def write_nothing(links: Links) -> None:
    page = links.page
    page.heading("Nothing is selected")
    hints = {
        "Click a slice": "its details and dependencies",
        "Click a gap": "what the lane was waiting for",
        "Drag": "metrics for that time",
        "W S, A D": "zoom and pan",
        "?": "all keys",
    }
    page.facts(hints.items())
