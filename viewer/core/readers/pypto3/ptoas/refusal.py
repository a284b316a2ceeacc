"""How reading one kernel gives up."""

from viewer.core.messages import N_

UNKNOWN_STATEMENT = N_("it has a statement that is not understood")


class NotUnderstoodError(Exception):
    """The kernel stays unchecked. `why` is a clause that is marked with `N_`."""

    def __init__(self, why: str = UNKNOWN_STATEMENT, line: int = 0) -> None:
        self.why, self.line = why, line
