"""Where the user has been, for Back and Forward."""

from collections.abc import Callable
from itertools import filterfalse, groupby

from viewer.core.workspace.target import Target

_MOST_REMEMBERED = 200


class History:
    def __init__(self) -> None:
        self._past: list[Target] = []
        """The last is where the user is now."""
        self._future: list[Target] = []

    @property
    def can_go_back(self) -> bool:
        return len(self._past) > 1

    @property
    def can_go_forward(self) -> bool:
        return bool(self._future)

    def visit(self, target: Target) -> None:
        if self._past[-1:] != [target]:
            self._past = [*self._past[-_MOST_REMEMBERED:], target]
            self._future = []

    def back(self) -> Target:
        self._future.append(self._past.pop())
        return self._past[-1]

    def forward(self) -> Target:
        self._past.append(self._future.pop())
        return self._past[-1]

    def forget(self, is_gone: Callable[[Target], bool]) -> None:
        def without(targets: list[Target]) -> list[Target]:
            return [target for target, _ in groupby(filterfalse(is_gone, targets))]

        self._past, self._future = without(self._past), without(self._future)
