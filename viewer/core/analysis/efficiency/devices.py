"""The peaks of known devices, and which of them a profile ran on."""

import math
import re
from dataclasses import dataclass
from functools import cache

import msgspec

from viewer.core import units
from viewer.core.errors import NpuscopeError
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats
from viewer.core.model.part import Part
from viewer.core.model.traits import Engine
from viewer.core.names import spelling
from viewer.core.resources import resource

_TELLING_SHARE = 0.25
_CLOCK_RANGE = 0.15
"""One model is sold, and throttled, within about this share of its rated clock."""


@dataclass(frozen=True)
class Device:
    name: str
    peak_tflops: dict[str, float]
    """Of the matrix unit, by dtype, in 10^12 operations a second."""
    bandwidth_tib_s: float
    chip: str
    """A pattern for the name that profiles give it."""
    cube_cores: int
    clock_mhz: int

    @property
    def gb_per_s(self) -> float:
        return self.bandwidth_tib_s * 2**40 / 1e9

    def peak_for(self, dtype: str, default: float = math.nan) -> float:
        """In TFLOP/s. Unless one is given, HF32's is taken as half of fp16's, as on the Atlas 350."""
        if dtype == "hf32" and dtype not in self.peak_tflops:
            return self.peak_for("fp16", 2 * default) / 2
        return self.peak_tflops.get(dtype, default)

    def ridge(self, dtype: str) -> float:
        """The operations per byte at which memory stops being the limit."""
        return self.peak_tflops[dtype] * 1e3 / self.gb_per_s

    def attainable_tflops(self, intensity: Floats, dtype: str) -> Floats:
        return (intensity * (self.gb_per_s / 1e3)).clip(max=self.peak_tflops[dtype])


@dataclass(frozen=True)
class DeviceGuess:
    device: Device
    """The first that fits; or the usual one, if none does."""
    clues: tuple[str, ...]
    """What the profile says of its device. With none, the device is only assumed."""
    fitting: tuple[Device, ...]
    """The known devices that the clues allow."""
    cube_cores: int
    vector_cores: int
    """Both are 0 where the profile does not show them."""

    @property
    def slowest(self) -> Device | None:
        """The slowest device that fits, to judge a kernel by. None where the profile says too little to judge."""
        if not self.cube_cores:
            return None
        return min(self.fitting, key=lambda device: (device.bandwidth_tib_s, device.peak_tflops["fp16"]), default=None)


class _DeviceFile(msgspec.Struct):
    devices: tuple[Device, ...]


@cache
def known_devices() -> tuple[Device, ...]:
    text = resource("devices.json").read_bytes()
    return msgspec.json.decode(text, type=_DeviceFile).devices


def device_named(words: str) -> Device:
    """The first whose name holds them, such as `313T`."""
    for device in known_devices():
        if spelling(words) in spelling(device.name):
            return device
    names = units.listed([repr(device.name) for device in known_devices()])
    raise NpuscopeError(
        Message("no device is called {name}; the known ones are {names}", name=repr(words), names=names)
    )


def guess_device(part: Part) -> DeviceGuess:
    """A profile names at most the chip's family. Its cores and its clock narrow that down."""
    chip, clues = part.capture.chip, []
    cores, fitting = chip.cube_cores or _cores_in_use(part), list(known_devices())
    if chip.name:
        fitting = [device for device in fitting if re.search(device.chip, chip.name)]
        clues.append(chip.name)
    if cores:
        fitting = [device for device in fitting if device.cube_cores == cores]
        clues.append(Message("{count} cube core", "{count} cube cores", count=cores))
    if chip.clock_mhz:
        near = [device for device in fitting if abs(device.clock_mhz / chip.clock_mhz - 1) <= _CLOCK_RANGE]
        fitting = [device for device in near if abs(device.clock_mhz - chip.clock_mhz) <= 50] or near
        clues.append(f"{chip.clock_mhz:,} MHz")
    if not fitting:
        return DeviceGuess(known_devices()[0], tuple(clues), (), chip.cube_cores, chip.vector_cores)
    return DeviceGuess(fitting[0], tuple(clues), tuple(fitting), cores, chip.vector_cores or 2 * cores)


def _cores_in_use(part: Part) -> int:
    """A large cube kernel takes one block for each core, so the count with the most time tells, if it has enough."""
    if part.kernels:
        blocks, busy_ns = part.kernels.block_count, part.tasks.busy_ns * part.traits.runs_on(Engine.CUBE)
        time_ns = {device.cube_cores: int(busy_ns[blocks == device.cube_cores].sum()) for device in known_devices()}
        cores = max(time_ns, key=time_ns.__getitem__)
        return cores if time_ns[cores] > _TELLING_SHARE * busy_ns.sum() else 0
    return 0 if part.capture.assumed_cube_cores else sum(lane.engine is Engine.CUBE for lane in part.lanes)
