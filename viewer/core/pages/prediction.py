"""A prediction, and what it assumes."""

from collections.abc import Sequence

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.messages import _
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence
from viewer.core.whatif.assumptions import assumptions_of
from viewer.core.whatif.predicting import Prediction


def prediction_page(analyses: Analyses, prediction: Prediction) -> Page:
    page = Page([Headline(units.duration(prediction.predicted_ns), _("predicted"), why=_outcome(prediction))])
    measured = _("Simulated") if analyses.part.capture.is_simulated else _("Measured")
    rows: list[tuple[object, Hue, int]] = [(measured, Hue.NEUTRAL, prediction.measured_ns)]
    if prediction.scenario.changes_machine:
        rows.append((_("Replayed unchanged"), Hue.AMOUNT, prediction.replayed_ns))
    rows.append((bold(_("Predicted")), Hue.BUSY, prediction.predicted_ns))
    span_bars(page, rows)
    page.heading(_("What the prediction assumes"))
    for assumption in assumptions_of(analyses, prediction):
        page.paragraph(faint(assumption))
    return page


def span_bars(page: Page, rows: Sequence[tuple[object, Hue, int]]) -> None:
    """A bar for each label, colour and time."""
    longest_ns = max(1, *(time_ns for _label, _hue, time_ns in rows))
    page.bars(
        ((label, [(hue, ns / longest_ns)], units.duration(ns)) for label, hue, ns in rows),
        label_percent=22,
        value_percent=14,
    )


def _outcome(prediction: Prediction) -> RichText:
    """Against the unchanged replay, so that its own error is not taken for a gain."""
    gain_ns = prediction.replayed_ns - prediction.predicted_ns
    if gain_ns > 0:
        message = _("With {changes}, the run is predicted to be **{time} faster** ({share}).")
    elif gain_ns < 0:
        message = _("With {changes}, the run is predicted to be **{time} slower** ({share}).")
    else:
        message = _("With {changes}, the run is predicted to take **just as long**.")
    share = units.percent(abs(gain_ns) / max(1, prediction.replayed_ns))
    return sentence(message, changes=_(prediction.scenario.in_words), time=units.duration(abs(gain_ns)), share=share)


def invitation_page(analyses: Analyses) -> Page:
    begin_ns, end_ns = analyses.part.tasks.span_ns or (0, 0)
    why = sentence(_("**What would a change gain?** Add a change or try some advice, and the whole run is replayed."))
    page = Page([Headline(units.duration(end_ns - begin_ns), _("with no change"), why=why)])
    page.paragraph(faint(_("A factor multiplies time, so 0.5 is twice as fast.")))
    return page


def refusal_page(error: NpuscopeError) -> Page:
    cause = error.cause if isinstance(error, InputError) else error.message
    why = join(_("This cannot be replayed: {cause}.").format(cause=_(cause)))
    return Page([Headline(_("No prediction"), why=why)])
