"""The sentence that says how much faster or slower a run is, and why."""

from collections.abc import Callable, Iterator, Sequence

from viewer.core import units
from viewer.core.analysis.host.launches import GapCause
from viewer.core.compare.breakdown import ALL_IDLE, FOR_BATCH, FOR_DISPATCH, FOR_HUBS, IDLE_ROWS
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.compare.groups import row_in_words
from viewer.core.compare.kinds import kind_name
from viewer.core.compare.parts import PartChange
from viewer.core.compare.timing import Per
from viewer.core.compare.unequal_work import UnequalWork
from viewer.core.messages import N_, _
from viewer.core.pages.text import RichText, join, sentence, shortened

_MOST_NAMED = 4
_WAITS_IN_WORDS = {
    IDLE_ROWS[GapCause.HOST_BOUND]: N_("waiting for the host"),
    IDLE_ROWS[GapCause.QUEUED]: N_("idle with work queued"),
    IDLE_ROWS[GapCause.UNATTRIBUTED]: N_("idle, cause unknown"),
    ALL_IDLE: N_("idle"),
    FOR_BATCH: N_("waiting for the next batch"),
    FOR_HUBS: N_("waiting for hubs"),
    FOR_DISPATCH: N_("waiting for dispatch"),
}
_HOW_MUCH = {
    (Per.STEP, True): N_("**{time} slower** a step, {percent}"),
    (Per.STEP, False): N_("**{time} faster** a step, {percent}"),
    (Per.RUN, True): N_("**{time} slower**, {percent}"),
    (Per.RUN, False): N_("**{time} faster**, {percent}"),
}
_EACH_KIND = {
    1: N_("The {kind} steps are **{percent} slower**."),
    0: N_("The {kind} steps take as long as before."),
    -1: N_("The {kind} steps are **{percent} faster**."),
}
_KERNEL_FOR_KERNEL = {
    1: N_("One for one, the kernels that both have take {percent} more time."),
    0: N_("One for one, the kernels that both have take the same time."),
    -1: N_("One for one, the kernels that both have take {percent} less time."),
}


def cause_name(what: str) -> str:
    return _(_WAITS_IN_WORDS[what]) if what in _WAITS_IN_WORDS else row_in_words(what)


def lead_sentence(comparison: Comparison, name_of: Callable[[str], str] = cause_name) -> RichText:
    """The verdict. It names the part that it is about, unless all of a run's parts are unchanged."""
    verdict, change = _verdict(comparison, name_of), comparison.change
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


def _verdict(comparison: Comparison, name_of: Callable[[str], str]) -> RichText:
    delta_ns, sides = comparison.delta_ns, (comparison.base, comparison.new)
    if comparison.change.has_nothing_in_common:
        return join(
            sentence(_("**No step has a counterpart in the other run.**")),
            _(comparison.change.obstacles[0]),
            separator=" ",
        )
    if delta_ns is None:
        unknown = next(side for side in sides if not side.timing.is_known)
        return sentence(_("**Cannot be compared**: the time of {run} is unknown."), run=unknown.label)
    if comparison.unequal_work:
        return _on_unequal_work(comparison.unequal_work)
    if comparison.new.timing.ends_slowly and delta_ns <= 0:
        return sentence(_("**The later steps of {run} are slower**; the first ones are not."), run=comparison.new.label)
    pieces: list[str | RichText] = list(_by_kind(comparison.change))
    if delta_ns:
        in_all = _difference_and_cause(comparison, delta_ns, name_of)
    else:
        in_all = _no_change(comparison.telling_causes, name_of)
    pieces.append(sentence(_("Together: {verdict}"), verdict=in_all) if pieces else in_all)
    lone = [side.label for side in sides if side.timing.per is Per.STEP and len(side.timing.kept_steps) == 1]
    if lone and delta_ns:
        message = _("This is from one step of each run.") if len(lone) > 1 else _("This is from one step of {run}.")
        pieces.append(message.format(run=lone[0]))
    if comparison.change.leaves_out_a_slowdown:
        message = _("But **{run} takes {time} longer** in its warm-up and outside whole steps, which are left out.")
        excess_ns = max(kind.new_excess_ns - kind.base_excess_ns for kind in comparison.change.kinds)
        pieces.append(sentence(message, run=comparison.new.label, time=units.duration(excess_ns)))
    return join(*pieces, separator=" ")


def _on_unequal_work(unequal: UnequalWork) -> RichText:
    pieces = [sentence(_("**The whole runs cannot be compared.**")), _(unequal.reason)]
    if unequal.kernel_times_ns:
        base_ns, new_ns = unequal.kernel_times_ns
        message = _(_KERNEL_FOR_KERNEL[(new_ns > base_ns) - (new_ns < base_ns)])
        pieces.append(sentence(message, percent=share_in_words(new_ns - base_ns, base_ns)))
    return join(*pieces, separator=" ")


def _by_kind(change: PartChange) -> Iterator[RichText]:
    """One kind of step may have gained what another lost."""
    for kind in change.kinds if len(change.kinds) > 1 else ():
        delta_ns = kind.new_ns - kind.base_ns
        message = _(_EACH_KIND[(delta_ns > 0) - (delta_ns < 0)])
        yield sentence(message, kind=_(kind_name(kind.kind)), percent=share_in_words(delta_ns, kind.base_ns))


def _difference_and_cause(comparison: Comparison, delta_ns: int, name_of: Callable[[str], str]) -> RichText:
    base, causes = comparison.base.timing, comparison.telling_causes
    how_much = sentence(
        _(_HOW_MUCH[base.per, delta_ns > 0]),
        time=units.duration(abs(delta_ns)),
        percent=share_in_words(delta_ns, base.time_ns),
    )
    if comparison.is_noise:
        return sentence(
            _("{how_much}; that is inside the spread of the steps, so it may be **noise**."), how_much=how_much
        )
    main = next(cause for cause in causes if cause.delta_ns * delta_ns > 0)
    if abs(main.delta_ns) > abs(delta_ns):
        message = _("{how_much}; **{cause}** is {time}, and everything else together {rest}.")
    else:
        message = _("{how_much}; **{cause}** is {share} of it.")
    time, share = units.difference(main.delta_ns), share_in_words(main.delta_ns, delta_ns)
    cause, rest = shortened(name_of(main.what)), units.difference(delta_ns - main.delta_ns)
    return sentence(message, how_much=how_much, cause=cause, time=time, share=share, rest=rest)


def _no_change(causes: Sequence[Cause], name_of: Callable[[str], str]) -> RichText:
    if not causes or not causes[0].delta_ns:
        return sentence(_("**No change.**"))
    message = _("**No change** in all, though {cause} is {time}.")
    return sentence(message, cause=shortened(name_of(causes[0].what)), time=units.difference(causes[0].delta_ns))


def share_in_words(part_ns: int, whole_ns: int) -> str:
    if not whole_ns:
        return _("up from nothing")
    percent = abs(100 * part_ns / whole_ns)
    if 99.5 <= percent < 100:  # a run that is 100% faster would take no time
        return _("over 99%")
    return f"{percent:,.0f}%" if percent >= 10 else f"{percent:.2g}%" if percent >= 0.01 else "<0.01%"
