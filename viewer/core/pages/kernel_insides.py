"""One kernel's blocks on a board, and its pipes and source lines in the simulator."""

from viewer.core import units
from viewer.core.analysis.breakdown.blocks import Balance, balance_of
from viewer.core.analysis.breakdown.hot_spots import PipeLoad, pipe_loads
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.model.components import NEAR_FULL
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.part import Part
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, faint, join, sentence, shortened
from viewer.core.tables.kernel import BY_LINE, INSTRUCTIONS
from viewer.core.tables.spec import Request

_MOST_PIPES, _MOST_LINES = 8, 5


def balance_sentence(part: Part, balance: Balance) -> RichText:
    if balance.is_uneven:
        message = _(
            "**The blocks of {kernel} are badly balanced**: its {count} {core} blocks take from {least} to {most}. "
            "Spread evenly, each would take {mean}."
        )
    else:
        message = _("The blocks of {kernel} are balanced: its {count} {core} blocks take from {least} to {most}.")
    least, mean, most = map(units.duration, (balance.least_ns, balance.mean_ns, balance.most_ns))
    kernel = shortened(part.tasks.name[balance.task])
    spread = sentence(
        message, kernel=kernel, count=balance.count, core=balance.core_type, least=least, mean=mean, most=most
    )
    components, slowest = part.components, balance.slowest_pipes
    if not (slowest and components and components.busiest_pipe[balance.task]):
        return spread
    busiest = max(slowest, key=slowest.__getitem__)
    pipes = _(
        "Its busiest pipe is {pipe} ({share}) over all blocks, and {other} ({other_share}) in the slowest."
    ).format(
        pipe=components.busiest_pipe[balance.task].rpartition(" ")[2],
        share=units.percent(components.busiest_ratio[balance.task]),
        other=busiest,
        other_share=units.percent(min(1, slowest[busiest])),
    )
    return join(spread, pipes, separator=" ")


def pipe_sentence(load: PipeLoad) -> RichText:
    if load.share >= NEAR_FULL:
        message = _("**{pipe}** limits it: on {core}, that pipe is {share} busy.")
    else:
        message = _("**Latency** limits it: no pipe is near full. The busiest is {pipe} on {core}, at {share}.")
    return sentence(message, pipe=load.pipe, core=load.core, share=units.percent(load.share))


def write_pipe_loads(page: Page, evidence: Evidence, scope: Scope) -> None:
    busiest: dict[tuple[str, str], PipeLoad] = {}
    for load in pipe_loads(evidence.part, scope):
        busiest.setdefault((load.core.rpartition(".")[2].rstrip("0123456789"), load.pipe), load)
    page.heading(_("Pipe utilisation"), faint(" ", _("(on its busiest core)")))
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
    page.heading(_("Hot source lines"))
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
