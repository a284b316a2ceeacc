"""A compiler's pass dumps: which files there are, and what one holds once it has been read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from viewer.core.messages import N_

WHOLE_PROGRAM = ""
"""The name that stands for all the functions of a text dump."""
START = ""
"""The key that stands for a function as it was before its first pass."""


@dataclass(frozen=True)
class CompilerPass:
    key: str
    """Its name; with a count if it ran more than once, as in `Simplify#2`. Numbers differ between versions."""
    name: str
    number: int | None
    """The compiler's own. None for a pass that runs before or after the numbered ones."""


@dataclass(frozen=True)
class PassFiles:
    """A function's two dumps around one pass. A path is empty where there is no such dump."""

    compiler_pass: CompilerPass
    before: str
    after: str
    makes_function: bool = False
    """The function did not exist before this pass."""


@dataclass(frozen=True, eq=False)
class DumpedFunction:
    name: str
    """As the dumps' file names spell it."""
    title: str
    passes: tuple[PassFiles, ...]
    """In the order in which they ran."""
    parent: str = ""
    """For an execute or a block graph: the function that it was cut from."""
    kernel: str = ""
    """For a block graph: its leaf's hash."""

    @property
    def first_key(self) -> str:
        """Its earliest dump's."""
        return START if self.passes[0].before else self.passes[0].compiler_pass.key

    def files_of(self, key: str) -> PassFiles | None:
        return next((files for files in self.passes if files.compiler_pass.key == key), None)

    @property
    def start(self) -> PassPlace:
        return PassPlace(self.name, self.first_key)

    def place_like(self, other: PassPlace) -> PassPlace:
        """At the same pass as a place in another function, or else at its own start. A line is still followed."""
        return PassPlace(self.name, other.after if self.files_of(other.after) else self.first_key, line=other.line)

    @property
    def failed_pass(self) -> CompilerPass | None:
        """Its last pass, if that began and never ended. A leaf may also just have been merged away."""
        last = self.passes[-1]
        return None if last.after or self.parent else last.compiler_pass


@dataclass(frozen=True)
class PassPlace:
    """Where the user is in the dumps, and what they follow through the passes."""

    function: str
    after: str = START
    """A pass's key."""
    operation: int | None = None
    line: str = ""
    """`file:line`."""


@dataclass(frozen=True, eq=False)
class PassDumps:
    """The dumps of one compilation, by their names alone."""

    folder: str
    passes: tuple[CompilerPass, ...]
    functions: tuple[DumpedFunction, ...]
    """Text dumps hold every function in one file, so they list only the whole program."""
    first: PassPlace
    """What is shown first."""
    is_text: bool = False

    @cached_property
    def _by_name(self) -> dict[str, DumpedFunction]:
        return {function.name: function for function in self.functions}

    def function(self, name: str) -> DumpedFunction | None:
        """Only reading text dumps tells which functions they have, so there any name will do."""
        if self.is_text and name != WHOLE_PROGRAM:
            return replace(self.functions[0], name=name, title=name)
        return self._by_name.get(name)

    def leaf(self, kernel: str) -> DumpedFunction | None:
        """The block graph with this hash."""
        return next((function for function in self.functions if kernel and function.kernel == kernel), None)

    def has(self, place: PassPlace) -> bool:
        function = self.function(place.function)
        return function is not None and (place.after == START or function.files_of(place.after) is not None)

    @property
    def last_number(self) -> int:
        return max((each.number for each in self.passes if each.number is not None), default=0)

    @property
    def failures(self) -> list[tuple[DumpedFunction, CompilerPass]]:
        return [(function, failed) for function in self.functions if (failed := function.failed_pass)]

    def place_of_kernel(self, kernel: str) -> PassPlace | None:
        """The last dump of the kernel with this hash or name."""
        function = self.function(kernel) if self.is_text else self.leaf(kernel)
        return PassPlace(function.name, function.passes[-1].compiler_pass.key) if kernel and function else None

    def for_kernel(self, kernel: str) -> PassDumps:
        """The same dumps, with that kernel shown first."""
        return replace(self, first=self.place_of_kernel(kernel) or self.first)


class GraphLevel(Enum):
    TENSOR = N_("tensor graph")
    TILE = N_("tile graph")
    EXECUTE = N_("execute graph")
    BLOCK = N_("block graph")
    OTHER = N_("control flow")


class Attached(Enum):
    """Where an operation stands that moves no data, such as a flag or an allocation."""

    BEFORE_NEXT = auto()
    AFTER_PREVIOUS = auto()


@dataclass(frozen=True, slots=True)
class DumpedTensor:
    magic: int
    name: str
    shape: tuple[int, ...]
    dtype: str
    memory: str
    record: bytes
    """All that the dump says of it and of its storage, as a JSON object."""


@dataclass(frozen=True, slots=True)
class DumpedOperation:
    magic: int
    opcode: str
    source: str
    """`file:line`, or empty."""
    inputs: tuple[DumpedTensor, ...]
    outputs: tuple[DumpedTensor, ...]
    record: bytes
    """Its other fields, as a JSON object."""
    attached: Attached | None = None
    pipes: str = ""
    """Those of a flag or a barrier, such as `MTE2→V`."""
    callee: str = ""
    """The hash of the function that it calls."""


@dataclass(frozen=True, eq=False)
class DumpedGraph:
    level: GraphLevel
    operations: dict[int, DumpedOperation]
    """By magic, in the dump's order."""


@dataclass(frozen=True)
class DumpedText:
    """One function of a text dump."""

    lines: tuple[str, ...]
    statements: int
