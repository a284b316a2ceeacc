"""What changed between runs, in words."""

from collections.abc import Sequence

from viewer.core import units
from viewer.core.analysis.memory import peak_in
from viewer.core.compare.breakdown import OWN_ROWS
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.compare.operators import OperatorChange, Status, Usage
from viewer.core.compare.side import Side
from viewer.core.compare.standings import Standing, standings
from viewer.core.compare.timing import Per, Timing
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.graph_changes import write_graph_changes
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Page, Paragraph, Style
from viewer.core.pages.text import Hue, RichText, coloured, faint, join, sentence, shortened

_MOST_ROWS = 12
_MINOR_SHARE = 0.1
_HOW_MUCH = {
    (Per.STEP, True): N_("**{time} slower** a step, {percent}"),
    (Per.STEP, False): N_("**{time} faster** a step, {percent}"),
    (Per.RUN, True): N_("**{time} slower**, {percent}"),
    (Per.RUN, False): N_("**{time} faster**, {percent}"),
}


def lead_sentence(comparison: Comparison) -> RichText:
    delta_ns, base, causes = comparison.delta_ns, comparison.base.timing, comparison.telling_causes
    if not delta_ns:
        return _no_change(causes)
    how_much = sentence(
        _(_HOW_MUCH[base.per, delta_ns > 0]), time=units.duration(abs(delta_ns)), percent=_share(delta_ns, base.time_ns)
    )
    if comparison.is_noise:
        return sentence(
            _("{how_much}; that is inside the spread of the steps, so it may be **noise**."), how_much=how_much
        )
    main = next(cause for cause in causes if cause.delta_ns * delta_ns > 0)
    how_much = coloured(hue_of(delta_ns), how_much)
    if abs(main.delta_ns) > 2 * abs(delta_ns):
        message = _("{how_much}; **{cause}** alone is {time}, and the rest offsets most of it.")
    elif abs(main.delta_ns) > abs(delta_ns):
        message = _("{how_much}; **{cause}** alone is {time}, and the rest offsets some of it.")
    else:
        message = _("{how_much}; **{cause}** is {share} of it.")
    time, share = units.difference(main.delta_ns), _share(main.delta_ns, delta_ns)
    return sentence(message, how_much=how_much, cause=shortened(cause_name(main.what)), time=time, share=share)


def cause_name(what: str) -> str:
    return _(what) if what in OWN_ROWS else what


def _no_change(causes: Sequence[Cause]) -> RichText:
    if not causes or not causes[0].delta_ns:
        return sentence(_("**No change.**"))
    message = _("**No change** in all, though {cause} is {time}.")
    return sentence(message, cause=shortened(cause_name(causes[0].what)), time=units.difference(causes[0].delta_ns))


def _share(part_ns: int, whole_ns: int) -> str:
    if not whole_ns:
        return _("up from nothing")
    percent = abs(100 * part_ns / whole_ns)
    if 99.5 <= percent < 100:  # a run that is 100% faster would take no time
        return _("over 99%")
    return f"{percent:,.0f}%" if percent >= 10 else f"{percent:.2g}%" if percent >= 0.01 else "<0.01%"


def hue_of(delta_ns: float) -> Hue:
    return Hue.BAD if delta_ns > 0 else Hue.GOOD if delta_ns < 0 else Hue.FAINT


def change_in_words(row: OperatorChange) -> str:
    """Whether it ran more often, or slower, or both."""
    if row.status is not Status.CHANGED:
        return {Status.SAME: _("same"), Status.NEW: _("new"), Status.GONE: _("gone")}[row.status]
    least_ns = _MINOR_SHARE * (abs(row.by_count_ns) + abs(row.by_speed_ns))
    words = []
    if row.new.count == row.base.count and row.new.executions != row.base.executions:
        return _on_other_cores(row)
    extra_tasks = abs(row.new.count - row.base.count)
    if extra_tasks and (abs(row.by_count_ns) >= least_ns or extra_tasks > _MINOR_SHARE * row.base.count):
        words.append(_("more often") if row.new.count > row.base.count else _("less often"))
    if abs(row.by_speed_ns) > least_ns:
        words.append(_("slower") if row.by_speed_ns > 0 else _("faster"))
    return ", ".join(words)


def _on_other_cores(row: OperatorChange) -> str:
    """The same tasks, split into more or fewer executions."""
    words = [_("more executions") if row.new.executions > row.base.executions else _("fewer executions")]
    if row.new.mean_ns != row.base.mean_ns:
        words.append(_("each slower") if (row.new.mean_ns or 0) > (row.base.mean_ns or 0) else _("each faster"))
    return ", ".join(words)


def count_in_words(count: float) -> str:
    """A mean step's count need not be whole."""
    return f"{count:,.2f}".rstrip("0").rstrip(".")


def _count_and_executions(usage: Usage) -> str:
    """The mean is of one execution, so count × mean would not give the total of a task that runs on many cores."""
    count = count_in_words(float(usage.count))
    if usage.executions == usage.count:
        return count
    return _("{count} ({executions} executions)").format(
        count=count, executions=count_in_words(float(usage.executions))
    )


