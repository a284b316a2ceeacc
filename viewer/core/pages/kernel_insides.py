"""One kernel's blocks on a board, and its pipes and source lines in the simulator."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.analysis.breakdown.blocks import Balance, balance_of
from viewer.core.analysis.breakdown.hot_spots import PipeLoad, pipe_loads
from viewer.core.analysis.kernels.limiters import Limit
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.model.components import NEAR_FULL
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.part import Part
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, faint, sentence, shortened
from viewer.core.tables.kernel import BY_LINE, INSTRUCTIONS
from viewer.core.tables.spec import Request

_MOST_PIPES, _MOST_LINES, _LONGEST_NAME = 8, 5, 28


def balance_sentence(part: Part, balance: Balance) -> RichText:
    if balance.is_uneven:
        message = _("**{kernel} is badly balanced**: its {count} {core} blocks take from {least} to {most}.")
    else:
        message = _("{kernel} is balanced: its {count} {core} blocks take from {least} to {most}.")
    least, most = units.duration(balance.least_ns), units.duration(balance.most_ns)
    kernel = shortened(part.tasks.name[balance.task], _LONGEST_NAME)
    return sentence(message, kernel=kernel, count=balance.count, core=balance.core_type, least=least, most=most)


def block_sentence(diagnosis: Diagnosis, balance: Balance) -> RichText:
    """Uneven blocks come first, since they make every pipe look idle."""
    limiters = diagnosis.analyses.limiters
    if balance.is_uneven or limiters is None or limiters.limit[balance.task] == Limit.UNKNOWN:
        return balance_sentence(diagnosis.part, balance)
    limited = limiters.of_task(balance.task)
    message = {
        Limit.PIPE: _("{kernel} has even blocks, and **the {pipe} pipe** limits them, at {share} busy."),
        Limit.BALANCED: _("{kernel} has even blocks, and **{pipe} and {other}** are both nearly full."),
        Limit.LATENCY: _("{kernel} has even blocks, but **no pipe is near full**: {pipe} leads, at {share}."),
    }[limited.limit]
    pipe, other = (name.rpartition(" ")[2] for name in (limited.pipes[0], limited.pipes[-1]))
    kernel = shortened(diagnosis.part.tasks.name[balance.task], _LONGEST_NAME)
    return sentence(message, kernel=kernel, pipe=pipe, other=other, share=f"{limited.ratio:.0%}")


def block_remarks(part: Part, balance: Balance) -> Iterator[RichText]:
    components, slowest = part.components, balance.slowest_pipes
    if balance.is_uneven:
        yield sentence(_("Spread evenly, each block would take {mean}."), mean=units.duration(balance.mean_ns))
    if slowest and components and components.busiest_pipe[balance.task]:
        busiest = max(slowest, key=slowest.__getitem__)
        yield sentence(
            _("Its busiest pipe is {pipe} ({share}) over all blocks, and {other} ({other_share}) in the slowest."),
            pipe=components.busiest_pipe[balance.task].rpartition(" ")[2],
            share=f"{components.busiest_ratio[balance.task]:.0%}",
            other=busiest,
            other_share=f"{min(1, slowest[busiest]):.0%}",
        )


def pipe_sentence(load: PipeLoad) -> RichText:
    if load.share >= NEAR_FULL:
        message = _("**The {pipe} pipe** of {core} is nearly always busy, so going faster takes less work on it.")
    else:
        message = _("**No pipe is near full**, so the pipes wait for each other. The busiest is {pipe} on {core}.")
    return sentence(message, pipe=load.pipe, core=load.core)


def write_pipe_loads(page: Page, evidence: Evidence, scope: Scope) -> None:
    busiest: dict[tuple[str, str], PipeLoad] = {}
    for load in pipe_loads(evidence.part, scope):
        busiest.setdefault((load.core.rpartition(".")[2].rstrip("0123456789"), load.pipe), load)
    page.heading(_("How busy each pipe is"), faint(" ", _("(on its busiest core)")))
    page.bars(
        (
            (
                evidence.tasks(f"{core_type} {pipe}", load.tasks, f"{load.core} {pipe}"),
                [(Hue.BUSY, load.share)],
                units.percent(load.share),
            )
            for (core_type, pipe), load in list(busiest.items())[:_MOST_PIPES]
        ),
        label_percent=56,
        value_percent=18,
    )


def write_hot_lines(page: Page, evidence: Evidence, scope: Scope) -> None:
    rows = INSTRUCTIONS.rows(Request(evidence.analyses, within=scope, grouping=BY_LINE))
    lines = rows.table.slice(0, _MOST_LINES).to_pylist()
    page.heading(_("Source lines with the most time"))
    if not lines:
        page.paragraph(faint(_("The trace names no source lines. Build the kernel with -g to get them.")))
    page.values((units.duration(line["total_ns"]), evidence.source(line["source"])) for line in lines)


def insides_of_task(evidence: Evidence, task: int) -> list[tuple[str, object]]:
    blocks, instructions = evidence.part.tables.get(Blocks), evidence.part.tables.get(Instructions)
    if instructions:
        return [(_("Address"), instructions.address[task]), (_("Source"), evidence.source(instructions.source[task]))]
    if blocks and (balance := balance_of(blocks, task)):
        least, mean, most = map(units.duration, (balance.least_ns, balance.mean_ns, balance.most_ns))
        message = _("{count} {core} blocks, {least} to {most}, mean {mean}")
        return [
            (
                _("Blocks"),
                message.format(count=balance.count, core=balance.core_type, least=least, most=most, mean=mean),
            )
        ]
    return []
