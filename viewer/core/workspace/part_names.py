"""Names for the parts of a run that stay distinct although the parts are read one at a time."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from viewer.core.names import natural_key
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.storage.paths import folder_as_unpacked


class PartNames:
    """Parts' names: what the reader calls each, after its folder where that would clash: `PROF_a device0`.

    A plan that has not been read goes by the name that it expects.
    """

    def __init__(self, run: RunPlan) -> None:
        self._root = run.path
        self._own: dict[PartPlan, Sequence[str]] = {}
        self._full: dict[PartPlan, Sequence[str]] = {}
        self.in_order: dict[str, PartPlan] = {}
        self._assign({plan: [plan.name] for plan in run.parts})
        self._expected = dict(self.in_order)
        self.are_settled = all(plan.is_name_known for plan in run.parts)
        """False while a plan's name only stands in, and once a wrong guess may have spoilt others."""

    def of(self, plan: PartPlan) -> Sequence[str]:
        return self._full[plan]

    def plan_for(self, name: str) -> PartPlan | None:
        return self.in_order.get(name) or self._expected.get(name) or self._expected.get(name.rpartition("-")[0])

    def learn(self, own_names: Mapping[PartPlan, Sequence[str]]) -> None:
        """Name these plans' parts anew. The others keep their names, which somebody may be using."""
        if len(own_names) == len(self._own):
            self.are_settled = True
        elif any(names != self._own[plan] and self._bears_on_others(plan) for plan, names in own_names.items()):
            self.are_settled = False
        self._assign(own_names)

    def settle(self) -> None:
        """Give the parts their final names, once every plan has been read."""
        self.learn(dict(self._own))

    def _bears_on_others(self, plan: PartPlan) -> bool:
        """Whether other parts' names depend on its own. Those of a rank that occurs once cannot."""
        return plan.rank is None or self._full[plan] != self._own[plan]

    def _assign(self, own_names: Mapping[PartPlan, Sequence[str]]) -> None:
        self._own |= own_names
        uses = Counter(name for names in self._own.values() for name in names)
        taken = {name for plan, names in self._full.items() if plan not in own_names for name in names}
        for plan, names in own_names.items():
            self._full[plan] = [name if uses[name] == 1 else self._qualified(name, plan, taken) for name in names]
            taken.update(self._full[plan])
        named = [(name, plan) for plan, names in self._full.items() for name in names]
        self.in_order = dict(sorted(named, key=lambda entry: natural_key(entry[0])) if len(self._full) > 1 else named)

    def _qualified(self, name: str, plan: PartPlan, taken: set[str]) -> str:
        by_folder = f"{os.path.relpath(folder_as_unpacked(plan.folder), folder_as_unpacked(self._root))} {name}"
        return by_folder if by_folder not in taken else f"{os.path.relpath(plan.files[0], self._root)} {name}"
