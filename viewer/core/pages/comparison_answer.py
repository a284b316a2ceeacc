"""A comparison's answer: the headline, what to look at first, and what to bear in mind."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from viewer.core import units
from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.analysis.structure.labels import Tier
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.compare.kinds import changed_tokens, kind_name
from viewer.core.compare.timing import Per
from viewer.core.messages import N_, Term, _, ngettext
from viewer.core.pages.comparison_verdict import cause_name, lead_sentence, share_in_words
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Card, Headline
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence, shortened

_WORTH_A_LOOK, _LONGEST_NAME = 0.005, 72
_COSTS = {Per.STEP: N_("It costs **{time} more** a step"), Per.RUN: N_("It costs **{time} more**")}


class ComparisonLink(Enum):
    FIRST_CAUSE = auto()
    FINDINGS = auto()


def hue_of(delta_ns: int) -> Hue:
    return Hue.SLOWER if delta_ns > 0 else Hue.GOOD


def comparison_headline(comparison: Comparison) -> Headline:
    why = join(lead_sentence(comparison), *_count_changes(comparison), separator=" ")
    if comparison.change.obstacles:
        return Headline(_("Not comparable"), why=why)
    base, new = (units.duration(side.timing.time_ns) for side in (comparison.base, comparison.new))
    lengths = _("{base} → {new} a step") if comparison.base.timing.per is Per.STEP else "{base} → {new}"
    captures = comparison.base.part.capture, comparison.new.part.capture
    unmeasured = dict.fromkeys(_(capture.timing.value) for capture in captures if capture.is_simulated)
    part = [comparison.change.name] if comparison.parts else []
    return Headline(_change(comparison), " · ".join([lengths.format(base=base, new=new), *part, *unmeasured]), why=why)


def _change(comparison: Comparison) -> str:
    delta_ns = comparison.delta_ns or 0
    may_hide_a_loss = comparison.new.timing.ends_slowly or comparison.change.leaves_out_a_slowdown
    if comparison.is_noise or (may_hide_a_loss and delta_ns <= 0):
        return _("No clear change")
    if not delta_ns:
        return _("No change")
    base_ns = comparison.base.timing.time_ns
    amount = share_in_words(delta_ns, base_ns) if base_ns else units.duration(delta_ns)
    return (_("{amount} slower") if delta_ns > 0 else _("{amount} faster")).format(amount=amount)


def _between_ranks(comparison: Comparison) -> Iterator[RichText]:
    if cause := comparison.own_cause_between_ranks:
        message = _("Ranks wait for each other. Outside collectives, the largest difference is **{cause}**, {time}.")
        yield sentence(message, cause=shortened(cause_name(cause.what)), time=units.difference(cause.delta_ns))


def _count_changes(comparison: Comparison) -> Iterator[RichText]:
    """Nothing is said of a damaged run, whose lost tasks would seem to be gone."""
    base, new = comparison.base, comparison.new
    if base.damage or new.damage or comparison.change.has_nothing_in_common:
        return
    for kind, tokens in changed_tokens(base.timing, new.timing).items():
        message = _("Tokens in a {kind} step: **{base:,g} → {new:,g}**.")
        yield sentence(message, kind=_(kind_name(kind)), base=tokens[0], new=tokens[1])
    if base.batch_count != new.batch_count:
        yield sentence(_("Batches: **{base:,} → {new:,}**."), base=base.batch_count, new=new.batch_count)
    before, after = count_in_words(base.task_count), count_in_words(new.task_count)
    if before != after:
        is_per_step = base.timing.per is Per.STEP
        message = _("Tasks in a step: **{base} → {new}**.") if is_per_step else _("Tasks: **{base} → {new}**.")
        yield sentence(message, base=before, new=after)


def count_in_words(count: float) -> str:
    """A mean step's count need not be whole."""
    return f"{count:,.2f}".rstrip("0").rstrip(".")


def first_cause(comparison: Comparison) -> Cause | None:
    """The cause to look at first: the one that cost most or, if none is worth a look, the one that saved most."""
    if comparison.change.obstacles:
        return None
    causes = [cause for cause in comparison.telling_causes if cause.delta_ns]
    costly = (cause for cause in causes if cause.delta_ns > 0)
    if (comparison.delta_ns or 0) < 0:
        least_ns = _WORTH_A_LOOK * comparison.base.timing.time_ns
        costly = (cause for cause in costly if comparison.net_costs_ns[cause.what] > least_ns)
    saving = (cause for cause in causes if cause.delta_ns < 0)
    return comparison.own_cause_between_ranks or next(costly, None) or next(saving, None)


