"""How a table of collectives shows its columns."""

from viewer.core import units
from viewer.core.messages import Message
from viewer.ui.widgets.cells import Column

COLLECTIVE_COLUMNS = (
    Column("name", Message("Collective"), widest_px=230),
    Column("wait_ns", Message("Wait"), units.duration, Message("Its duration, less that of the last member to arrive")),
    Column("transfer_ns", Message("Transfer"), units.duration, Message("The duration of the last member to arrive")),
    Column("last_arriver", Message("Last to arrive")),
    Column("ran_before", Message("It ran before"), tip=Message("The last arriver's compute task just before")),
    Column("peer_rank", Message("Peer"), tip=Message("The rank that its longest Notify_Wait was for")),
    Column("peer_wait_ns", Message("Peer wait"), units.duration),
    Column("bytes", Message("Moved"), units.byte_size),
    Column("gb_per_s", "GB/s", "{:.3g}".format, Message("Over the links' own transit time where that is known")),
    Column("link", Message("Link")),
    Column("duration_ns", Message("Duration"), units.duration),
    Column("step", Message("Step")),
    Column("role", Message("Role")),
    Column("members", Message("Members"), tip=Message("How many of them are open")),
)
