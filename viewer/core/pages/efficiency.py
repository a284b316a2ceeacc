"""What limits a kernel, and how near it comes to the device's peaks."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.efficiency.counted import CountedPoints
from viewer.core.analysis.efficiency.rates import Efficiency, Rates
from viewer.core.analysis.efficiency.roofline import Roofline
from viewer.core.analysis.efficiency.wording import device_sentence
from viewer.core.analysis.kernels.bounds import Bound, how_to_learn_bounds
from viewer.core.analysis.kernels.limiters import Limit, LimitedTasks
from viewer.core.analysis.kernels.wording import PIPE_WORDS, bare_pipe, limit_in_words, limits_in_words
from viewer.core.analysis.prose import translated
from viewer.core.messages import Term, _, in_a_row, ngettext
from viewer.core.model.part import Part
from viewer.core.pages.evidence import BOUND_HUES, Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence, shortened, swatch

_MEMORY_PIPES = {pipe for pipe, words in PIPE_WORDS.items() if words.bound is Bound.MEMORY}


def pipe_hue(pipe: str) -> Hue:
    bound = PIPE_WORDS[bare_pipe(pipe)].bound
    return Hue.AMOUNT if bound is Bound.UNKNOWN else BOUND_HUES[bound]


def limiter_name(limited: LimitedTasks) -> str:
    return _(limit_in_words(limited))


def limiter_sentence(limited: LimitedTasks) -> RichText:
    messages = {
        Limit.PIPE: _("The pipe for {work} ({pipe}) is busy **{share}** of the time."),
        Limit.BALANCED: _(
            "The pipe for {work} ({pipe}) is busy **{share}** of the time, and {second} is near full too."
        ),
        Limit.LATENCY: _("The busiest pipe, for {work} ({pipe}), works only **{share}** of the time."),
    }
    pipe, share = limited.pipes[0], units.percent(limited.ratio)
    work = _(PIPE_WORDS[bare_pipe(pipe)].work)
    return sentence(messages[limited.limit], pipe=pipe, second=limited.pipes[-1], share=share, work=work)


def limit_of_task(evidence: Evidence, task: int) -> str:
    """What limits it, in the words that the tables use; or nothing."""
    bounds, limiters = evidence.analyses.bounds, evidence.analyses.limiters
    return _(limits_in_words(bounds, limiters, np.array([task]))[0]) if bounds else ""


def write_limit(page: Page, evidence: Evidence, task: int) -> None:
    """The evidence for `limit_of_task`: how busy each pipe was, or else the components of its time."""
    part, bounds, limited = evidence.part, evidence.analyses.bounds, _limited(evidence, task)
    if bounds is None or (bounds.bound[task] == Bound.UNKNOWN and not part.tasks.is_work[task]):
        return
    components = bounds.components
    page.heading(_("What limits it"))
    if limited:
        page.sentences(limiter_sentence(limited), faint(_against_the_bound(Bound(bounds.bound[task]), limited)))
    elif bounds.bound[task] == Bound.UNKNOWN:
        page.sentences(_("This trace does not say."), faint(how_to_learn_bounds(part)))
    elif part.tasks.has_duration[task]:
        # Side by side, not stacked: pipes run in parallel, so the components can add up to more than the task.
        times_ns = dict(zip(Bound, (components.seconds[task, : Bound.UNKNOWN] * 1e9).tolist(), strict=False))
        scale_ns = max(*times_ns.values(), int(part.tasks.busy_ns[task]), 1)
        page.bars(
            (swatch(BOUND_HUES[which], which.label), [(BOUND_HUES[which], ns / scale_ns)], units.duration(ns))
            for which, ns in times_ns.items()
            if ns > 0
        )
    if components.busiest_pipe[task]:
        write_pipes(page, components.pipes.of_row(task))
    page.values([(_("From"), _(components.source[task]))])


def write_efficiency(page: Page, evidence: Evidence, efficiency: Efficiency, task: int) -> None:
    """Its rates against the device's peaks, if they are known."""
    workload, rates = efficiency.workloads.of(task), efficiency.of_tasks(np.array([task]))
    if workload and not np.isnan([rates.tflops, rates.gb_per_s]).all():
        page.heading(_("How near the device's peak"))
        page.values(
            [
                (_("Size"), f"{translated(workload.size)} {workload.dtype}" if workload.size else None),
                *_rate_rows(rates),
            ]
        )
        if remark := _against_the_roofline(rates, _limited(evidence, task)):
            page.paragraph(remark)
        assumption = _(workload.assumption) if workload.assumption else ""
        page.sentences(faint(assumption), faint(_(device_sentence(efficiency))))
    elif len(rows := np.flatnonzero(efficiency.counted.task == task)):
        points = efficiency.counted
        nearest = int(rows[np.nan_to_num(points.share_of_roof[rows]).argmax()])
        page.heading(_("How near the device's peak"))
        page.values(_counted_rows(points, int(rows[0]) if points.is_derived[nearest] else nearest))
        page.sentences(faint(_origin_of_point(efficiency, nearest)))


