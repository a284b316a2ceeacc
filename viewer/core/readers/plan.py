"""What a reader answers when it recognises files: how to read them, should anyone ask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from viewer.core.model.communication import RankRecord
from viewer.core.model.notes import Note, NoteLog
from viewer.core.model.part import Part
from viewer.core.storage.paths import as_unpacked, folder_as_unpacked


@dataclass(frozen=True)
class ReadOptions:
    ticks_per_us: float | None = None
    """The clock rate of raw timings whose files do not reveal it."""
    cube_cores: int | None = None
    """How many a device has whose files list only the cores that ran."""


class Contents(NamedTuple):
    format: str
    parts: Sequence[Part]


@dataclass(frozen=True, eq=False)
class Reading:
    """What came of carrying out a plan. It is what the cache keeps."""

    format: str
    parts: tuple[Part, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Records:
    """What came of summarising a plan: a record for each of its devices, or none if it cannot be read."""

    records: tuple[RankRecord, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class SummaryPlan:
    """Small files from which a rank's record can be read without its timeline."""

    files: tuple[Path, ...]
    read: Callable[[NoteLog], RankRecord]


@dataclass(frozen=True, eq=False)
class PartPlan:
    """One rank or device. It can be pickled, and needs nothing from its neighbours."""

    name: str
    """What its part is expected to be called. Reading may prove it wrong, or find several parts."""
    path: Path
    """The folder or file that stands for it."""
    files: tuple[Path, ...]
    """The files that its tasks come from. Its cache entry is keyed on them and on `side_files`."""
    read: Callable[[ReadOptions, NoteLog], Contents]
    notes: tuple[Note, ...] = ()
    """On its files that were passed over."""
    rank: int | None = None
    device: int | None = None
    is_name_known: bool = True
    """False where the start of its files does not tell, so that `name` only stands in."""
    has_rival: bool = False
    """A file of the same kind lies beside its own, so it is no part of one run with the plans beside it."""
    is_stray: bool = False
    """It lies deep down or in an odd place, or lacks the files that mark a run. The command line takes it last."""
    summaries: SummaryPlan | None = None
    metadata_files: tuple[Path, ...] = ()
    """Those of `files` that hold no times, and that may be the same in the next capture."""
    side_files: tuple[Path, ...] = ()
    """Files that only add to the others. They are in no digest, so views and marks hold with or without them."""
    dump_folder: Path | None = None
    """Where its compiler's pass dumps are, if there are any. They too are in no digest."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path in self.files else self.path

    @property
    def path_as_unpacked(self) -> Path:
        return as_unpacked(self.path) if self.path in self.files else folder_as_unpacked(self.path)

    @property
    def data_files(self) -> tuple[Path, ...]:
        """The files that tell this capture of the rank from another."""
        return tuple(file for file in self.files if file not in self.metadata_files)

    @property
    def all_files(self) -> tuple[Path, ...]:
        return (*self.files, *(self.summaries.files if self.summaries else ()))


@dataclass(frozen=True, eq=False)
class RunPlan:
    """One capture."""

    producer: str
    """The `Reader.producer` that recognised it."""
    path: Path
    parts: tuple[PartPlan, ...]
    notes: tuple[Note, ...] = ()
    """On what belongs to no one part, such as the folder of a rank that left nothing to read."""
    title: str = ""
    """For a run that no path stands for."""
    summarised: tuple[PartPlan, ...] = ()
    """Ranks of the same job that left only summaries. They count in its cluster, but are no parts."""

    @property
    def ranks(self) -> tuple[PartPlan, ...]:
        return (*self.parts, *self.summarised)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file for rank in self.ranks for file in rank.all_files)
