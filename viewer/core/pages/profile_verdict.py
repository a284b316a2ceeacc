"""A profile's verdict in words: what its device mostly does, and what it waits for."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.analysis.diagnosis.device_time import exchanging_ns
from viewer.core.analysis.diagnosis.division import Portion, Spent
from viewer.core.cluster.one_rank import how_to_tell_waits
from viewer.core.messages import N_, _
from viewer.core.pages.collectives import awaited_rank
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.text import RichText, join, sentence

_NOTABLE_SHARE = 0.1
_NO_HOST = N_(
    "To learn why the device idles, capture the host's calls too, and open the JSON timeline or the database."
)
_LOSSES = {
    Spent.PEERS: N_("For {share} of the time, collectives **wait for other ranks**, most of all for {rank}."),
    Spent.TRANSFERS: N_("For {share} of the time, **data moves between ranks** and no computing hides it."),
    Spent.COMMUNICATION: N_("For {share} of the time, **collectives run** and no computing hides them."),
    Spent.COPIES: N_("For {share} of the time, the device only **copies memory**."),
    Spent.HOST: N_("For {share} of the time, the device is idle because **the host is late** with its next kernel."),
    Spent.QUEUED_KERNELS: N_("For {share} of the time, the device is **between kernels that are already queued**."),
    Spent.UNRECORDED_WORK: N_("For {share} of the time, the device probably runs **kernels that the capture lacks**."),
    Spent.IDLE: N_("For {share} of the time, **the device is idle**, and the files do not say why."),
}


def profile_sentence(diagnosis: Diagnosis) -> RichText:
    """It is about the largest loss, unless the device mostly computes."""
    division, loss = diagnosis.division, _largest_loss(diagnosis)
    if loss is None or division.is_mostly(Spent.COMPUTING):
        operator = diagnosis.longest_operator(division.portions[0].tasks)
        return sentence(_("**The device mostly computes**, and spends the longest on {operator}."), operator=operator)
    rank = awaited_rank(diagnosis) if loss.spent is Spent.PEERS else ""
    return sentence(_(_LOSSES[loss.spent]), share=diagnosis.percent(loss.spent), rank=rank)


def profile_remarks(diagnosis: Diagnosis) -> Iterator[RichText]:
    part, division = diagnosis.part, diagnosis.division

    def is_notable(spent: Spent) -> bool:
        return division.share(spent) > _NOTABLE_SHARE and not part.capture.is_simulated

    if is_notable(Spent.COMMUNICATION):
        message = _("Some of the communication may be waiting for other ranks. To find out, {remedy}.")
        yield sentence(message, remedy=_(how_to_tell_waits(part, diagnosis.cluster)))
    if has_backlog := diagnosis.backlog_ns > _NOTABLE_SHARE * division.length_ns:
        message = _("A first wait of {time} is left out: the device probably ran kernels that the capture lacks.")
        yield sentence(message, time=units.duration(diagnosis.backlog_ns))
    if has_backlog or is_notable(Spent.UNRECORDED_WORK):
        yield join(_("Synchronise before the profiler starts, or capture several steps, to record every kernel."))
    if is_notable(Spent.QUEUED_KERNELS):
        yield join(_("Fewer and larger kernels would close the gaps between them."))
    if is_notable(Spent.IDLE) and any(lane.thread for lane in part.lanes):
        yield join(_("The launches after the idle time are not in the capture. Capture more steps to learn why."))
    elif is_notable(Spent.IDLE):
        yield join(_(_NO_HOST))
    if (time_ns := exchanging_ns(part, diagnosis.time_range)) > _NOTABLE_SHARE * division.length_ns:
        message = _("Of the computing, {time} is in kernels that also communicate, and may be waits for other ranks.")
        yield sentence(message, time=units.duration(time_ns))


def _largest_loss(diagnosis: Diagnosis) -> Portion | None:
    losses = (portion for portion in diagnosis.division.portions if portion.spent is not Spent.COMPUTING)
    return max(losses, key=lambda portion: portion.time_ns, default=None)
