"""Memory in words."""

from viewer.core import units
from viewer.core.analysis.breakdown.memory import Peak
from viewer.core.messages import _


def peak_in_words(peak: Peak | None) -> str:
    if peak is None:
        return _("not recorded")
    allocated, reserved = units.byte_size(peak.allocated_bytes), units.byte_size(peak.reserved_bytes)
    return _("{allocated} allocated, {reserved} reserved").format(allocated=allocated, reserved=reserved)
