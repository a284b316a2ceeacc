"""What a profile tells of its chip: `info.json`, and the counters that give the cores and the clock away."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.arrays import Floats
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Chip
from viewer.core.readers.documents import read_json
from viewer.core.storage.paths import glob

_INFO = re.compile(r"info\.json[.\d]*")
_Count = Annotated[int, msgspec.Meta(ge=0, le=4096)]


class _Device(msgspec.Struct):
    id: int = 0
    ai_core_num: _Count = 0
    aiv_num: _Count = 0
    aic_frequency: Annotated[float, msgspec.Meta(ge=0, le=100_000)] = 0


class _Info(msgspec.Struct):
    devices: list[_Device] = msgspec.field(name="DeviceInfo", default_factory=list)


def stated_chips(rank_folder: Path, notes: NoteLog) -> dict[int, Chip]:
    """Each device's chip, from its raw folder. That may be the rank's own folder, in it, or in its `PROF_*`."""
    chips: dict[int, Chip] = {}
    for pattern in ("info.json*", "device_*/info.json*", "PROF_*/device_*/info.json*"):
        for path in (path for path in glob(rank_folder, pattern) if _INFO.fullmatch(path.name)):
            try:
                devices = read_json(path, _Info, NoteLog()).devices
            except InputError:
                notes.add(NoteKind.SKIPPED, path, N_("it could not be read, so it does not tell the chip's cores"))
                continue
            chips |= {one.id: Chip("", round(one.aic_frequency), one.ai_core_num, one.aiv_num) for one in devices}
    return chips


def chip_from_counters(cycles: Floats, core_time_s: Floats, occupied_s: Floats) -> Chip:
    """The profiler works a kernel's time out from its cycles and the clock, and `cube_utilization` from the cores too.

    `core_time_s` is summed over a kernel's blocks, and `occupied_s` is its duration times that utilisation.
    """

    def median_mhz(time_s: Floats) -> float:
        known = (cycles > 0) & (time_s > 0)
        return float(np.median(cycles[known] / time_s[known])) / 1e6 if known.any() else 0

    clock_mhz = 10 * round(median_mhz(core_time_s) / 10)
    return Chip(clock_mhz=clock_mhz, cube_cores=round(median_mhz(occupied_s) / clock_mhz) if clock_mhz else 0)


def combined(*chips: Chip) -> Chip:
    """Each figure from the first that knows it."""
    return Chip(
        name=next(filter(None, (chip.name for chip in chips)), ""),
        clock_mhz=next(filter(None, (chip.clock_mhz for chip in chips)), 0),
        cube_cores=next(filter(None, (chip.cube_cores for chip in chips)), 0),
        vector_cores=next(filter(None, (chip.vector_cores for chip in chips)), 0),
    )
