"""The counters that a profiler database has samples of."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import NONE, groups, number_rows
from viewer.core.model.memory import MIB
from viewer.core.model.timeline import Counter
from viewer.core.readers.msprof.sqlite import Database

_MB = 1e6
_NETWORK = {"rxByteRate": ("Receive (MB/s)", _MB), "txByteRate": ("Send (MB/s)", _MB)}


class _Sampled(NamedTuple):
    group: str
    series: Mapping[str, tuple[str, float]]
    """Each column's title, and how many of its own units make one of the title's."""
    unit_id: str = ""
    """A column that numbers the units that were sampled."""
    label: str = ""
    """A column of string ids that tells series apart."""


_TABLES = {
    "AICORE_FREQ": _Sampled("AI Core Freq", {"freq": ("MHz", 1)}),
    "HBM": _Sampled("HBM", {"bandwidth": ("(MB/s)", _MB)}, "hbmId", "type"),
    "DDR": _Sampled("DDR", {"read": ("Read (MB/s)", _MB), "write": ("Write (MB/s)", _MB)}),
    "LLC": _Sampled("LLC", {"hitRate": ("Hit Rate (%)", 1), "throughput": ("Throughput (MB/s)", _MB)}, "llcId", "mode"),
    "NPU_MEM": _Sampled("NPU MEM", {"hbm": ("HBM (MiB)", MIB), "ddr": ("DDR (MiB)", MIB)}, label="type"),
    "SOC_BANDWIDTH_LEVEL": _Sampled(
        "Stars Soc Info", {"l2BufferBwLevel": ("L2 Buffer Bw Level", 1), "mataBwLevel": ("Mata Bw Level", 1)}
    ),
    "ACC_PMU": _Sampled(
        "Acc PMU",
        {
            "readBwLevel": ("Read Bw Level", 1),
            "writeBwLevel": ("Write Bw Level", 1),
            "readOstLevel": ("Read Outstanding Level", 1),
            "writeOstLevel": ("Write Outstanding Level", 1),
        },
        "accId",
    ),
    "QOS": _Sampled("QoS", {"bandwidth": ("(MB/s)", _MB)}, label="eventName"),
    "HCCS": _Sampled("HCCS", {"rxThroughput": ("Receive (MB/s)", _MB), "txThroughput": ("Send (MB/s)", _MB)}),
    "PCIE": _Sampled(
        "PCIe",
        {
            f"{way}{kind}Avg": (f"{way} {kind} (MB/s)", _MB)
            for way in ("rx", "tx")
            for kind in ("Post", "Nonpost", "Cpl")
        },
    ),
    "NIC": _Sampled("NIC", _NETWORK, "funcId"),
    "ROCE": _Sampled("RoCE", _NETWORK, "funcId"),
}


def sampled_counters(database: Database, device: int) -> tuple[Counter, ...]:
    own = (
        _counters(database, table, sampled, device) for table, sampled in _TABLES.items() if table in database.tables
    )
    return tuple(counter for counters in (*own, _reserved_by_module(database, device)) for counter in counters)


def _counters(database: Database, table: str, sampled: _Sampled, device: int) -> Iterator[Counter]:
    ids = "deviceId", "timestampNs", sampled.unit_id or "unit", sampled.label or "label"
    values = database.numbers(table, ids, sorted(sampled.series.keys() & database.columns(table)))
    devices, time_ns, unit, label = (values.pop(column) for column in ids)
    rows = np.flatnonzero((devices == device) | (device == NONE))
    rows = rows[np.argsort(time_ns[rows], kind="stable")]
    for _, places in groups(number_rows(unit[rows], label[rows])[0]):
        own = rows[places]
        words = [str(unit[own[0]]) if unit[own[0]] >= 0 else "", database.strings.get(int(label[own[0]]), "")]
        for column, (title, scale) in sampled.series.items():
            if column in values:
                name = " ".join(filter(None, [*words, title]))
                yield Counter(sampled.group, name, time_ns[own], values[column][own] / scale)


def _reserved_by_module(database: Database, device: int) -> Iterator[Counter]:
    """Most of the dozens of modules never reserve anything."""
    devices, time_ns, module, size = database.integers(
        "NPU_MODULE_MEM", "deviceId", "timestampNs", "moduleId", "totalReserved"
    ).values()
    names = database.names_in("ENUM_MODULE")
    rows = np.flatnonzero(((devices == device) | (device == NONE)) & (module >= 0))
    rows = rows[np.argsort(time_ns[rows], kind="stable")]
    for number, places in groups(module[rows]):
        if size[own := rows[places]].max() > 0:
            yield Counter("Reserved by module", f"{names.get(number, number)} (MiB)", time_ns[own], size[own] / MIB)
