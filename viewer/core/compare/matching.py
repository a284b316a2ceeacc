"""Names each task's row, so that like tasks of the two sides get the same name."""

import re
from collections.abc import Callable
from functools import cached_property
from math import prod
from operator import attrgetter

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.kernels.matmuls import matmul_of
from viewer.core.analysis.structure.labels import Tier
from viewer.core.compare.leaves import LeafMatch, match_leaves
from viewer.core.model.arrays import find
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family, Traits

_MOST_DIMENSIONS = 8

RowNames = tuple[Text, Text]
"""For the base's tasks, and for the new run's."""


class MatchBy(StrEnum):
    TYPE = "type"
    NAME = "name"
    SHAPE = "shape"
    FAMILY = "family"
    PHASE = "phase"
    LAYER = "layer"
    MODULE = "module"

    @property
    def tier(self) -> Tier | None:
        """Set if it pairs groups of the model, and not operators."""
        return Tier.__members__.get(self.name)


class Matching:
    def __init__(self, base: Part, new: Part) -> None:
        self._base, self._new = base, new

    def by(self, what: MatchBy) -> RowNames:
        if what is MatchBy.FAMILY:
            return self.families
        if what is MatchBy.NAME and not self.leaves:
            return self._base.traits.name, self._new.traits.name
        if what is MatchBy.SHAPE and self.both_have_shapes:
            return _with_shapes(self._base, self.types[0]), _with_shapes(self._new, self.types[1])
        return self.types

    @cached_property
    def leaves(self) -> LeafMatch | None:
        return match_leaves(self._base, self._new) if self._base.calls and self._new.calls else None

    @cached_property
    def types(self) -> RowNames:
        if self.leaves:
            return self.leaves.base_rows, self.leaves.new_rows
        return self._with_borrowed(attrgetter("op_type"), attrgetter("operator"))

    @cached_property
    def untyped(self) -> Part | None:
        """The side that was profiled without operator types, if the other has the same kernels with types."""
        base, new = self._base, self._new
        if base.kernels is None or new.kernels is None or _has_types(base) == _has_types(new):
            return None
        untyped, typed = (new, base) if _has_types(base) else (base, new)
        names_hold_types = not set(untyped.traits.operator.compact().values) <= set(untyped.traits.op_type.values)
        shares_names = not set(typed.tasks.name.values).isdisjoint(untyped.tasks.name.values)
        return untyped if names_hold_types or shares_names else None

    @cached_property
    def families(self) -> RowNames:
        return self._with_borrowed(attrgetter("family"), attrgetter("family"))

    @cached_property
    def both_have_shapes(self) -> bool:
        return all(part.kernels and part.kernels.input_shapes.where(bool).any() for part in (self._base, self._new))

    def problems(self) -> RowNames:
        """Finer than families: with the size where both sides have shapes, and the type of what fits no family."""
        (base_families, new_families), (base_types, new_types) = self.families, self.types
        return (
            _problems(self._base, base_families, base_types, self.both_have_shapes),
            _problems(self._new, new_families, new_types, self.both_have_shapes),
        )

    def _with_borrowed(self, known: Callable[[Traits], Text], guessed: Callable[[Traits], Text]) -> RowNames:
        """A column of each side. A task of the untyped one takes its namesake's on the other, or else the guess."""

        def column(part: Part, other: Part) -> Text:
            if part is not self.untyped:
                return known(part.traits)
            namesake = find(*np.split(Text.concat([other.tasks.name, part.tasks.name]).ids, [len(other.tasks)]))
            return known(other.traits).gather(namesake).or_else(guessed(part.traits)).compact()

        return column(self._base, self._new), column(self._new, self._base)


def _has_types(part: Part) -> bool:
    """A task with no type has its name there."""
    tasks = part.tasks
    firsts = number_by_first_use(tasks.name.ids)[1]
    firsts = firsts[tasks.role[firsts] == Role.COMPUTE]
    return tasks.name.take(firsts).tolist() != tasks.op_type.take(firsts).tolist()


def _with_shapes(part: Part, types: Text) -> Text:
    assert part.kernels
    shapes = part.kernels.input_shapes
    numbers, firsts = number_by_first_use(types.ids, shapes.ids)
    names = (f"{types[task]} [{shapes[task]}]" if shapes[task] else types[task] for task in firsts.tolist())
    return Text.of(names).take(numbers)


def _problems(part: Part, family: Text, types: Text, with_sizes: bool) -> Text:
    def name(task: int) -> str:
        if family[task] == Family.OTHER:
            return f"{Family.OTHER}: {types[task]}"
        is_sized = with_sizes and part.tasks.role[task] == Role.COMPUTE  # few tools record a collective's shapes
        return f"{family[task]} {_size(part, task) if is_sized else ''}".strip()

    shapes = (part.kernels.input_shapes.ids, part.kernels.output_shapes.ids) if part.kernels else ()
    numbers, firsts = number_by_first_use(family.ids, types.ids, *shapes)
    return Text.of(map(name, firsts.tolist())).take(numbers)


def _size(part: Part, task: int) -> str:
    """Alike in any tool: a matmul's m×n×k, or else the first input as rows × its last dimension.

    An input that only lists sizes, as Conv2DBackpropInput's first does, is passed over.
    """
    assert part.kernels
    if (matmul := matmul_of(part, task)) and matmul.m:
        return f"{matmul.m * (matmul.batch_count or 1)}×{matmul.n}×{matmul.k}"
    shapes = [list(map(int, re.findall(r"\d{1,12}", shape))) for shape in part.kernels.input_shapes[task].split(";")]
    sizes = next((shape for shape in shapes if prod(shape) > _MOST_DIMENSIONS), shapes[0])
    return f"{prod(sizes[:-1])}×{sizes[-1]}" if sizes else ""