def write_pipes(page: Page, ratios: dict[str, float]) -> None:
    """A side of the core that did nothing is left out."""
    used_sides = {pipe.removesuffix(bare_pipe(pipe)) for pipe, ratio in ratios.items() if ratio > 0}
    page.bars(
        (pipe, [(pipe_hue(pipe), min(1, ratio))], units.percent(ratio))
        for pipe, ratio in ratios.items()
        if pipe.removesuffix(bare_pipe(pipe)) in used_sides
    )


def point_hint(part: Part, roofline: Roofline, dtype: str, task: int) -> str:
    efficiency, points = roofline.efficiency, roofline.efficiency.counted
    if len(rows := np.flatnonzero((points.task == task) & points.roofs.equals(dtype))):
        figures = (f"{label}: {value}" for label, value in _counted_rows(points, int(rows[0])) if value)
        return "\n".join([shortened(part.tasks.name[task]), *figures])
    workload, rates = (
        efficiency.workloads.distinct[efficiency.workloads.of_task[task]],
        efficiency.of_tasks(np.array([task])),
    )
    lines = [
        shortened(workload.op_type),
        f"{translated(workload.size)} {workload.dtype}, {units.duration(part.tasks.busy_ns[task])}",
    ]
    return "\n".join([*lines, *(f"{label}: {value}" for label, value in _rate_rows(rates) if value)])


def point_label(roofline: Roofline, row: int, total_ns: int) -> str:
    workloads = roofline.efficiency.workloads
    workload = workloads.distinct[workloads.of_task[roofline.tasks[row]]]
    size = translated(workload.size) if workload.matmul else ""
    return " ".join(filter(None, [shortened(workload.op_type, 28), size, "·", units.duration(total_ns)]))


def roof_labels(roofline: Roofline, dtype: str) -> tuple[str, str]:
    """Of the memory roof and of the compute roof. Recorded ones keep the profiler's figures."""
    device = roofline.roofs(dtype)
    peak = units.rate(device.peak_tflops[dtype])
    if roofline.is_recorded(dtype):
        memory = _("Memory roof: {rate} TB/s").format(rate=units.rate(device.gb_per_s / 1e3))
    else:
        memory = _("Memory roof: {rate} TiB/s").format(rate=units.rate(device.bandwidth_tib_s))
    if roofline.counted_under(dtype) is None:
        return memory, _("Cube roof: {rate} TFLOP/s in {dtype}").format(rate=peak, dtype=dtype)
    return memory, _("Compute roof: {rate} TFLOP/s").format(rate=peak)


