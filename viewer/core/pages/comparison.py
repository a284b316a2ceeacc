"""What changed between runs, in words."""

import math
from collections.abc import Iterator, Mapping, Sequence

from viewer.core import units
from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.compare.breakdown import OWN_ROWS
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.compare.operators import OperatorChange, OperatorStatus, Usage
from viewer.core.compare.parts import PartChange
from viewer.core.compare.side import Side
from viewer.core.compare.standings import Standing, standings_in
from viewer.core.compare.timing import Per, Timing
from viewer.core.compare.unequal_work import UnequalWork
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.graph_changes import write_graph_changes
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Page, Paragraph, Style
from viewer.core.pages.text import Hue, RichText, coloured, faint, join, sentence, shortened

_MOST_ROWS, _MOST_NAMED = 12, 4
_MINOR_SHARE = 0.1
_HOW_MUCH = {
    (Per.STEP, True): N_("**{time} slower** a step, {percent}"),
    (Per.STEP, False): N_("**{time} faster** a step, {percent}"),
    (Per.RUN, True): N_("**{time} slower**, {percent}"),
    (Per.RUN, False): N_("**{time} faster**, {percent}"),
}
_EACH_ITERATION = {
    1: N_("It is **{percent} slower** an iteration: {base} before, {new} now."),
    0: N_("An iteration takes {new} in both."),
    -1: N_("It is **{percent} faster** an iteration: {base} before, {new} now."),
}
_KERNEL_FOR_KERNEL = {
    1: N_("One for one, the kernels that both have take {percent} more time."),
    0: N_("One for one, the kernels that both have take the same time."),
    -1: N_("One for one, the kernels that both have take {percent} less time."),
}


def lead_sentence(comparison: Comparison) -> RichText:
    """The verdict. It names the part that it is about, unless all of a run's parts are unchanged."""
    verdict, change = _verdict(comparison), comparison.change
    if all(not part.obstacles and not part.delta_ns for part in comparison.parts):
        return verdict
    if change.obstacles or any(part.delta_ns for part in comparison.parts if not part.obstacles):
        verdict = sentence(_("{part}: {verdict}"), part=change.name, verdict=verdict)
    else:
        verdict = sentence(_("The other parts take as long as before."))
    passed_over = [part.name for part in comparison.parts if part.obstacles and part is not change]
    if not passed_over:
        return verdict
    names = _(units.listed(passed_over[:_MOST_NAMED], len(passed_over)))
    lack = sentence(_("**{parts} could not be compared.**"), parts=names)
    return join(verdict, lack, separator=" ") if change.is_slower else join(lack, verdict, separator=" ")


def _verdict(comparison: Comparison) -> RichText:
    delta_ns, sides = comparison.delta_ns, (comparison.base, comparison.new)
    if delta_ns is None:
        unknown = next(side for side in sides if not side.timing.is_known)
        return sentence(_("**Cannot be compared**: the time of {run} is unknown."), run=unknown.label)
    if comparison.unequal_work:
        return _on_unequal_work(comparison.unequal_work)
    if comparison.new.timing.ends_slowly and delta_ns <= 0:
        return sentence(_("**The later steps of {run} are slower**; the first ones are not."), run=comparison.new.label)
    if not delta_ns:
        return _no_change(comparison.telling_causes)
    verdict = _difference_and_cause(comparison, delta_ns)
    lone = [side.label for side in sides if side.timing.per is Per.STEP and len(side.timing.kept_steps) == 1]
    if not lone:
        return verdict
    message = _("This is from one step of each run.") if len(lone) > 1 else _("This is from one step of {run}.")
    return join(verdict, message.format(run=lone[0]), separator=" ")


def _on_unequal_work(unequal: UnequalWork) -> RichText:
    pieces = [sentence(_("**The whole runs cannot be compared.**")), _(unequal.reason)]
    if unequal.repetitions:
        base_ns, new_ns = (timing.time_ns for timing in unequal.repetitions)
        pieces.append(_for_like_work(_EACH_ITERATION, base_ns, new_ns))
    elif unequal.kernel_times_ns:
        pieces.append(_for_like_work(_KERNEL_FOR_KERNEL, *unequal.kernel_times_ns))
    return join(*pieces, separator=" ")


def _for_like_work(messages: Mapping[int, str], base_ns: int, new_ns: int) -> RichText:
    delta_ns = new_ns - base_ns
    message = _(messages[(delta_ns > 0) - (delta_ns < 0)])
    return sentence(
        message, percent=_share(delta_ns, base_ns), base=units.duration(base_ns), new=units.duration(new_ns)
    )


