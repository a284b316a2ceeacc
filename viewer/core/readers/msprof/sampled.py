"""The counters that a profiler database has samples of."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, distinct, groups, number_rows
from viewer.core.model.memory import MIB
from viewer.core.model.timeline import Counter
from viewer.core.readers.msprof.sqlite import SqliteFile
from viewer.core.readers.msprof.sqlite_numbers import Query

_MB = 1e6
_MODULES = "NPU_MODULE_MEM"
_NETWORK = {"rxByteRate": ("Receive (MB/s)", _MB), "txByteRate": ("Send (MB/s)", _MB)}


class _Sampled(NamedTuple):
    group: str
    series: Mapping[str, tuple[str, float]]
    """Each column's title, and how many of its own units make one of the title's."""
    unit_id: str = ""
    """A column that numbers the units that were sampled."""
    label: str = ""
    """A column of string ids that tells series apart."""

    @property
    def ids(self) -> tuple[str, ...]:
        return "deviceId", "timestampNs", self.unit_id or "unit", self.label or "label"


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


class SampledTables:
    """A database's sampled counters, read in the background until the first device's are wanted."""

    def __init__(self, database: SqliteFile) -> None:
        self._database = database
        self._queries = {_MODULES: _ask_for_modules(database)}
        for table, sampled in _TABLES.items():
            if table in database.tables:
                series = sorted(sampled.series.keys() & database.columns(table))
                self._queries[table] = database.ask(table, sampled.ids, series)

    def counters_of(self, device: int) -> tuple[Counter, ...]:
        sampled = (self._counters(table, device) for table in _TABLES if table in self._tables)
        return (*chain.from_iterable(sampled), *self._reserved_by_module(device))

    @cached_property
    def _tables(self) -> dict[str, dict[str, Any]]:
        return {table: query.answer() for table, query in self._queries.items()}

    def _counters(self, table: str, device: int) -> Iterator[Counter]:
        sampled, values = _TABLES[table], self._tables[table]
        devices, time_ns, unit, label = (values[column] for column in sampled.ids)
        rows = np.flatnonzero((devices == device) | (device == NONE))
        rows = rows[np.argsort(time_ns[rows], kind="stable")]
        for _, places in groups(number_rows(unit[rows], label[rows])[0]):
            samples = rows[places]
            own_ns, first = time_ns[samples], samples[0]
            words = [str(unit[first]) if unit[first] >= 0 else "", self._database.strings.get(int(label[first]), "")]
            for column, (title, scale) in sampled.series.items():
                if column in values:
                    name = " ".join(filter(None, [*words, title]))
                    yield Counter(sampled.group, name, own_ns, values[column][samples] / scale)

    def _reserved_by_module(self, device: int) -> Iterator[Counter]:
        devices, time_ns, module, size = self._tables[_MODULES].values()
        names = self._database.names_in("ENUM_MODULE")
        rows = np.flatnonzero(((devices == device) | (device == NONE)) & (module >= 0))
        rows = rows[np.argsort(time_ns[rows], kind="stable")]
        for number, places in groups(module[rows]):
            if size[picked := rows[places]].max() > 0:
                yield Counter(
                    Message("Reserved by module"),
                    f"{names.get(number, number)} (MiB)",
                    time_ns[picked],
                    size[picked] / MIB,
                )


def _ask_for_modules(database: SqliteFile) -> Query:
    """Most of the dozens of modules never reserve anything, and their rows are not worth reading."""
    where = "0"
    if {"moduleId", "totalReserved"} <= database.columns(_MODULES):
        reserving = database.ask(_MODULES, ["moduleId"], where="totalReserved > 0").answer()["moduleId"]
        where = f"CAST(moduleId AS INTEGER) IN ({', '.join(map(str, distinct(reserving)))})"
    return database.ask(_MODULES, ("deviceId", "timestampNs", "moduleId", "totalReserved"), where=where)
