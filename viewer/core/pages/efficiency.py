"""What limits a kernel, and how near it comes to the device's peaks."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.efficiency.rates import Efficiency, Rates
from viewer.core.analysis.efficiency.roofline import Roofline
from viewer.core.analysis.efficiency.wording import device_sentence
from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.kernels.limiters import Limit, LimitedTasks
from viewer.core.analysis.prose import translated
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, Term, _, in_a_row, ngettext
from viewer.core.model.components import NEAR_FULL
from viewer.core.model.part import Part
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence, shortened, swatch

_MOST_LIMITERS = 5
_PIPES = {
    "mac": (N_("the cube's arithmetic"), Hue.CUBE),
    "vec": (N_("vector arithmetic"), Hue.VECTOR),
    "scalar": (N_("control and addressing"), Hue.AMOUNT),
    "mte1": (N_("moves from L1 to L0"), Hue.MEMORY),
    "mte2": (N_("loads from device memory"), Hue.MEMORY),
    "mte3": (N_("stores to device memory"), Hue.MEMORY),
    "fixpipe": (N_("moves of the cube's results"), Hue.MEMORY),
}
_MEMORY_PIPES = ("mte2", "mte3", "fixpipe")


def pipe_hue(pipe: str) -> Hue:
    return _PIPES[_bare(pipe)][1]


def limiter_name(limited: LimitedTasks) -> str:
    pipe, share = limited.pipes[0], f"{limited.ratio:.0%}"
    if limited.limit is Limit.BALANCED:
        return _("balanced: {one}, {other}").format(one=pipe, other=_bare(limited.pipes[1]))
    message = _("latency: {pipe} {share}") if limited.limit is Limit.LATENCY else _("{pipe}, {share} busy")
    return message.format(pipe=pipe, share=share)


def limiter_sentence(limited: LimitedTasks) -> RichText:
    messages = {
        Limit.PIPE: _("**{pipe}** limits it, at {share} busy. That is {work}."),
        Limit.BALANCED: _("It is **balanced**: {pipe} is {share} busy, and {second} is near full too."),
        Limit.LATENCY: _("**Latency** limits it: no pipe is near full. The busiest is {pipe} ({work}), at {share}."),
    }
    pipe, share = limited.pipes[0], units.percent(limited.ratio)
    work = _(_PIPES[_bare(pipe)][0])
    return sentence(messages[limited.limit], pipe=pipe, second=limited.pipes[-1], share=share, work=work)


def write_limiters(page: Page, evidence: Evidence, scope: Scope) -> None:
    limiters = evidence.analyses.limiters
    if not (breakdown := limiters.breakdown(scope.work, scope.time_ns) if limiters else []):
        return
    total_ns, rows = max(1, sum(limiter.time_ns for limiter in breakdown)), []
    for limited in breakdown[:_MOST_LIMITERS]:
        hue, name = Hue.NEUTRAL if limited.limit is Limit.LATENCY else pipe_hue(limited.pipes[0]), limiter_name(limited)
        share = limited.time_ns / total_ns
        rows.append((swatch(hue, evidence.tasks(name, limited.tasks, name)), [(hue, share)], units.percent(share)))
    page.heading(_("Kernel time by limiter"))
    page.bars(rows, label_percent=62, value_percent=16)


def write_efficiency(page: Page, evidence: Evidence, efficiency: Efficiency, task: int) -> None:
    """The limiter and the pipes, and then the rates. Either may be unknown."""
    limiters, components = evidence.analyses.limiters, evidence.part.components
    limited = limiters.of_task(task) if limiters and limiters.limit[task] != Limit.UNKNOWN else None
    if limited:
        page.heading(_("Limiter"))
        page.sentences(limiter_sentence(limited), faint(_against_the_bound(evidence, task)))
    elif components and components.busiest_pipe[task]:
        page.heading(_("Pipes"))
    if components and components.busiest_pipe[task]:
        write_pipes(page, components.pipes.of_row(task))
    workload, rates = efficiency.workloads.of(task), efficiency.of_tasks(np.array([task]))
    if workload and not np.isnan([rates.tflops, rates.gb_per_s]).all():
        page.heading(_("Efficiency"))
        page.values(
            [
                (_("Size"), f"{translated(workload.size)} {workload.dtype}" if workload.size else None),
                *_rate_rows(rates),
            ]
        )
        if remark := _against_the_roofline(rates, limited):
            page.paragraph(remark)
        assumption = _(workload.assumption) if workload.assumption else ""
        page.sentences(faint(assumption), faint(_(device_sentence(efficiency))))


def write_pipes(page: Page, ratios: dict[str, float]) -> None:
    """A side of the core that did nothing is left out."""
    used_sides = {pipe.removesuffix(_bare(pipe)) for pipe, ratio in ratios.items() if ratio > 0}
    page.bars(
        (pipe, [(pipe_hue(pipe), min(1, ratio))], units.percent(ratio))
        for pipe, ratio in ratios.items()
        if pipe.removesuffix(_bare(pipe)) in used_sides
    )


def point_hint(part: Part, efficiency: Efficiency, task: int) -> str:
    workload, rates = (
        efficiency.workloads.distinct[efficiency.workloads.of_task[task]],
        efficiency.of_tasks(np.array([task])),
    )
    lines = [
        shortened(workload.op_type),
        f"{translated(workload.size)} {workload.dtype}, {units.duration(part.tasks.busy_ns[task])}",
    ]
    return "\n".join([*lines, *(f"{label}: {value}" for label, value in _rate_rows(rates) if value)])


def roofline_caption(roofline: Roofline, dtype: str) -> str:
    shares = roofline.share_of_roof[roofline.dtype.equals(dtype)]
    if not len(shares):
        return _("No matmul or attention has known shapes. Type them under Efficiency.")
    if not roofline.efficiency.has_peaks:
        return _(device_sentence(roofline.efficiency))
    if np.isnan(shares).all():
        return _("The device has no known peak for {dtype}. Type one above.").format(dtype=dtype)
    median = ngettext(
        "{count:,} task; it reaches {share} of the roof.",
        "{count:,} tasks; the median reaches {share} of the roof.",
        len(shares),
    )
    remarks = [median.format(count=len(shares), share=units.percent(float(np.median(shares))))]
    if count := roofline.left_out:
        message = ngettext(
            "{count:,} with unknown shapes is left out.", "{count:,} with unknown shapes are left out.", count
        )
        remarks.append(message.format(count=count))
    if count := int((shares > 1).sum()):
        message = ngettext(
            "{count:,} lies above it: operands were in cache, or this is another device.",
            "{count:,} lie above it: operands were in cache, or this is another device.",
            count,
        )
        remarks.append(message.format(count=count))
    if any(workload.is_on_one_core for workload in roofline.efficiency.workloads.distinct):
        remarks.append(_("Each task is drawn as if every cube core ran one."))
    return in_a_row(*remarks, _(device_sentence(roofline.efficiency)))


def _bare(pipe: str) -> str:
    return pipe.rpartition(" ")[2]


def _rate_rows(rates: Rates) -> list[tuple[str, RichText | None]]:
    def rate(value: float, unit: str, peak: float) -> RichText | None:
        share = "" if np.isnan(peak) else _(", {share} of the peak").format(share=units.percent(value / peak))
        return None if np.isnan(value) else join(bold(units.rate(value), " ", unit), share)

    demands, lost_ns = rates.demands, rates.lost_ns[0]
    lost = _("{lost}, against a roofline of {least}")
    return [
        (_("Arithmetic"), rate(rates.tflops[0], "TFLOP/s", demands.peak_tflops[0])),
        (_(Term("Data", "bytes a second")), rate(rates.gb_per_s[0], "GB/s", demands.peak_gb_per_s[0])),
        (
            _("Time lost"),
            None
            if np.isnan(lost_ns)
            else sentence(lost, lost=units.duration(lost_ns), least=units.duration(demands.roofline_ns[0])),
        ),
    ]


def _against_the_bound(evidence: Evidence, task: int) -> str:
    bounds, components = evidence.analyses.bounds, evidence.part.components
    if not (bounds and components and bounds.bound[task] == Bound.MEMORY):
        return ""
    ratios = components.pipes.of_row(task)
    if any(_bare(pipe) in ("mac", "vec") and ratio >= NEAR_FULL for pipe, ratio in ratios.items()):
        return _("Its bound reads Memory, but those moves run behind the arithmetic, so faster ones would gain little.")
    is_scalar = _bare(components.busiest_pipe[task]) == "scalar"
    return _("Its bound reads Memory only because that rule leaves the scalar pipe out.") if is_scalar else ""


def _against_the_roofline(rates: Rates, limited: LimitedTasks | None) -> str:
    """The roofline has each byte moved once at full speed. The counters say what really kept the core busy."""
    if rates.share_of_roof[0] > 1:
        return _("It beats the roofline, so its operands were in the L2 cache, or this is another device.")
    if limited is None or np.isnan(rates.share_of_roof[0]):
        return ""
    should_compute, pipes = rates.demands.computing_ns[0] > rates.demands.moving_ns[0], set(map(_bare, limited.pipes))
    if limited.limit is Limit.LATENCY:
        return _("It is under both roofs: it is too small to fill the pipes, or they wait for each other.")
    if pipes == {"scalar"}:
        return _("The roofline leaves out scalar work, which is what holds this kernel back.")
    if should_compute and "mac" not in pipes and pipes.intersection(_MEMORY_PIPES):
        return _(
            "By the roofline the cube should limit it. Data is moved more than once, or in pieces that are too small."
        )
    if not should_compute and pipes.intersection(_MEMORY_PIPES) and rates.share_of_roof[0] < 1 / 2:
        return _("It moves data all the time, yet slowly: in small pieces, or on a device with less bandwidth.")
    if should_compute and pipes == {"vec"}:
        return _("The roofline counts only the cube's work, but here the cube waits for the vector unit.")
    if not should_compute and not pipes.intersection(_MEMORY_PIPES):
        return _("By the roofline memory should limit it. It computes more than its shapes show, such as padding.")
    return ""
