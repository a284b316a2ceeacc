"""The lists of changes that the What-if view keeps, and to which ranks each applies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from viewer.core.whatif.changes import FollowAdvice, FollowJobAdvice, ScaleSelection, StageChange
from viewer.core.whatif.scenario import Change
from viewer.core.workspace.analysed import PartKey
from viewer.ui.what_if.changes import ChangeList
from viewer.ui.what_if.ranks import AppliedTo


@dataclass(eq=False)
class WhatIf:
    changes: ChangeList
    applied_to: AppliedTo
    ticked: list[str] = field(default_factory=list)

    @property
    def only(self) -> list[str]:
        return self.ticked if self.applied_to is AppliedTo.CHOSEN else []

    @property
    def is_of_one_rank(self) -> bool:
        """Whether some change names tasks, which only the rank on which it was made has."""
        return self._has(FollowAdvice, ScaleSelection)

    @property
    def possible(self) -> list[AppliedTo]:
        """One rank's own advice is priced on it alone. Of changes that exclude each other, the replay says why."""
        if self._has(FollowAdvice):
            return [AppliedTo.ALONE]
        is_possible = {
            AppliedTo.ALL: not self.is_of_one_rank,
            AppliedTo.CHOSEN: self.is_of_one_rank or not self._has(StageChange),
            AppliedTo.ALONE: not self._has(FollowJobAdvice, StageChange),
        }
        return [choice for choice in AppliedTo if is_possible[choice]]

    @property
    def advised_ranks(self) -> list[str]:
        """Advice on a job brings its own ranks. These are they, if the list has nothing else."""
        changes = self.changes.listed()
        advice = [change for change in changes if isinstance(change, FollowJobAdvice)]
        return [part for change in advice for part in change.parts] if len(advice) == len(changes) else []

    @property
    def is_shared(self) -> bool:
        """Whether it stays in view on whichever of the job's ranks the user stands."""
        return self.applied_to is not AppliedTo.ALONE and not self.is_of_one_rank

    def _has(self, *kinds: type[Change]) -> bool:
        return any(isinstance(change, kinds) for change, _editors in self.changes.rows.values())


class WhatIfs:
    """Each part keeps its own changes, unless they are for its job."""

    def __init__(self, changed: Callable[[WhatIf], object]) -> None:
        self._by_part: dict[PartKey, WhatIf] = {}
        self._changed = changed

    def at(self, key: PartKey, is_job: bool) -> WhatIf:
        """A new list is for the whole job, unless the user has chosen to look at its ranks alone."""
        of_run = [what_if for other, what_if in self._by_part.items() if other[0] == key[0]]
        if found := next((what_if for what_if in of_run if what_if.is_shared), self._by_part.get(key)):
            return found
        is_alone = not is_job or any(what_if.applied_to is AppliedTo.ALONE for what_if in of_run)
        return self._added(key, AppliedTo.ALONE if is_alone else AppliedTo.ALL)

    def settle(self, what_if: WhatIf, key: PartKey) -> None:
        """After an edit on a part. A list that is no longer shared stays with that part, and joins any that it had."""
        if what_if.applied_to not in (possible := what_if.possible):
            what_if.applied_to = possible[0]
        if what_if.is_of_one_rank:
            what_if.ticked = [key[1]]
        if not what_if.is_shared and (earlier := self._by_part.get(key)) is not what_if:
            self._by_part = {other: kept for other, kept in self._by_part.items() if kept is not what_if}
            self._by_part[key] = what_if
            for change in earlier.changes.listed() if earlier else ():
                what_if.changes.add(change)

    def changes(self) -> dict[PartKey, list[Change]]:
        return {key: what_if.changes.listed() for key, what_if in self._by_part.items() if what_if.changes.rows}

    def ranks(self) -> dict[PartKey, list[str]]:
        """For the lists that are replayed with the whole job: the ranks to change, or none for all."""
        return {key: kept.only for key, kept in self._by_part.items() if kept.applied_to is not AppliedTo.ALONE}

    def restore(self, changes: Mapping[PartKey, list[Change]], ranks: Mapping[PartKey, list[str]]) -> None:
        runs = {run for run, _part in changes}
        self._by_part = {key: kept for key, kept in self._by_part.items() if key[0] not in runs}
        for key, listed in changes.items():
            applied_to = AppliedTo.ALONE if key not in ranks else AppliedTo.CHOSEN if ranks[key] else AppliedTo.ALL
            self._added(key, applied_to, listed).ticked = list(ranks.get(key, ()))

    def clear(self) -> None:
        self._by_part.clear()

    def _added(self, key: PartKey, applied_to: AppliedTo, changes: list[Change] | None = None) -> WhatIf:
        self._by_part[key] = what_if = WhatIf(ChangeList(), applied_to)
        what_if.changes.restore(changes or [])
        what_if.changes.changed.connect(partial(self._changed, what_if))
        return what_if