def comparison_cards(comparison: Comparison) -> list[Card]:
    """What to do, most urgent first."""
    cards = []
    if came := comparison.graphs.came if comparison.graphs else ():
        count = ngettext("{count:,} finding is new", "{count:,} findings are new", len(came)).format(count=len(came))
        buttons = ((_("Show"), ComparisonLink.FINDINGS),)
        cards.append(Card(_("Check what the new run broke"), bold(count), join(_(came[0].message)), buttons=buttons))
    if comparison.change.has_nothing_in_common:
        need = _("Prefill is compared only with prefill, and decode with decode.")
        cards.append(Card(_("Capture the same kind of step in both runs"), RichText(), join(need)))
    elif comparison.change.obstacles:
        need = _("A comparison needs two whole captures of the same work, with their start times.")
        cards.append(Card(_("Capture the runs again"), RichText(), join(need)))
    elif comparison.is_noise and not comparison.own_cause_between_ranks:
        why = _("The steps of one run differ by more than the two runs do.")
        cards.append(Card(_("Capture more steps, or leave out the odd ones"), RichText(), join(why)))
    elif cause := first_cause(comparison):
        cards.append(_cause_card(comparison, cause))
    return cards


def _cause_card(comparison: Comparison, cause: Cause) -> Card:
    name, time = shortened(cause_name(cause.what), _LONGEST_NAME), units.duration(abs(cause.delta_ns))
    why = join(*_between_ranks(comparison), times_in_words(comparison, cause), separator=" ")
    buttons = ((_("Show"), ComparisonLink.FIRST_CAUSE),)
    if cause.delta_ns > 0:
        is_gain = (comparison.delta_ns or 0) < 0 and not comparison.own_cause_between_ranks
        title = _("To gain more, look at {cause}") if is_gain else _("Look first at {cause}")
        cost = sentence(_(_COSTS[comparison.base.timing.per]), time=time)
        return Card(title.format(cause=name), cost, why, buttons=buttons)
    title = _("Look first at {cause}") if comparison.own_cause_between_ranks else _("No slowdown to mend")
    saving = sentence(_("The largest saving is **{time}**, in {cause}"), time=time, cause=name)
    return Card(title.format(cause=name), saving, why, buttons=buttons)


def times_in_words(comparison: Comparison, cause: Cause) -> str:
    """An operator may take longer on the critical path though it takes the same time in all."""
    if comparison.graphs:
        message = _("On the critical path it took {base} before, and takes {new} now.")
    else:
        message = _("It took {base} before, and takes {new} now.")
    return message.format(base=units.duration(cause.base_ns), new=units.duration(cause.new_ns))


def rows_title(comparison: Comparison | None) -> str:
    """What the rows of `operators` are."""
    titles = {Tier.PHASE: _("Phases"), Tier.LAYER: _(Term("Layers", "of a model")), Tier.MODULE: _("Modules")}
    return titles[comparison.tier] if comparison and comparison.tier else _("Operators")


def causes_title(comparison: Comparison | None) -> str:
    if comparison and comparison.tier:
        titles = {
            Tier.PHASE: _("Change by phase"),
            Tier.LAYER: _("Change by layer"),
            Tier.MODULE: _("Change by module"),
        }
        return titles[comparison.tier]
    return _("Change on the critical path") if comparison and comparison.graphs else _("Change by cause")


def comparison_remarks(comparison: Comparison) -> Iterator[RichText]:
    """The cautions, and then what else is worth knowing."""
    yield from (join(_(caution)) for caution in comparison.cautions)
    base, new = peak_in(comparison.base.part), peak_in(comparison.new.part)
    if (base or new) and not (comparison.base.damage or comparison.new.damage):
        yield faint(
            _("Peak memory: {base} before; {new} now.").format(base=peak_in_words(base), new=peak_in_words(new))
        )
    if comparison.breakdowns[0].time_ns and not comparison.graphs:
        copy_ns = comparison.new.copy_ns - comparison.base.copy_ns
        if abs(copy_ns) > _WORTH_A_LOOK * comparison.base.timing.time_ns:
            message = _("Copies changed by {time}. They have no bar: time in which only a copy runs counts as idle.")
            yield faint(message.format(time=units.difference(copy_ns)))
    gaps_ns = comparison.base.timing.estimated_gap_ns, comparison.new.timing.estimated_gap_ns
    if comparison.delta_ns is not None and any(gaps_ns):
        message = _(
            "A step includes the idle time until the next. "
            "The last step is given the usual one: {base} before; {new} now."
        )
        yield faint(message.format(base=units.duration(gaps_ns[0]), new=units.duration(gaps_ns[1])))


def largest_causes(causes: Sequence[Cause], most: int) -> list[Cause]:
    """The last stands for all that there is no room for, so that they still add up."""
    if len(causes) <= most:
        return list(causes)
    rest = causes[most - 1 :]
    what = ngettext("{count:,} other", "{count:,} others", len(rest)).format(count=len(rest))
    return [*causes[: most - 1], Cause.of_all(what, rest)]
