"""Writes small synthetic pass dumps."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

TENSOR, TILE, EXECUTE, BLOCK = range(4)
FUNCTION = "TENSOR_scale_8"
LEAF = f"{FUNCTION}_LEAF_program_id_00_77"


def op(magic: int, opcode: str, reads: Sequence[int] = (), writes: Sequence[int] = (), line: int = 0, **more: Any):
    source = {"file": "/home/me/scale.py", "line": line} if line else {}
    return {"opmagic": magic, "opcode": opcode, "ioperands": list(reads), "ooperands": list(writes), **source, **more}


def dump_text(operations: Sequence[dict], level: int = TILE, memory: dict[int, int] | None = None) -> str:
    magics = sorted({magic for each in operations for magic in each["ioperands"] + each["ooperands"]})
    tensors = [{"magic": magic, "shape": [8, 16], "rawtensor": magic} for magic in magics]
    for tensor in tensors:
        if tensor["magic"] in (memory or {}):
            tensor["mem_type"] = dict.fromkeys(("asis", "tobe"), memory[tensor["magic"]])
    raw = [{"rawmagic": magic, "datatype": 7, "symbol": f"t{magic}"} for magic in magics]
    function = {"graphtype": level, "operations": list(operations), "tensors": tensors, "rawtensors": raw}
    return json.dumps({"entryhash": "1", "functions": [function]})


def write_pass(folder: Path, number: int, name: str, before: str | None, after: str | None, function: str = FUNCTION):
    home = folder / f"Pass_{number:02}_{name}"
    home.mkdir(parents=True, exist_ok=True)
    for side, text in (("Before", before), ("After", after)):
        if text is not None:
            (home / f"{side}_{number:03}_{name}_{function}.json").write_text(text)


def write_compilation(folder: Path, *, fails: bool = False) -> Path:
    """A multiplication is tiled, its view becomes a copy, and the leaf that is cut from it gets a flag."""
    tensor = dump_text([op(1, "MUL", [1], [2], line=5)], TENSOR)
    rest = [op(11, "MUL", [3], [4], line=5), op(12, "ASSEMBLE", [4], [2], line=5)]
    tiled = dump_text([op(10, "VIEW", [1], [5], line=5), op(13, "VIEW", [5], [3], line=5), *rest])
    merged = dump_text([op(14, "VIEW", [1], [3]), *rest])
    moves = [op(14, "COPY_IN", [1], [3]), rest[0], op(12, "COPY_OUT", [4], [2], line=5)]
    moved, leaf = dump_text(moves, memory={3: 0}), dump_text(moves, BLOCK, memory={3: 0})
    queue = {"pipe_id": 4, "trig_pipe": 1, "event_id": 0}
    flags = [op(15, "SYNC_SRC", sync_queue=queue), op(16, "SYNC_DST", sync_queue=queue)]
    write_pass(folder, 0, "AutoCast", tensor, tensor)
    write_pass(folder, 1, "ExpandFunction", tensor, tiled)
    write_pass(folder, 2, "MergeViewAssemble", tiled, merged)
    write_pass(folder, 3, "SplitK", merged, merged)
    write_pass(folder, 4, "GenerateMoveOp", merged, moved)
    write_pass(folder, 5, "SubgraphToFunction", moved, moved)
    write_pass(folder, 5, "SubgraphToFunction", None, leaf, LEAF)
    write_pass(folder, 6, "InsertSync", moved, None if fails else moved)
    synced = dump_text([moves[0], *flags, *moves[1:]], BLOCK, memory={3: 0})
    write_pass(folder, 6, "InsertSync", leaf, None if fails else synced, LEAF)
    return folder


def program_text(**functions: Sequence[str]) -> str:
    lines = ["# pypto.program: demo", "import pypto.language as pl", "", "@pl.program", "class demo:"]
    for name, body in functions.items():
        lines += ["    @pl.function", f"    def {name}(self, x: pl.Tensor[[8], pl.FP32]):"]
        lines += [f"        {line}" for line in body]
    return "\n".join(lines) + "\n"


def write_text_dumps(folder: Path) -> Path:
    """`helper` is inlined, nothing happens, `scale` is outlined, and a constant is folded."""
    programs = {
        "00_frontend": program_text(helper=["return pl.mul(x, 1 + 1)"], main=["y = self.helper(x)", "return y"]),
        "01_after_Inline": program_text(main=["y = pl.mul(x, 1 + 1)", "return y"]),
        "02_after_Simplify": program_text(main=["y = pl.mul(x, 1 + 1)", "return y"]),
        "03_after_Outline": program_text(scale=["return pl.mul(x, 1 + 1)"], main=["y = self.scale(x)", "return y"]),
        "04_after_Simplify": program_text(scale=["return pl.mul(x, 2)"], main=["y = self.scale(x)", "return y"]),
    }
    (folder / "passes_dump").mkdir(parents=True)
    for name, text in programs.items():
        (folder / "passes_dump" / f"{name}.py").write_text(text)
    return folder
