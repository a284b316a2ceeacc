"""How a table of collectives shows its columns."""

from viewer.core import units
from viewer.ui.widgets.cells import Column

COLLECTIVE_COLUMNS = (
    Column("name", "Collective", widest_px=230),
    Column("wait_ns", "Wait", units.duration, "Its duration, less that of the last member to arrive"),
    Column("transfer_ns", "Transfer", units.duration, "The duration of the last member to arrive"),
    Column("last_arriver", "Last to arrive"),
    Column("ran_before", "It ran before", tip="The last arriver's compute task just before"),
    Column("peer_rank", "Peer", tip="The rank that its longest Notify_Wait was for"),
    Column("peer_wait_ns", "Peer wait", units.duration),
    Column("bytes", "Moved", units.byte_size),
    Column("gb_per_s", "GB/s", "{:.3g}".format, "Over the links' own transit time where that is known"),
    Column("link", "Link"),
    Column("duration_ns", "Duration", units.duration),
    Column("step", "Step"),
    Column("role", "Role"),
    Column("members", "Members", tip="How many of them are open"),
)
