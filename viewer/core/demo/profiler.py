"""A rank's host and device, each with a clock, which record what they do as the Ascend PyTorch Profiler would."""

import csv
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import NamedTuple

import msgspec

from viewer.core.demo.transformer import ELEMENT_BYTES, VECTOR, Kernel, Shape

FULL_MHZ, JITTER = 1800, 0.01
PYTHON = "python_function"
_CUBE_CORES = 24
_FRAMEWORK_NS, _RUNTIME_NS, _RETURN_NS = 22_000, 9000, 4000
"""An operator on the host: before, in and after its call into the runtime."""
_LAUNCH_NS, _GAP_NS, _WAKE_NS = 12_000, 1500, 15_000
"""From that call to the kernel's start, between kernels, and from the last kernel to the host that waits for it."""
_GROUP_ID = "10652853832407468612"
_NO_ID = 0xFFFFFFFF
_PIPES = {"aic": ("mac", "scalar", "mte1", "mte2", "fixpipe"), "aiv": ("vec", "scalar", "mte2", "mte3")}
_TOTALS = {"aic": "aicore_time(us)", "aiv": "aiv_time(us)"}


class _Lane(NamedTuple):
    pid: int
    tid: int
    process: str
    thread: str
    is_of_the_host: bool = False


_LANES = _PYTHON, _CANN, _STREAM, _CLOCK, _GROUP, _PLANE = (
    _Lane(1, 4100, "Python", "Thread 4100", is_of_the_host=True),
    _Lane(2, 4100, "CANN", "Thread 4100", is_of_the_host=True),
    _Lane(3, 2, "Ascend Hardware", "Stream 2"),
    _Lane(4, 0, "AI Core Freq", "AI Core Freq"),
    _Lane(5, 0, "Communication", f"Group {_GROUP_ID} Communication"),
    _Lane(5, 1, "Communication", "Plane 0"),
)


class _Launch(NamedTuple):
    operator_ns: int
    runtime_ns: int
    ready_ns: int
    """When the device can begin."""


