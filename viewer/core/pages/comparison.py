"""The page that sets runs against a base: the answer, its picture, and the tables."""

import math
from collections.abc import Iterator, Sequence

from viewer.core import units
from viewer.core.compare.comparison import Comparison
from viewer.core.compare.kinds import kind_name
from viewer.core.compare.operators import OperatorChange, OperatorStatus, Usage
from viewer.core.compare.parts import KindChange, PartChange
from viewer.core.compare.side import Side
from viewer.core.compare.standings import Standing, standings_in
from viewer.core.compare.timing import Per, Timing
from viewer.core.messages import _
from viewer.core.pages.comparison_answer import (
    causes_title,
    comparison_cards,
    comparison_headline,
    comparison_remarks,
    count_in_words,
    hue_of,
    largest_causes,
    rows_title,
)
from viewer.core.pages.comparison_verdict import cause_name
from viewer.core.pages.graph_changes import write_graph_changes
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, coloured, faint, join, sentence, shortened

_MOST_ROWS, _MOST_BARS = 12, 6
_LABEL_AND_VALUE_PERCENT = 28, 12
_MINOR_SHARE = 0.1


def change_in_words(row: OperatorChange, is_group: bool = False) -> str:
    """Whether it ran more often, or slower, or both."""
    if row.status is not OperatorStatus.CHANGED:
        return {OperatorStatus.SAME: _("same"), OperatorStatus.NEW: _("new"), OperatorStatus.GONE: _("gone")}[
            row.status
        ]
    if is_group:
        return _change_of_group(row)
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


def _change_of_group(row: OperatorChange) -> str:
    """Its tasks are of many sizes, so their number and their mean explain nothing of its total."""
    words = []
    if not row.base.total.agrees_with(row.new.total):
        words.append(_("slower") if row.delta_ns > 0 else _("faster"))
    if row.new.count != row.base.count:
        words.append(_("more tasks") if row.new.count > row.base.count else _("fewer tasks"))
    return ", ".join(words)


def _on_other_cores(row: OperatorChange) -> str:
    """The same tasks, split into more or fewer executions."""
    words = [_("more executions") if row.new.executions > row.base.executions else _("fewer executions")]
    if row.new.mean_ns != row.base.mean_ns:
        words.append(_("each slower") if (row.new.mean_ns or 0) > (row.base.mean_ns or 0) else _("each faster"))
    return ", ".join(words)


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
    if len(timing.kinds) > 1:
        counts = [f"{len(steps):,} {_(kind_name(kind))}" for kind, steps in timing.kinds.items()]
        return _("{counts} steps").format(counts=_(units.listed(counts)))
    least, most = units.duration(min(timing.times_ns)), units.duration(max(timing.times_ns))
    return _("{count:,} steps, {least} to {most}").format(count=len(steps), least=least, most=most)


def step_title(timing: Timing, step: int) -> str:
    if kind := timing.facts[step].kind:
        return _("Step {step} ({kind})").format(step=step, kind=_(kind_name(kind)))
    return _("Step {step}").format(step=step)


def standing_in_words(standing: Standing, is_base: bool) -> str:
    remarks = {_("base"): is_base, _("★ best"): standing.is_best, _("noise"): standing.change.is_noise}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def comparisons_page(comparisons: Sequence[Comparison]) -> Page:
    """The comparisons' page for the terminal. With several runs, only the fastest is set out in full."""
    page, base = Page(), comparisons[0].base
    if len(comparisons) == 1:
        _write_answer(page, comparisons[0])
        page.heading(_("Runs"))
    page.grid((_("Run"), _("Part"), _("Time"), _("Difference"), _("Of"), ""), _run_rows(comparisons), numbers=(2, 3))
    for comparison in comparisons:
        if len(comparisons) > 1:
            page.heading(_("{new} against {base}").format(new=comparison.new.label, base=base.label))
            _write_answer(page, comparison)
        _write_kinds(page, comparison.change.kinds)
        _write_parts(page, comparison.parts)
    fastest = min(
        comparisons, key=lambda comparison: math.inf if comparison.change.obstacles else comparison.change.ratio
    )
    _write_details(page, fastest, of_run=fastest.new.label if len(comparisons) > 1 else "")
    return page


def _write_answer(page: Page, comparison: Comparison) -> None:
    page.blocks.append(comparison_headline(comparison))
    for remark in comparison_remarks(comparison):
        page.paragraph(remark)
    page.blocks += comparison_cards(comparison)
    if not comparison.change.obstacles:
        _write_bars(page, comparison)


def _write_bars(page: Page, comparison: Comparison) -> None:
    times_ns = [(side.label, side.timing.time_ns) for side in (comparison.base, comparison.new)]
    longest_ns = max(time_ns for _label, time_ns in times_ns) or 1
    page.heading(_("Both runs, to scale"))
    page.bars(
        ((label, [(Hue.BUSY, time_ns / longest_ns)], units.duration(time_ns)) for label, time_ns in times_ns),
        *_LABEL_AND_VALUE_PERCENT,
    )
    if causes := largest_causes([cause for cause in comparison.telling_causes if cause.delta_ns], _MOST_BARS):
        largest_ns = max(abs(cause.delta_ns) for cause in causes)
        page.heading(causes_title(comparison))
        rows = (
            (
                shortened(cause_name(cause.what)),
                [(hue_of(cause.delta_ns), abs(cause.delta_ns) / largest_ns)],
                units.difference(cause.delta_ns),
            )
            for cause in causes
        )
        page.bars(rows, *_LABEL_AND_VALUE_PERCENT)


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


def _write_kinds(page: Page, kinds: Sequence[KindChange]) -> None:
    if len(kinds) < 2:
        return
    rows = (
        (
            _(kind_name(kind.kind)),
            f"{len(kind.base.places):,} → {len(kind.new.places):,}",
            units.duration(kind.base_ns),
            units.duration(kind.new_ns),
            units.difference(kind.new_ns - kind.base_ns),
            _("noise") if kind.is_noise else "",
        )
        for kind in kinds
    )
    page.heading(_("By kind of step"))
    page.grid((_("Kind"), _("Steps"), _("Base"), _("New"), _("Difference"), ""), rows, numbers=(1, 2, 3, 4))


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
    title = _("Where the critical path's time went") if comparison.graphs else _("Where the time went")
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
    _write_operators(page, rows_title(comparison), comparison.operators.rows, comparison.tier is not None)
    if comparison.problems:
        is_matched = {row: bool(row.base.count and row.new.count) for row in comparison.problems.rows}
        title = _("Matched shapes") if comparison.both_have_shapes else _("Matched, without shapes")
        _write_operators(page, title, [row for row in is_matched if is_matched[row]])
        _write_operators(page, _("Unmatched"), [row for row in is_matched if not is_matched[row]])
    if comparison.graphs:
        write_graph_changes(page, comparison.graphs)


def _write_operators(page: Page, title: str, rows: Sequence[OperatorChange], are_groups: bool = False) -> None:
    def both(base: str, new: str) -> str:
        return base if base == new else f"{base} → {new}"

    def cells(row: OperatorChange) -> tuple[str, ...]:
        sides = row.base, row.new
        return (
            shortened(cause_name(row.name)),
            both(*map(_count_and_executions, sides)),
            both(*("–" if side.mean_ns is None else units.duration(side.mean_ns) for side in sides)),
            both(*(units.duration(side.total_ns) for side in sides)),
            units.difference(row.delta_ns),
            change_in_words(row, are_groups),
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
