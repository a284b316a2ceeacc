"""A synthetic `ascend_pytorch_profiler_0.db`, with the tables and proportions of a real Level2 one."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

_COUNTERS = [
    *(f"{side}_{what}" for side in ("aic", "aiv") for what in ("total_time", "total_cycles", "icache_miss_rate")),
    *(f"aic_{pipe}_{what}" for pipe in ("mac", "scalar", "mte1", "mte2", "fixpipe") for what in ("time", "ratio")),
    *(f"aiv_{pipe}_{what}" for pipe in ("vec", "scalar", "mte2", "mte3") for what in ("time", "ratio")),
]
_STRINGS = {
    1: "KERNEL_AICORE", 2: "AI_CORE", 3: "ND;ND", 4: "DT_BF16;DT_BF16", 5: "PTA", 6: "Notify_Wait", 7: "group_1",
    8: "hcom_allReduce_",
    **{100 + number: name for number, name in enumerate(_COUNTERS)},
    **{200 + number: f"Operator{number}" for number in range(200)},
    **{400 + number: f'"4096,{64 << number};{64 << number},1024"' for number in range(6)},
}  # fmt: skip
_NO_ID = 0xFFFFFFFF
_STEPS_PER_COLLECTIVE = 200


class _Table(NamedTuple):
    rows_per_kernel: float
    columns: dict[str, object]
    """Each one's SQL, from the row's number `n`."""


def _at(per_kernel: float, delay_ns: int = 0) -> str:
    return f"1790000000000000000 + n * {round(60_000 / per_kernel)} + {delay_ns}"


def _tables(kernels: int) -> dict[str, _Table]:
    """As in real ones, the rows of TASK beyond the kernels are the steps of collectives."""
    name, is_kernel, step = "200 + n * 7 % 200", f"n < {kernels}", f"(n - {kernels})"
    start = f"1790000000000070000 + IIF({is_kernel}, n * 60000, {step} * 30000)"
    tensors = {"Formats": 3, "DataTypes": 4, "Shapes": "400 + n % 6"}
    totals = dict.fromkeys(("Allocated", "Reserved", "Active"), "1060185088 + n % 977 * 512")
    return {
        "TASK": _Table(3, {
            "startNs": start, "endNs": f"{start} + 2000 + n * 7919 % 25000", "deviceId": 0,
            "connectionId": f"IIF({is_kernel}, 6 * n, -1)", "globalTaskId": "n", "globalPid": 3217657,
            "taskType": f"IIF({is_kernel}, 1, 6)", "contextId": _NO_ID, "streamId": f"IIF({is_kernel}, 2, 5)",
            "taskId": "n % 65536", "modelId": _NO_ID,
        }),
        "COMPUTE_TASK_INFO": _Table(1, {
            "name": name, "globalTaskId": "n", "blockDim": 24, "mixBlockDim": 0, "taskType": 2, "opType": name,
            **{side + what: value for side in ("input", "output") for what, value in tensors.items()},
        }),
        "TASK_PMU_INFO": _Table(len(_COUNTERS), {
            "globalTaskId": f"n / {len(_COUNTERS)}", "name": f"100 + n % {len(_COUNTERS)}",
            "value NUMERIC": "IIF(n % 5 < 2, 0, n * 7919 % 997 / 1000.0)",
        }),
        "COMMUNICATION_OP": _Table(2 / _STEPS_PER_COLLECTIVE, {
            "opName": 8, "startNs": _at(2 / _STEPS_PER_COLLECTIVE, 70_000), "connectionId": -1, "groupName": 7,
            "endNs": _at(2 / _STEPS_PER_COLLECTIVE, 6_068_000), "opType": 8, "deviceId": 0,
        }),
        "COMMUNICATION_TASK_INFO": _Table(2, {
            "name": 8, "globalTaskId": f"n + {kernels}", "taskType": 6, "planeId": "n % 7", "groupName": 7,
            "srcRank": 0, "dstRank": "n % 7 + 1", "size": 2064384, "linkType": 1,
            "opId": f"n / {_STEPS_PER_COLLECTIVE}",
        }),
        "CANN_API": _Table(6, {
            "startNs": _at(6), "endNs": _at(6, 6125), "type": 20000, "globalTid": 13819731587966667,
            "connectionId": "n", "name": name,
        }),
        "PYTORCH_API": _Table(13, {
            "startNs TEXT": _at(13), "endNs TEXT": f"{_at(13)} + IIF(n % 13, 3000, 59000)",
            "globalTid": 13819731587963129, "connectionId": "IIF(n % 13 = 1, n / 13, NULL)", "name": name,
            "sequenceNumber": "NULL", "callchainId": "n", "type": 50001,
        }),
        "CONNECTION_IDS": _Table(3, {"id": "n / 3", "connectionId": "2 * n"}),
        "PYTORCH_CALLCHAINS": _Table(25, {"id": "n / 8", "stack": "268435941 + n % 900", "stackDepth": "n % 8"}),
        "MEMORY_RECORD": _Table(5, {
            "component": 5, "timestamp": _at(5), **{f"total{what}": value for what, value in totals.items()},
            "streamPtr": 1244527088, "deviceId": 0,
        }),
        "OP_MEMORY": _Table(1, {
            "name": name, "size": 1536, "allocationTime": _at(1), "releaseTime": _at(1, 198_490),
            **{f"{when}Total{what}": total for when in ("allocation", "release") for what, total in totals.items()},
            "deviceId": 0,
        }),
        "NPU_MODULE_MEM": _Table(6, {
            "moduleId": "n % 77", "timestampNs": _at(6), "totalReserved": "IIF(n % 77 < 3, n, 0)", "deviceId": 0,
        }),
        "ACC_PMU": _Table(4, {
            "accId": "n % 32", "timestampNs": _at(4), "deviceId": 0,
            **{f"{way}{what}Level": "n % 7" for way in ("read", "write") for what in ("Bw", "Ost")},
        }),
    }  # fmt: skip


def profile(folder: Path, kernels: int) -> Path:
    path = folder / f"database-{kernels}" / "ascend_pytorch_profiler_0.db"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}")
    unfinished.unlink(missing_ok=True)
    with closing(sqlite3.connect(unfinished)) as database, database:
        database.execute("CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT)")
        database.executemany("INSERT INTO STRING_IDS VALUES (?, ?)", _STRINGS.items())
        for name, table in _tables(kernels).items():
            declared = (column if " " in column else f"{column} INTEGER" for column in table.columns)
            database.execute(f"CREATE TABLE {name} ({', '.join(declared)})")
            database.execute(
                "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT ?) "
                f"INSERT INTO {name} SELECT {', '.join(map(str, table.columns.values()))} FROM numbers",
                [round(table.rows_per_kernel * kernels)],
            )
    return unfinished.rename(path)
