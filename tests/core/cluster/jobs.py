"""The simulated job with the settings that tests of a cluster share."""

from dataclasses import dataclass

from tests.simulated.training import TrainingJob

COMPUTE_US, TRANSFER_US = 26.5 * 800, 1000
"""A rank's kernels in a step, and one all-reduce over `tp`."""


@dataclass(frozen=True, eq=False)
class SimulatedJob(TrainingJob):
    """Eight ranks with one layer and no overlap, which by default leave only summaries."""

    tp: int = 2
    dp: int = 4
    steps: int = 4
    layers: int | tuple = 1
    head: float = 0
    overlap: bool = False
    kernel_us: float = 800
    transfer_us: float = TRANSFER_US

    def write(self, folder, *, table=False, **what):
        return super().write(folder, timeline=False, table=table, **what)