class Rank:
    def __init__(self, number: int, start_ns: int, clock_mhz: int = FULL_MHZ) -> None:
        self._number, self._clock_mhz = number, clock_mhz
        self._host_ns = self._device_ns = start_ns
        self._step = self._collectives = 0
        self._random = random.Random(start_ns + number)
        self._events: list[dict[str, object]] = []
        self._rows: list[dict[str, object]] = []
        self._add("C", _CLOCK, "AI Core Freq", start_ns, args={"MHz": FULL_MHZ})
        self._add("C", _CLOCK, "AI Core Freq", start_ns + _FRAMEWORK_NS, args={"MHz": clock_mhz})

    @contextmanager
    def in_step(self, step: int) -> Iterator[None]:
        self._step = step
        with self.calling(f"ProfilerStep#{step}"):
            yield

    @contextmanager
    def calling(self, name: str, category: str = "cpu_op", sequence: int | None = None) -> Iterator[None]:
        """Autograd's `sequence` number ties a forward operator to its backward node."""
        start_ns = self._host_ns
        self._host_ns += _RETURN_NS
        yield
        self._host_ns += _RETURN_NS
        args = {} if sequence is None else {"Sequence number": sequence}
        self._add_slice(_PYTHON, name, start_ns, self._host_ns, cat=category, args=args)

    @contextmanager
    def in_backward_of(self, node: str, sequence: int) -> Iterator[None]:
        with self.calling(f"autograd::engine::evaluate_function: {node}", sequence=-1):
            self._add("f", _PYTHON, "fwdbwd", self._host_ns, cat="fwdbwd", id=sequence, bp="e")
            with self.calling(node, sequence=sequence):
                yield

    def spend(self, time_ns: int) -> None:
        """Spend time on the host."""
        self._host_ns += self._jittered(time_ns)

    def synchronise(self) -> None:
        start_ns, self._host_ns = self._host_ns, max(self._host_ns, self._device_ns) + _WAKE_NS
        self._add_slice(_CANN, "AscendCL@aclrtSynchronizeStream", start_ns, self._host_ns)

    def compute(self, kernel: Kernel, sequence: int | None = None) -> None:
        launch, name = self._launch(kernel, sequence), f"{kernel.api}_{kernel.op_type}"
        self._device_ns = launch.ready_ns + self._jittered(kernel.duration_ns * FULL_MHZ // self._clock_mhz)
        task_id = len(self._rows)
        args = {"Model Id": _NO_ID, "Task Type": kernel.engine, "Physic Stream Id": _STREAM.tid, "Task Id": task_id}
        cells = {"Task ID": task_id, "Stream ID": _STREAM.tid, **_tensor_cells(kernel)}
        cells |= _counter_cells(kernel, self._device_ns - launch.ready_ns, self._clock_mhz)
        self._add_task(_STREAM, name, kernel, launch, args, cells)

    @staticmethod
    def all_reduce(ranks: Sequence["Rank"], kernel: Kernel) -> None:
        """Each waits for the last to arrive, and all end together."""
        launches = [rank._launch(kernel) for rank in ranks]
        last = max(range(len(ranks)), key=lambda place: launches[place].ready_ns)
        arrived_ns = launches[last].ready_ns
        for place, (rank, launch) in enumerate(zip(ranks, launches, strict=True)):
            rank._device_ns = arrived_ns + kernel.duration_ns
            rank._collectives += 1
            name = f"{kernel.op_type}_{_GROUP_ID[-3:]}_{rank._collectives}_1"
            rank._add_task(_GROUP, name, kernel, launch, {"data_type": "BFP16", "count": prod(kernel.inputs[0])}, {})
            if place != last:
                awaited = {"src rank": place, "dst rank": last}
                rank._add_slice(_PLANE, "Notify_Wait", launch.ready_ns, arrived_ns, args=awaited)
            moved = {"src rank": place, "dst rank": (place + 1) % len(ranks), "link type": "HCCS"}
            moved["size(Byte)"] = ELEMENT_BYTES * prod(kernel.inputs[0])
            rank._add_slice(_PLANE, "Reduce_Inline", arrived_ns, rank._device_ns, args=moved)

    def write(self, folder: Path, world_size: int = 1) -> None:
        output = folder / "ASCEND_PROFILER_OUTPUT"
        output.mkdir(parents=True)
        (output / "trace_view.json").write_bytes(msgspec.json.encode([*self._metadata(), *self._events]))
        columns = dict.fromkeys(column for row in self._rows for column in row)
        with (output / "kernel_details.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, columns, restval="N/A")
            table.writeheader()
            table.writerows(self._rows)
        info: dict[str, object] = {"config": {"experimental_config": {"_profiler_level": "Level1"}}}
        if world_size == 1:
            (folder / "profiler_info.json").write_bytes(msgspec.json.encode(info))
            return
        info["rank_id"] = self._number
        (folder / f"profiler_info_{self._number}.json").write_bytes(msgspec.json.encode(info))
        groups = {_GROUP_ID: {"group_name": "tp", "global_ranks": list(range(world_size))}}
        (folder / "profiler_metadata.json").write_bytes(msgspec.json.encode({"parallel_group_info": groups}))

    def _jittered(self, time_ns: int) -> int:
        return round(time_ns * self._random.uniform(1 - JITTER, 1 + JITTER))

    def _launch(self, kernel: Kernel, sequence: int | None = None) -> _Launch:
        operator_ns = self._host_ns
        if sequence is not None:
            self._add("s", _PYTHON, "fwdbwd", operator_ns, cat="fwdbwd", id=sequence, bp="e")
        with self.calling(kernel.call, sequence=sequence):
            self.spend(_FRAMEWORK_NS)
            runtime_ns = self._host_ns
            self.spend(_RUNTIME_NS)
            self._add_slice(_CANN, f"AscendCL@{kernel.api}", runtime_ns, self._host_ns)
        self.spend(_RETURN_NS)
        return _Launch(operator_ns, runtime_ns, max(runtime_ns + _LAUNCH_NS, self._device_ns + _GAP_NS))

    def _add_task(
        self, lane: _Lane, name: str, kernel: Kernel, launch: _Launch, args: object, cells: dict[str, object]
    ) -> None:
        """It has just ended."""
        start_ns, number = launch.ready_ns, len(self._rows)
        self._add_slice(lane, name, start_ns, self._device_ns, args=args)
        for category, flow, origin, called_ns in (
            ("async_npu", "torch_to_npu", _PYTHON, launch.operator_ns),
            ("HostToDevice", f"HostToDevice{number}", _CANN, launch.runtime_ns),
        ):
            self._add("s", origin, flow, called_ns, cat=category, id=number)
            self._add("f", lane, flow, start_ns, cat=category, id=number, bp="e")
        what = {"Name": name, "Type": kernel.op_type, "Accelerator Core": kernel.engine}
        when = {"Start Time(us)": _us(start_ns), "Duration(us)": _us(self._device_ns - start_ns)}
        self._rows.append({"Step Id": self._step, "Device_id": self._number, **what, **when, **cells})

    def _add_slice(self, lane: _Lane, name: str, start_ns: int, end_ns: int, **more: object) -> None:
        self._add("X", lane, name, start_ns, dur=(end_ns - start_ns) / 1000, **more)

    def _add(self, phase: str, lane: _Lane, name: str, time_ns: int, **more: object) -> None:
        self._events.append({"ph": phase, "name": name, "pid": lane.pid, "tid": lane.tid, "ts": _us(time_ns), **more})

    def _metadata(self) -> Iterator[dict[str, object]]:
        for lane in _LANES:
            for name, args in (
                ("process_name", {"name": lane.process}),
                ("process_labels", {"labels": "CPU" if lane.is_of_the_host else f"NPU {self._number}"}),
                ("thread_name", {"name": lane.thread}),
            ):
                yield {"ph": "M", "name": name, "pid": lane.pid, "tid": lane.tid, "args": args}


def _us(time_ns: int) -> str:
    return f"{time_ns // 1000}.{time_ns % 1000:03}"


def _tensor_cells(kernel: Kernel) -> dict[str, object]:
    def described(side: str, shapes: Sequence[Shape]) -> dict[str, object]:
        return {
            f"{side} Shapes": '"{}"'.format(";".join(",".join(map(str, shape)) for shape in shapes)),
            f"{side} Data Types": ";".join(["DT_BF16"] * len(shapes)),
            f"{side} Formats": ";".join(["ND"] * len(shapes)),
        }

    return described("Input", kernel.inputs) | described("Output", kernel.outputs)


def _counter_cells(kernel: Kernel, duration_ns: int, clock_mhz: int) -> dict[str, object]:
    blocks = 2 * _CUBE_CORES if kernel.engine == VECTOR else _CUBE_CORES
    cells: dict[str, object] = {"Block Dim": blocks}
    for side, pipes in _PIPES.items():
        ratios = {f"{side}_{pipe}_ratio": round(kernel.ratios.get(f"{side}_{pipe}", 0), 3) for pipe in pipes}
        on_core_ns = duration_ns if any(ratios.values()) else 0
        cycles = on_core_ns * clock_mhz * blocks // 1000
        cells |= {_TOTALS[side]: _us(on_core_ns), f"{side}_total_cycles": cycles, **ratios}
    return cells
