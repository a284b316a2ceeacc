"""Synthetic `visualize_data.bin` files. The kernel moves 1 MiB into each of two vector cores, in 1 ms."""

import json
import struct

MIB_PER_MS = 1000 / 1024
"""In GiB/s."""
SOURCE = "void add() {\n    Add(z, x, y, n);\n}\n"


def section(kind, content, path=b""):
    text = content if isinstance(content, bytes) else json.dumps(content).encode()
    padding = -len(text) % 4
    return struct.pack("<QBB", len(text) + padding, kind, padding) + b"ZZ" + path + text + bytes(padding)


def _table(name, headers, rows):
    cells = [{"name": row, "value": values} for row, values in rows.items()]
    return {"table_name": name, "header_name": ["", *headers], "row": cells}


def board_sections(name="Add", duration=1000.0, rates=(MIB_PER_MS, MIB_PER_MS)):
    """By type. Its blocks take 800 and 400 µs."""
    times = [{"value": ["0", "vector", "800.0"]}, {"value": ["1", "vector", "400.0"]}]
    basics = {"name": name, "soc": "Ascend910B3", "op_type": "vector", "duration": duration, "device_id": "0"}
    basics["block_detail"] = {"head_name": ["Block ID", "Core Type", "Duration (μs)"], "row": times}
    mix = [{"block_id": block, "block_type": "vector", "name": "Vector FP16", "value": "4096"} for block in "01"]
    maps, tables = [], []
    for block, rate in enumerate(rates):
        paths = [
            {"memory_path": 12, "bandwidth": str(rate), "peak_ratio": "10.0", "display": 1},
            {"memory_path": 13, "bandwidth": "NA", "peak_ratio": "NA", "display": 1},
            {"memory_path": 14, "bandwidth": 2 * rate, "peak_ratio": -1, "display": True},
            {"memory_path": 48, "bandwidth": "0.5", "display": 1},
        ]
        cycles = {"ratio": 25.0, "total_cycles": 1_440_000 >> block}
        maps.append({"core_no": str(block), "memory_unit": paths, "Vector": cycles})
        moved = _table("GM", ["requests", "throughput(GB/s)"], {"Read Main Memory": ["8192", str(rate)]})
        tables.append(
            {"block_id": block, "table_detail": [moved, _table("Pipe", ["active rate(%)"], {"MTE2": ["90"]})]}
        )
    documents = {5: basics, 7: {"subblock_detail": mix}, 8: {"core_memory_map": maps}, 9: {"table_per_block": tables}}
    return {kind: section(kind, document) for kind, document in documents.items()}


def roofline_section():
    def line(name, bandwidth, point):
        return {"bw": bandwidth, "bw_name": name, "computility": 10.0, "point": point, "ratio": "NA"}

    charts = [
        {"title": "Memory Unit(Vector)", "rooflines": [line("UB Read", 20.0, [4, 2]), line("Idle", 1.0, [0, 0])]},
        {"title": "GM/L2", "rooflines": [line("GM Read + Write", 1.6, ["2.5", "2"])]},
    ]
    return section(13, {"multiple_rooflines": charts})


def code_sections():
    lines = [{"Line": 1, "Cycles": [1, 1], "Instructions Executed": [5, 5]}]
    lines += [{"Line": 2, "Cycles": [30, 12], "Instructions Executed": [2, 1]}]
    instruction = {"Address": "0x10", "Source": "VADD", "AscendC Inner Code": "/src/add.cpp:2", "Pipe": "VECTOR"}
    return (
        section(1, SOURCE.encode(), b"/src/add.cpp".ljust(4096, b"\0"))
        + section(3, {"Cores": ["a", "b"], "Files": [{"Source": "/src/add.cpp", "Lines": lines}]})
        + section(4, {"Cores": ["a", "b"], "Instructions": [instruction | {"Cycles": [30, 12]}]})
    )


def trace_section():
    event = {"ph": "X", "name": "VADD", "pid": "core0.veccore0", "tid": "VECTOR", "dur": 2, "args": {"pc_addr": "0x10"}}
    return section(2, {"profilingType": "op", "traceEvents": [event | {"ts": 1}, event | {"ts": 4}]})


def write_visualized(folder, *sections):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "visualize_data.bin").write_bytes(b"".join(sections))
    return folder / "visualize_data.bin"
