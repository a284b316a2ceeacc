"""The demos that there are. Listing them imports nothing that writes them."""

from strenum import StrEnum

from viewer.core.messages import N_


class Demo(StrEnum):
    RACE = "race"
    COMPARISON = "comparison"
    SLOW_RANK = "slow-rank"

    @property
    def note(self) -> str:
        """A note that it is synthetic, and what is planted in it. Not yet translated."""
        return _NOTES[self]


_NOTES = {
    Demo.RACE: N_(
        "This run is synthetic: its graph and times are made up, and it has four planted faults: one of each "
        "category between tasks, and a race inside a kernel."
    ),
    Demo.COMPARISON: N_(
        "These runs are synthetic: their times are made up. The later one fuses RMSNorm and no longer waits for the "
        "loss, but one of its matmuls is slower."
    ),
    Demo.SLOW_RANK: N_(
        "This job is synthetic: its times are made up. The clock of rank5 has dropped, so the others wait for it in "
        "every all-reduce."
    ),
}
