"""Names each task's row, so that like tasks of the two sides get the same name."""

import re
from functools import cached_property
from math import prod

from strenum import StrEnum

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.families import OTHER, families, type_in_name
from viewer.core.analysis.matmuls import matmul_of
from viewer.core.compare.leaves import LeafMatch, match_leaves
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_COLLECTIVE_NUMBERS = re.compile(r"(?<=^hcom_)([A-Za-z]+_)[_\d]+$")
"""Each call of a collective has a name of its own, such as `hcom_allReduce__868_0_1`."""
_SCOPED_NAME = re.compile(r"(.+/.+)-op\d+(?:_\d+)?")
"""MindSpore's, such as `Default/net/Cast-op271`. Any edit to the network renumbers them."""
_MOST_DIMENSIONS = 8

RowNames = tuple[Text, Text]
"""For the base's tasks, and for the new run's."""


class MatchBy(StrEnum):
    TYPE = "type"
    NAME = "name"
    SHAPE = "shape"
    FAMILY = "family"


class Matching:
    def __init__(self, base: Part, new: Part) -> None:
        self._base, self._new = base, new

    def by(self, what: MatchBy) -> RowNames:
        if what is MatchBy.FAMILY:
            return self.families
        if what is MatchBy.NAME and not self.leaves:
            return _without_call_numbers(self._base.tasks.name), _without_call_numbers(self._new.tasks.name)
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
        base, new = self._base, self._new
        return (
            _plain_types(_borrowed_types(base, new) if self.untyped is base else base.tasks.op_type),
            _plain_types(_borrowed_types(new, base) if self.untyped is new else new.tasks.op_type),
        )

    @cached_property
    def untyped(self) -> Part | None:
        """The side that was profiled without operator types, if the other has the same kernels with types."""
        base, new = self._base, self._new
        if base.kernels is None or new.kernels is None or _has_types(base) == _has_types(new):
            return None
        untyped, typed = (new, base) if _has_types(base) else (base, new)
        is_from_ascend = any(name.startswith("aclnn") for name in untyped.tasks.name.values)
        return (
            untyped
            if is_from_ascend or not set(typed.tasks.name.values).isdisjoint(untyped.tasks.name.values)
            else None
        )

    @cached_property
    def families(self) -> RowNames:
        borrowed = self.types if self.untyped else (self._base.tasks.op_type, self._new.tasks.op_type)
        return families(self._base.tasks, borrowed[0]), families(self._new.tasks, borrowed[1])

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


def _has_types(part: Part) -> bool:
    """A task with no type has its name there."""
    tasks = part.tasks
    firsts = number_by_first_use(tasks.name.ids)[1]
    firsts = firsts[tasks.role[firsts] == Role.COMPUTE]
    return tasks.name.take(firsts).tolist() != tasks.op_type.take(firsts).tolist()


def _borrowed_types(untyped: Part, typed: Part) -> Text:
    firsts = number_by_first_use(typed.tasks.name.ids)[1]
    known = dict(zip(typed.tasks.name.take(firsts).tolist(), typed.tasks.op_type.take(firsts).tolist(), strict=True))
    return untyped.tasks.op_type.map(lambda name: known.get(name) or type_in_name(name))


def _without_call_numbers(names: Text) -> Text:
    return names.map(_without_call_number)


def _without_call_number(name: str) -> str:
    scoped = _SCOPED_NAME.fullmatch(name)
    return scoped[1] if scoped else _COLLECTIVE_NUMBERS.sub(r"\1", name)


def _plain_types(types: Text) -> Text:
    """Where a scoped name stands in for the type, the type is its last part."""

    def plain(op_type: str) -> str:
        bare = _without_call_number(op_type)
        return type_in_name(bare) if _SCOPED_NAME.fullmatch(op_type) else bare

    return types.map(plain)


def _with_shapes(part: Part, types: Text) -> Text:
    assert part.kernels
    shapes = part.kernels.input_shapes
    numbers, firsts = number_by_first_use(types.ids, shapes.ids)
    names = (f"{types[task]} [{shapes[task]}]" if shapes[task] else types[task] for task in firsts.tolist())
    return Text.of(names).take(numbers)


def _problems(part: Part, family: Text, types: Text, with_sizes: bool) -> Text:
    def name(task: int) -> str:
        if family[task] == OTHER:
            return f"{OTHER}: {types[task]}"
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
    shapes = [list(map(int, re.findall(r"\d{1,12}", own))) for own in part.kernels.input_shapes[task].split(";")]
    sizes = next((shape for shape in shapes if prod(shape) > _MOST_DIMENSIONS), shapes[0])
    return f"{prod(sizes[:-1])}×{sizes[-1]}" if sizes else ""
