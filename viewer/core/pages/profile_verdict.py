"""A profile's verdict in words: what its device mostly does, and why it is free when it is."""

from viewer.core import units
from viewer.core.analysis.diagnosis.idle_device import IdleDevice, IdleReason
from viewer.core.analysis.diagnosis.verdict import DeviceUse, DeviceVerdict
from viewer.core.messages import N_, _
from viewer.core.model.part import Part
from viewer.core.pages.text import RichText, join, sentence

_NOTABLE_SHARE = 0.1
_MOST = {
    DeviceUse.COMPUTING: N_("**The device mostly computes**: {share} of {window}."),
    DeviceUse.COMMUNICATION: N_("**Most time is communication that is not overlapped**: {share} of {window}."),
    DeviceUse.FREE: N_("**The device is mostly free**: {share} of {window}."),
}
_LARGEST = {
    DeviceUse.COMPUTING: N_("**The largest share is computing**: {share} of {window}."),
    DeviceUse.COMMUNICATION: N_("**The largest share is communication that is not overlapped**: {share} of {window}."),
    DeviceUse.FREE: N_("**The largest share is free time**: {share} of {window}."),
}
_WHY_FREE = {
    IdleReason.HOST: N_("It is idle for {time} because the host is late."),
    IdleReason.COPIES: N_("Copies, which count as free, take {time} of that."),
    IdleReason.UNRECORDED_WORK: N_(
        "For {time} launched work was waiting, so the device was probably busy with kernels that the capture lacks. "
        "Synchronise before the profiler starts, or capture several steps."
    ),
    IdleReason.DISPATCH: N_("{time} of that is gaps between queued tasks, which fewer and larger kernels would close."),
    IdleReason.UNKNOWN: N_(
        "{time} of that comes before tasks whose launch is not in the capture. Capture more steps to learn why."
    ),
}
_IN_BRIEF = {
    IdleReason.HOST: N_("Idle time is {share} host-bound."),
    IdleReason.COPIES: N_("Idle time is {share} copies."),
    IdleReason.UNRECORDED_WORK: N_("Idle time is {share} a wait behind work that was probably not recorded."),
    IdleReason.DISPATCH: N_("Idle time is {share} queued."),
    IdleReason.UNKNOWN: N_("Idle time is {share} unattributed."),
}
_NO_HOST = N_("To learn why it idles, capture the host's calls too, and open the JSON timeline or the database.")


def profile_verdict(part: Part, verdict: DeviceVerdict) -> RichText:
    sentences: list[RichText | str] = [_headline(verdict)]
    if free := verdict.why_free:
        why = _NO_HOST if _lacks_the_host(part, free.reason) else _WHY_FREE[free.reason]
        sentences.append(_(why).format(time=units.duration(free.time_ns)))
    if verdict.exchanging_ns > _NOTABLE_SHARE * verdict.overlap.window_ns:
        message = _("Of the computing, {time} is in kernels that also communicate, and may be waits for other ranks.")
        sentences.append(message.format(time=units.duration(verdict.exchanging_ns)))
    if verdict.is_one_step:
        sentences.append(_("This is from one step only."))
    return join(*sentences, separator=" ")


def idle_in_brief(part: Part, idle: IdleDevice) -> str:
    """The main reason for the idle time. A performance model's gaps have none."""
    time_ns = idle.time_ns
    reason = IdleReason(int(time_ns.argmax()))
    if _lacks_the_host(part, reason):
        return "" if part.capture.is_simulated else _(_NO_HOST)
    return _(_IN_BRIEF[reason]).format(share=units.percent(time_ns[reason] / time_ns.sum()))


def _lacks_the_host(part: Part, reason: IdleReason) -> bool:
    return reason is IdleReason.UNKNOWN and not any(lane.thread for lane in part.lanes)


def _headline(verdict: DeviceVerdict) -> RichText:
    overlap, peer = verdict.overlap, verdict.peer
    if peer and verdict.largest is DeviceUse.COMMUNICATION:
        message = (
            _("**Most time is a wait for rank {peer}** of the group: {wait} of the {time} in collectives.")
            if 2 * peer.wait_ns > overlap.window_ns
            else _("**Collectives mostly wait for rank {peer}** of the group: {wait} of their {time}.")
        )
        wait, time = units.duration(peer.wait_ns), units.duration(overlap.communication_ns)
        return sentence(message, peer=peer.number, wait=wait, time=time)
    message = (_MOST if verdict.largest_share > 1 / 2 else _LARGEST)[verdict.largest]
    if verdict.why_free and verdict.why_free.reason is IdleReason.UNRECORDED_WORK:
        message = N_("**No task is recorded for {share}** of {window}.")
    window = _("the time from first task to last") if verdict.is_whole_run else _("the selected range")
    return sentence(_(message), share=units.percent(verdict.largest_share), window=window)
