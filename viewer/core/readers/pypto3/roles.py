"""The files of a run and of its build, by role."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DeviceFiles:
    deps: Path | None = None
    records: Path | None = None
    names: Path | None = None
    swimlane: Path | None = None
    pmu: Path | None = None


@dataclass(frozen=True)
class BuildFiles:
    code: tuple[Path, ...] = ()
    memory: Path | None = None
    hints: Path | None = None
    config: Path | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.code, *filter(None, (self.memory, self.hints, self.config)))
