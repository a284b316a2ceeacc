"""`msprof op`, which profiles single kernels on a board or in the simulator."""

FORMAT = "msprof-op"
