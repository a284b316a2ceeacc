"""The demo's `program.json`."""

from viewer.core.demo.leaves import FP16, MEMORIES, SOURCE_FILE, Json, leaf_code
from viewer.core.demo.model import JOIN, PARTS, ROOTS, TENSORS, TILE_COLUMNS, TILE_ROWS, TILES, DemoRoot, Subgraph

_INPUT, _PARTIAL, _OUTPUT = 1, 2, 3
_PART_COLUMNS = TILE_COLUMNS // PARTS


def root_hash(root: int) -> int:
    return 1000 + root


def leaf_hash(root: int, op_index: int) -> int:
    return 2000 + 2 * root + (op_index == JOIN)


def opmagic(op_index: int) -> int:
    return 10_000 + op_index


def program_document() -> Json:
    functions = [function for number, root in enumerate(ROOTS) for function in _functions(number, root)]
    return {"version": "2.0", "entryhash": "0", "functions": functions}


def _functions(number: int, root: DemoRoot) -> list[Json]:
    leaves = [_leaf(number, 0, root.part, _INPUT, _PARTIAL), _leaf(number, JOIN, root.join, _PARTIAL, _OUTPUT)]
    calls = [_call(number, op, root.join if op == JOIN else root.part) for op in range(PARTS + 1)]
    cycles = [sum(op["latency"] for op in leaf["operations"] if "ooperands" in op) for leaf in leaves]
    tile_ops = [{"subgraphid": op, "latency": cycles[op == JOIN]} for op in range(PARTS + 1)]
    magic = root_hash(number)
    graph = {
        "hash": str(magic),
        "funcmagic": magic,
        "rawname": f"TENSOR_{root.name}_root",
        "graphtype": 2,
        "functype": 4,
    }
    graph |= {"operations": calls, "programs": [leaf["funcmagic"] for leaf in leaves], **_device_tensors(number)}
    graph |= {"incasts": [_INPUT], "outcasts": [_OUTPUT]}
    return [graph, {"hash": "0", "graphtype": 1, "root_func_magic": magic, "operations": tile_ops}, *leaves]


def _device_tensors(root: int) -> Json:
    whole, tile = [TILES * TILE_ROWS, TILE_COLUMNS], [TILE_ROWS, TILE_COLUMNS]
    named = {_INPUT: (TENSORS[root], whole), _PARTIAL: ("partial", tile), _OUTPUT: (TENSORS[root + 1], whole)}
    return {
        "tensors": [
            {"magic": m, "rawtensor": m, "shape": s, "mem_type": {"asis": MEMORIES["DDR"]}}
            for m, (_, s) in named.items()
        ],
        "rawtensors": [{"rawmagic": m, "symbol": n, "rawshape": s, "datatype": FP16} for m, (n, s) in named.items()],
    }


def _call(root: int, op_index: int, subgraph: Subgraph) -> Json:
    is_join = op_index == JOIN
    box = [0, 0, TILE_ROWS, TILE_COLUMNS] if is_join else [0, op_index * _PART_COLUMNS, TILE_ROWS, _PART_COLUMNS]
    operand = [9, *([0, value] for value in (0, *box, TILE_ROWS, TILE_COLUMNS, *box[2:]))]
    return {
        "opcode": "CALL",
        "opmagic": opmagic(op_index),
        "subgraphid": op_index,
        "calleehash": str(leaf_hash(root, op_index)),
        "ioperands": [_PARTIAL if is_join else _INPUT],
        "ooperands": [_OUTPUT if is_join else _PARTIAL],
        "attr": [leaf_hash(root, op_index), 2, *operand, *operand],
        "semantic_label": {"label": subgraph.label, "filename": SOURCE_FILE, "lineno": subgraph.line},
    }


def _leaf(root: int, op_index: int, subgraph: Subgraph, source: int, target: int) -> Json:
    leaf = leaf_code(subgraph, (TILE_ROWS, TILE_COLUMNS if op_index == JOIN else _PART_COLUMNS), source, target)
    for key, records in _device_tensors(root).items():
        leaf[key] += records
    magic, name = leaf_hash(root, op_index), f"TENSOR_{ROOTS[root].name}_leaf{int(op_index == JOIN)}"
    leaf |= {"incasts": [source], "outcasts": [target]}
    return leaf | {"hash": str(magic), "funcmagic": magic, "rawname": name, "graphtype": 3}