def _difference_and_cause(comparison: Comparison, delta_ns: int) -> RichText:
    base, causes = comparison.base.timing, comparison.telling_causes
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
    if row.status is not OperatorStatus.CHANGED:
        return {OperatorStatus.SAME: _("same"), OperatorStatus.NEW: _("new"), OperatorStatus.GONE: _("gone")}[
            row.status
        ]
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
    if not timing.is_known:
        return _("{count:,} steps").format(count=len(steps))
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
    if (base or new) and not (comparison.base.damage or comparison.new.damage):
        page.paragraph(
            _("Peak memory: {base} before; {new} now.").format(base=peak_in_words(base), new=peak_in_words(new))
        )
    if comparison.cautions:
        page.paragraph(coloured(Hue.DOUBTFUL, join(*map(_, comparison.cautions), separator=" ")))
    gaps_ns = comparison.base.timing.estimated_gap_ns, comparison.new.timing.estimated_gap_ns
    if comparison.delta_ns is not None and any(gaps_ns):
        message = _("The gap after the last step is estimated from the others: {base} before; {new} now.")
        page.paragraph(faint(message.format(base=units.duration(gaps_ns[0]), new=units.duration(gaps_ns[1]))))
    return page


def standing_in_words(standing: Standing, is_base: bool) -> str:
    remarks = {_("base"): is_base, _("★ best"): standing.is_best, _("noise"): standing.change.is_noise}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def comparisons_page(comparisons: Sequence[Comparison]) -> Page:
    """The comparisons' page for the terminal. With several runs, only the fastest is set out in full."""
    page, base = Page(), comparisons[0].base
    if len(comparisons) == 1:
        page.blocks += headline_page(comparisons[0]).blocks
        page.paragraph()
    page.grid((_("Run"), _("Part"), _("Time"), _("Difference"), _("Of"), ""), _run_rows(comparisons), numbers=(2, 3))
    for comparison in comparisons:
        if len(comparisons) > 1:
            page.heading(_("{new} against {base}").format(new=comparison.new.label, base=base.label))
            page.blocks += headline_page(comparison).blocks
        _write_parts(page, comparison.parts)
    fastest = min(
        comparisons, key=lambda comparison: math.inf if comparison.change.obstacles else comparison.change.ratio
    )
    _write_details(page, fastest, of_run=fastest.new.label if len(comparisons) > 1 else "")
    return page


def _run_rows(comparisons: Sequence[Comparison]) -> Iterator[tuple[str, ...]]:
    """The base has another row wherever a run stands against another part or other steps of it."""
    of_base, *of_others = standings_in(comparisons)
    last_base_row = None
    for comparison, standing in zip(comparisons, of_others, strict=True):
        if (base_row := _run_row(comparison.base, of_base, is_base=True)) != last_base_row:
            yield (last_base_row := base_row)
        yield _run_row(comparison.new, standing, is_base=False, difference=_difference(comparison.change))


def _run_row(side: Side, standing: Standing, is_base: bool, difference: str = "") -> tuple[str, ...]:
    time = _time(side.timing.time_ns if side.timing.is_known else None)
    return (
        side.label,
        side.part.name,
        f"{time} ({_(side.part.capture.timing.value)})" if side.part.capture.is_simulated else time,
        difference,
        spread_in_words(side.timing),
        standing_in_words(standing, is_base),
    )


def _time(time_ns: int | None) -> str:
    return _("unknown") if time_ns is None else units.duration(time_ns)


def _difference(change: PartChange) -> str:
    return "" if change.obstacles or change.delta_ns is None else units.difference(change.delta_ns)


def _write_parts(page: Page, parts: Sequence[PartChange]) -> None:
    """The slowest first, and then why any could not be compared."""
    if not parts:
        return
    page.heading(_("By part"))
    compared = sorted((part for part in parts if not part.obstacles), key=lambda part: -part.ratio)
    rows = [
        (part.name, _time(part.base_ns), _time(part.new_ns), _difference(part), _("noise") if part.is_noise else "")
        for part in compared[:_MOST_ROWS]
    ]
    if rows:
        page.grid((_("Part"), _("Base"), _("New"), _("Difference"), ""), rows, numbers=(1, 2, 3))
    passed_over = [part for part in parts if part.obstacles]
    for part in passed_over[:_MOST_ROWS]:
        reasons = join(*map(_, part.obstacles), separator=" ")
        page.paragraph(coloured(Hue.DOUBTFUL, sentence(_("{part}: {verdict}"), part=part.name, verdict=reasons)))
    if rest := len(compared[_MOST_ROWS:]) + len(passed_over[_MOST_ROWS:]):
        page.paragraph(faint(_("… and {count:,} more; --csv and --json list them all.").format(count=rest)))


def _write_details(page: Page, comparison: Comparison, of_run: str) -> None:
    title = _("Where the critical chain's time went") if comparison.graphs else _("Where the time went")
    which = ", ".join(filter(None, (of_run, comparison.change.name if comparison.parts else "")))
    rows = (
        (
            shortened(cause_name(cause.what)),
            units.duration(cause.base_ns),
            units.duration(cause.new_ns),
            units.difference(cause.delta_ns),
        )
        for cause in largest_causes(comparison.telling_causes, _MOST_ROWS)
    )
    if comparison.delta_ns is not None:
        page.heading(title, f" ({which})" if which else "")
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
            both(*("–" if side.mean_ns is None else units.duration(side.mean_ns) for side in sides)),
            both(*(units.duration(side.total_ns) for side in sides)),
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