def spread_in_words(timing: Timing) -> str:
    steps = timing.kept_steps
    if timing.per is Per.RUN:
        return _("the whole run")
    if len(steps) == 1:
        return _("step {step}").format(step=steps[0])
    least, most = units.duration(min(timing.times_ns)), units.duration(max(timing.times_ns))
    return _("{count:,} steps, {least} to {most}").format(count=len(steps), least=least, most=most)


def headline_page(comparison: Comparison) -> Page:
    page = Page()
    page.blocks.append(Paragraph(lead_sentence(comparison), Style.LEAD))
    if cause := comparison.own_cause_between_ranks:
        message = _("Ranks wait for each other. Outside collectives, the largest difference is **{cause}**, {time}.")
        page.paragraph(
            sentence(message, cause=shortened(cause_name(cause.what)), time=units.difference(cause.delta_ns))
        )
    base, new = peak_in(comparison.base.part), peak_in(comparison.new.part)
    if base or new:
        page.paragraph(
            _("Peak memory: {base} before; {new} now.").format(base=peak_in_words(base), new=peak_in_words(new))
        )
    if comparison.cautions:
        page.paragraph(coloured(Hue.DOUBTFUL, join(*map(_, comparison.cautions), separator=" ")))
    return page


def standing_in_words(standing: Standing, is_base: bool) -> str:
    remarks = {_("base"): is_base, _("★ best"): standing.is_best, _("noise"): standing.is_noise}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def comparisons_page(comparisons: Sequence[Comparison]) -> Page:
    """For the terminal. With several runs, only the fastest is set out in full."""
    page, base = Page(), comparisons[0].base
    if len(comparisons) == 1:
        page.blocks += headline_page(comparisons[0]).blocks
        page.paragraph()
    sides = [base, *(own.new for own in comparisons)]
    rows = (
        _run_row(side, standing, is_base=side is base)
        for side, standing in zip(sides, standings(base.timing, [side.timing for side in sides]), strict=True)
    )
    page.grid((_("Run"), _("Part"), _("Time"), _("Difference"), _("Of"), ""), rows, numbers=(2, 3))
    for own in comparisons if len(comparisons) > 1 else ():
        page.heading(_("{new} against {base}").format(new=own.new.label, base=base.label))
        page.blocks += headline_page(own).blocks
    fastest = min(comparisons, key=lambda own: own.delta_ns)
    _write_details(page, fastest, of_run=fastest.new.label if len(comparisons) > 1 else "")
    return page


def _run_row(side: Side, standing: Standing, is_base: bool) -> tuple[str, ...]:
    time = units.duration(side.timing.time_ns)
    return (
        side.label,
        side.part.name,
        f"{time} ({_(side.part.capture.timing.value)})" if side.part.capture.is_simulated else time,
        "" if is_base else units.difference(standing.delta_ns),
        spread_in_words(side.timing),
        standing_in_words(standing, is_base),
    )


def _write_details(page: Page, comparison: Comparison, of_run: str) -> None:
    title = _("Where the critical chain's time went") if comparison.graphs else _("Where the time went")
    page.heading(title, f" ({of_run})" if of_run else "")
    rows = (
        (
            shortened(cause_name(cause.what)),
            units.duration(cause.base_ns),
            units.duration(cause.new_ns),
            units.difference(cause.delta_ns),
        )
        for cause in largest_causes(comparison.telling_causes, _MOST_ROWS)
    )
    page.grid((_("Cause"), _("Base"), _("New"), _("Difference")), rows, numbers=(1, 2, 3))
    _write_operators(page, _("Operators"), comparison.operators.rows)
    if comparison.problems:
        is_matched = {row: bool(row.base.count and row.new.count) for row in comparison.problems.rows}
        title = _("Matched shapes") if comparison.both_have_shapes else _("Matched, without shapes")
        _write_operators(page, title, [row for row in is_matched if is_matched[row]])
        _write_operators(page, _("Unmatched"), [row for row in is_matched if not is_matched[row]])
    if comparison.graphs:
        write_graph_changes(page, comparison.graphs)


def largest_causes(causes: Sequence[Cause], most: int) -> list[Cause]:
    """The last stands for all that there is no room for, so that they still add up."""
    if len(causes) <= most:
        return list(causes)
    rest = causes[most - 1 :]
    what = ngettext("{count:,} other", "{count:,} others", len(rest)).format(count=len(rest))
    return [*causes[: most - 1], Cause.of_all(what, rest)]


def _write_operators(page: Page, title: str, rows: Sequence[OperatorChange]) -> None:
    def both(base: str, new: str) -> str:
        return base if base == new else f"{base} → {new}"

    def cells(row: OperatorChange) -> tuple[str, ...]:
        sides = row.base, row.new
        return (
            shortened(row.name),
            both(*map(_count_and_executions, sides)),
            both(*("–" if own.mean_ns is None else units.duration(own.mean_ns) for own in sides)),
            both(*(units.duration(own.total_ns) for own in sides)),
            units.difference(row.delta_ns),
            change_in_words(row),
        )

    if not rows:
        return
    page.heading(title)
    header = _("Name"), _("Count"), _("Mean"), _("Total"), _("Difference"), _("Change")
    page.grid(header, map(cells, rows[:_MOST_ROWS]), numbers=(1, 2, 3, 4))
    if len(rows) > _MOST_ROWS:
        page.paragraph(
            faint(_("… and {count:,} more; --csv and --json list them all.").format(count=len(rows) - _MOST_ROWS))
        )
