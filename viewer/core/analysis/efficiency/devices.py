"""The peaks of known devices, and which of them a profile ran on."""

from dataclasses import dataclass
from functools import cache

import msgspec

from viewer.core import units
from viewer.core.errors import NpuscopeError
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats
from viewer.core.model.part import Part
from viewer.core.names import spelling
from viewer.core.resources import resource

_CUBE_KINDS = ("AI_CORE", "MIX_AIC")


@dataclass(frozen=True)
class Device:
    name: str
    peak_tflops: dict[str, float]
    """Of the matrix unit, by dtype, in 10^12 operations a second."""
    bandwidth_tib_s: float
    chip: str
    """Part of the name that profiles give it."""
    cube_cores: int
    clock_mhz: int

    @property
    def gb_per_s(self) -> float:
        return self.bandwidth_tib_s * 2**40 / 1e9

    def ridge(self, dtype: str) -> float:
        """The operations per byte at which memory stops being the limit."""
        return self.peak_tflops[dtype] * 1e3 / self.gb_per_s

    def attainable_tflops(self, intensity: Floats, dtype: str) -> Floats:
        return (intensity * (self.gb_per_s / 1e3)).clip(max=self.peak_tflops[dtype])


@dataclass(frozen=True)
class DeviceGuess:
    device: Device
    clues: tuple[str, ...]
    """What in the profile points at it. With none, it is only assumed."""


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
    chip, cores, devices, clues = part.capture.chip, _cube_cores(part), list(known_devices()), []
    if chip.name:
        devices = [own for own in devices if own.chip in chip.name]
        if not devices:
            return DeviceGuess(known_devices()[0], ())
        clues.append(chip.name)
    if fitting := [own for own in devices if own.cube_cores == cores]:
        devices = fitting
        clues.append(Message("{count} cube cores", count=cores))
    if fitting := [own for own in devices if abs(own.clock_mhz - chip.clock_mhz) <= 50]:
        devices = fitting
        clues.append(f"{chip.clock_mhz:,} MHz")
    return DeviceGuess(devices[0], tuple(clues))


def _cube_cores(part: Part) -> int:
    """A large cube kernel takes one block for each core, so the count with the most time tells."""
    if part.kernels:
        blocks, busy_ns = part.kernels.block_count, part.tasks.busy_ns * part.tasks.kind.equals(*_CUBE_KINDS)
        time_ns = {own.cube_cores: int(busy_ns[blocks == own.cube_cores].sum()) for own in known_devices()}
        return max(time_ns, key=time_ns.__getitem__) if any(time_ns.values()) else 0
    return 0 if part.capture.assumed_cube_cores else sum(lane.core_type == "AIC" for lane in part.lanes)
