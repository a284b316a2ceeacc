"""What a search can change, and what came of each change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from statistics import median_low

from viewer.core.model.trials import TrialOrigin, TrialStatus

Value = tuple[int, ...] | tuple[tuple[int, ...], ...] | int | str | None
"""A setting's value. `SettingKind` gives each kind's form. None is an option or variable that nothing sets."""


class SettingKind(Enum):
    VECTOR_TILE = "set_vec_tile_shapes"
    """The sides, as `(16, 512)`."""
    CUBE_TILE = "set_cube_tile_shapes"
    """The L0 and L1 sides of m, k and n, as `((64, 64), (128, 256), (64, 64))`. k may have a third."""
    PASS_OPTION = "pass_options"
    """A dictionary's sorted items, as `((-2, 1), (-1, 4))`."""
    RUNTIME_OPTION = "runtime_options"
    """A whole number."""
    VARIABLE = "environment"
    """Text."""


@dataclass(frozen=True)
class Setting:
    """One thing that a trial can change. A line that is called with several values is a setting for each."""

    kind: SettingKind
    given: Value
    """Its value in the base run."""
    name: str = ""
    """An option's or a variable's name."""
    file: str = ""
    """The absolute path of the tile call, or of the `set_pass_options` call or the decorator that holds the option."""
    line: int = 0
    kernel: str = ""
    """The jitted function in which it took effect, if that is known."""
    call: str = ""
    """The function of PyPTO's that is called there, or `jit` for a decorator."""
    flags: str = ""
    """A cube tile's further arguments, such as `, enable_split_k=True`. They never change."""

    @property
    def is_in_decorator(self) -> bool:
        return self.call == "jit"

    @property
    def is_tile(self) -> bool:
        return self.kind in (SettingKind.VECTOR_TILE, SettingKind.CUBE_TILE)


Choice = Mapping[Setting, Value]
"""The settings that differ from the base run, with their new values."""


@dataclass(frozen=True)
class BaseRun:
    """What the command's first run, with nothing changed, showed there is to change."""

    settings: tuple[Setting, ...]
    """Tiles in the order of their first calls, then each kernel's options, set or not, then the variables."""
    variables: Mapping[Setting, tuple[str, ...]] = field(default_factory=dict)
    """The values that `--set` lists for each variable."""
    pypto_version: str = ""


@dataclass(frozen=True)
class Proposal:
    choice: Choice
    origin: TrialOrigin


@dataclass(frozen=True)
class Attempt:
    """One run of the command."""

    status: TrialStatus
    time_ns: int | None = None
    cause: str = ""
    capture: Path | None = None
    is_simulated: bool | None = None
    unchecked: str = ""
    """Why `check` could not look for races, if it could not."""


@dataclass(frozen=True)
class Trial:
    """A choice, and each run of it. Number 0 is the base."""

    number: int
    choice: Choice
    origin: TrialOrigin
    attempts: tuple[Attempt, ...]
    driven: frozenset[Setting] = frozenset()
    """Tiles and options that the script itself set otherwise, as a variable drives them. No choice overrides those."""

    @property
    def changes(self) -> Choice:
        """Those of its choice that took effect."""
        return {setting: value for setting, value in self.choice.items() if setting not in self.driven}

    @property
    def status(self) -> TrialStatus:
        """A trial that fails once does not count. The base has counted already, and only loses that run."""
        failures = (attempt.status for attempt in self.attempts if attempt.status is not TrialStatus.OK)
        return next(failures, TrialStatus.OK) if self.number else TrialStatus.OK

    @property
    def times_ns(self) -> list[int]:
        return [attempt.time_ns for attempt in self.attempts if attempt.time_ns is not None]

    @property
    def time_ns(self) -> int | None:
        """The median time. None unless it counts."""
        return median_low(self.times_ns) if self.status is TrialStatus.OK else None

    @property
    def cause(self) -> str:
        return next((attempt.cause for attempt in self.attempts if attempt.cause), "")

    @property
    def capture(self) -> Path | None:
        """The capture of the run with the median time."""
        return next((attempt.capture for attempt in self.attempts if attempt.time_ns == self.time_ns), None)