def roofline_caption(roofline: Roofline, dtype: str) -> str:
    shares = roofline.share_of_roof[roofline.dtype.equals(dtype)]
    if not len(shares):
        return _("No matmul or attention has known shapes. Type them under Efficiency.")
    counted = roofline.counted_under(dtype)
    origin = (
        _(device_sentence(roofline.efficiency)) if counted is None else _origin_of_point(roofline.efficiency, counted)
    )
    if not (roofline.efficiency.has_peaks or roofline.is_recorded(dtype)):
        return origin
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
    if roofline.is_recorded(dtype) and len(shares) > 1:
        remarks.append(_("The roofs drawn are those of the longest kernel."))
    return in_a_row(*remarks, origin)


def _origin_of_point(efficiency: Efficiency, row: int) -> str:
    if not efficiency.counted.is_derived[row]:
        return _("The point and its roofs are as the profiler recorded them.")
    derived = _("Derived from the counted operations, and the bytes that the cores read and wrote through L2.")
    return in_a_row(derived, _(device_sentence(efficiency)))


def _counted_rows(points: CountedPoints, row: int) -> list[tuple[str, RichText | str | None]]:
    share = points.share_of_roof[row]
    roof = _("{share} of the memory roof") if points.is_under_memory_roof[row] else _("{share} of the compute roof")
    return [
        (_("Roofs"), points.roofs[row]),
        (_("Arithmetic"), _rate_text(points.tflops[row], "TFLOP/s", points.peak_tflops[row])),
        (_(Term("Data", "bytes a second")), _rate_text(points.gb_per_s[row], "GB/s", points.peak_gb_per_s[row])),
        (_("FLOP/byte"), units.rate(points.intensity[row])),
        (_("Reaches"), None if np.isnan(share) else roof.format(share=units.percent(share))),
    ]


def _limited(evidence: Evidence, task: int) -> LimitedTasks | None:
    limiters = evidence.analyses.limiters
    return limiters.of_task(task) if limiters and limiters.limit[task] != Limit.UNKNOWN else None


def _rate_text(value: float, unit: str, peak: float) -> RichText | None:
    share = "" if np.isnan(peak) else _(", {share} of the peak").format(share=units.percent(value / peak))
    return None if np.isnan(value) else join(bold(units.rate(value), " ", unit), share)


def _rate_rows(rates: Rates) -> list[tuple[str, RichText | None]]:
    demands, lost_ns = rates.demands, rates.lost_ns[0]
    lost = _("{lost}; at the peaks it would take {least}")
    return [
        (_("Arithmetic"), _rate_text(rates.tflops[0], "TFLOP/s", demands.peak_tflops[0])),
        (_(Term("Data", "bytes a second")), _rate_text(rates.gb_per_s[0], "GB/s", demands.peak_gb_per_s[0])),
        (
            _("Time lost"),
            None
            if np.isnan(lost_ns)
            else sentence(lost, lost=units.duration(lost_ns), least=units.duration(demands.roofline_ns[0])),
        ),
    ]


def _against_the_bound(bound: Bound, limited: LimitedTasks) -> str:
    """The bound only asks whether moves or arithmetic take longer, so it names one even where neither is the limit."""
    classes = {PIPE_WORDS[bare_pipe(pipe)].bound for pipe in limited.pipes}
    if bound is Bound.UNKNOWN or (limited.limit is not Limit.LATENCY and classes == {bound}):
        return ""
    if limited.limit is Limit.BALANCED:
        return _("Speeding up only one of the two would gain little.")
    return _("Colours and sums by bound count it as {bound}, as they weigh only moves against arithmetic.").format(
        bound=bound.label
    )


def _against_the_roofline(rates: Rates, limited: LimitedTasks | None) -> str:
    """The roofline has each byte moved once at full speed. The counters say what really kept the core busy."""
    if rates.share_of_roof[0] > 1:
        return _("It beats the roofline, so its operands were in the L2 cache, or this is another device.")
    if limited is None or np.isnan(rates.share_of_roof[0]):
        return ""
    should_compute, pipes = (
        rates.demands.computing_ns[0] > rates.demands.moving_ns[0],
        set(map(bare_pipe, limited.pipes)),
    )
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
