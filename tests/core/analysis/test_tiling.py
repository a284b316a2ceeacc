"""Tiles and what else fits, against runs of PyPTO's simulator and against small synthetic programs."""

import csv

import pytest

import viewer
from tests.builders import write, write_json
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.analysis.tiling.options import CUBE_L1_REUSE, VEC_NBUFFER, merge_value
from viewer.core.analysis.tiling.settings import setting_at, settings_of_task, tile_settings, tiles_of_operator
from viewer.core.model.program import Release, Tile
from viewer.core.workspace.source_files import source_reader

UB, L1, L0A, L0B, L0C, DDR = 0, 1, 2, 3, 4, 15
INT8, FP16, FP32 = 1, 6, 7
LIBRARY = "site-packages/pypto/operator.py"
"""Where the synthetic lines past 400 are."""


def vec(*sides):
    return Tile.of_sides(False, sides)


def cube(*sides):
    return Tile.of_sides(True, sides)


def analysed(path):
    return Analyses(viewer.load(path).part())


@pytest.fixture
def settings_of(samples):
    def of(run, read=None):
        folder = samples / "tuning/runs" / run
        source = KernelSource(read or source_reader(folder, samples / "tuning/kernels"))
        return tile_settings(analysed(folder).tiled_lines, source)

    return of


def test_each_call_has_its_own_tile_whatever_the_stamp_says(settings_of):
    found = [(s.source, s.labels, s.tile, s.extent, s.tile_count) for s in settings_of("attention")]
    assert found == [  # 8 heads of 256 by 128
        ("attention.py:21", ["softmax"], vec(8, 256), (256, 256), 8 * 32),
        ("attention.py:24", ["qk"], cube(64, 128, 64), (256, 128, 256), 8 * 16),
        ("attention.py:33", ["pv"], cube(64, 128, 128), (256, 256, 128), 8 * 4),
    ]


def test_merged_tiles_are_counted_apart_from_their_tasks(settings_of):
    (setting,) = settings_of("matmul")
    assert (setting.extent, setting.tile_count, len(setting.tasks)) == ((1024, 512, 1024), 256, 52)
    assert setting.tile_count_with(cube(128, 128, 176)) == 48


TILES_OF_ROW = {
    "softmax": lambda row: [vec(row["TR"], row["TC"])],
    "matmul": lambda row: [cube(row["TM"], row["TK"], row["TN"])],
    "attention": lambda row: [vec(row["TR"], 256), cube(row["QM"], 128, row["QN"]), cube(row["PM"], 128, 128)],
}


@pytest.mark.parametrize("kernel", TILES_OF_ROW)
def test_just_those_rows_of_a_grid_compile_that_did(samples, settings_of, kernel):
    settings = settings_of(kernel)
    with (samples / f"tuning/grids/{kernel}.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        tiles = TILES_OF_ROW[kernel]({name: int(text) for name, text in row.items() if text.isdigit()})
        fits = [setting.fit(tile) for setting, tile in zip(settings, tiles, strict=True)]
        assert all(fit.compiles for fit in fits) == (row["status"] == "ok"), row
        assert all(fit.compiles or f"MEM_{fit.buffer} " in row["cause_in_log"] for fit in fits[:1]), row


@pytest.mark.parametrize(
    ("run", "tile", "buffer", "needed", "capacity"),
    [
        ("softmax-best", vec(64, 512), "UB", 2 * 64 * 512 * 4, 196608),  # a subtraction, made in place
        ("softmax-spilling", vec(16, 1536), "UB", 294912, 196608),  # as the compiler's log has it
        ("matmul", cube(176, 128, 256), "L0C", 176 * 256 * 4, 131072),
    ],
)
def test_an_overflow_is_predicted_to_the_byte(settings_of, run, tile, buffer, needed, capacity):
    (setting,) = settings_of(run)
    fit = setting.fit(tile)
    assert (fit.compiles, fit.buffer, fit.share) == (False, buffer, needed / capacity)


def test_whole_rows_end_the_spills_of_a_reduction(settings_of):
    (setting,) = settings_of("softmax-spilling")
    assert (setting.spills, setting.reduced_axes) == (True, {1})
    assert [setting.fit(tile).spills for tile in (setting.tile, vec(8, 1024), vec(1, 8192))] == [True, True, False]


@pytest.mark.parametrize(
    ("run", "tile", "reason"),
    [
        ("matmul", cube(64, 128, 72), "72 is not a multiple of 16"),
        ("matmul", Tile(True, ((64, 64), (128, 192), (64, 64))), "192 is not a multiple of 128"),
        ("matmul", cube(0, 128, 64), "each side must be at least 1"),
        ("softmax", vec(4, 100), "100 is not a multiple of 8"),
        ("softmax", vec(512), "the tile must have 2 sides"),
        ("softmax", cube(64, 64, 64), "the tile must have 2 sides"),
    ],
)
def test_a_broken_rule_is_named(settings_of, run, tile, reason):
    fit = settings_of(run)[0].fit(tile)
    assert (fit.compiles, fit.reason) == (False, reason)


def test_without_the_source_the_operators_line_is_given_and_said_to_be(settings_of):
    qk, softmax, pv = settings = settings_of("attention", read=lambda _file: None)
    assert [setting.source for setting in settings] == ["attention.py:27", "attention.py:29", "attention.py:35"]
    assert "could not be read" in qk.caveat
    assert softmax.edit(vec(16, 256)).old == "pypto.set_vec_tile_shapes(8, 256)"
    assert setting_at(settings, "attention.py:33", cube(64, 128, 128)).lines == pv.lines
    assert setting_at(settings, "attention.py:33", cube(16, 16, 16)) is None


@pytest.mark.parametrize(
    ("old", "new", "caveat"),
    [("import torch\n", "import torch\n\n\n", "has changed"), ("(TR, TC)", "(4, 512)", "had another tile")],
)
def test_a_source_that_has_changed_is_not_believed(samples, settings_of, old, new, caveat):
    text = (samples / "tuning/kernels/softmax.py").read_text().replace(old, new)
    (setting,) = settings_of("softmax", read=lambda _file: text)
    assert (setting.call, setting.source, setting.tile) == (None, "softmax.py:18", vec(1, 512))
    assert caveat in setting.caveat


def test_a_task_and_its_operator_have_the_tile_of_its_own_matmul(samples):
    analyses = analysed(samples / "tuning/runs/attention")
    task = analyses.part.tasks.name.tolist().index("qk")
    assert [setting.tile for setting in settings_of_task(analyses.tile_settings, task)] == [cube(64, 128, 64)]
    place = analyses.part.program.call(task).leaf
    operators = analyses.part.program.leaves[place].operators
    shown = {op.opcode: tiles for op in operators if (tiles := tiles_of_operator(analyses.tile_settings, place, op))}
    assert shown == {"A_MUL_B": [cube(64, 128, 64)]}


def program(folder, *leaves, stamp=(), fields=None):
    """A run with a task for each leaf. A leaf lists operators: an opcode, a line, and its inputs and outputs.

    A tensor is a number, a memory, a shape and a type. One in DDR has an offset too, and is an operand of the call.
    """
    functions, calls, outer = [], [], {}
    for number, operators in enumerate(leaves):
        tensors = {tensor[0]: tensor for *_, inputs, outputs in operators for tensor in inputs + outputs}
        operands = [tensor for tensor in tensors.values() if tensor[1] == DDR]
        outer |= {tensor[0]: tensor for tensor in operands}
        operations = [
            {"opcode": opcode, "file": LIBRARY if line > 400 else "k.py", "line": line, "tile": {"vec": list(stamp)}}
            | {"ioperands": [tensor[0] for tensor in inputs], "ooperands": [tensor[0] for tensor in outputs]}
            for opcode, line, inputs, outputs in operators
        ]
        magics = [tensor[0] for tensor in operands]
        functions.append({"hash": 100 + number, "operations": operations, "incasts": magics} | stored(tensors))
        boxes = [[9, [0, 0], *([0, side] for side in (*t[4], *t[2], *t[2], *t[2]))] for t in operands]
        attr = [100 + number, len(operands), *(item for box in boxes for item in box)]
        calls.append({"opmagic": number, "calleehash": 100 + number, "ioperands": magics, "attr": attr})
    root = {"hash": 7, "graphtype": 2, "operations": calls, "incasts": list(outer)} | stored(outer) | (fields or {})
    write_json(folder / "program.json", {"functions": [root, *functions]})
    header = "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,successors"
    write(folder / "dyn_topo.txt", header, *(f"0,{n},0,7,{n},{n},{100 + n},0,{n}" for n in range(len(leaves))))
    return analysed(folder)


def stored(tensors):
    return {
        "tensors": [
            {"magic": magic, "rawtensor": magic, "shape": shape, "mem_type": {"asis": memory}}
            | ({} if memory == DDR else {"mem_range": [32 * magic, 32 * magic + 32]})
            for magic, memory, shape, *_ in tensors.values()
        ],
        "rawtensors": [{"rawmagic": magic, "datatype": dtype} for magic, _, _, dtype, *_ in tensors.values()],
    }


def exp_of(shape, offset, line=5):
    loaded, result = (2, UB, shape, FP32), (3, UB, shape, FP32)
    return [("COPY_IN", 0, [(1, DDR, shape, FP32, offset)], [loaded]), ("EXP", line, [loaded], [result])]


def test_an_edge_tile_is_no_setting_and_a_tile_ends_with_its_tensor(tmp_path):
    rows = [exp_of([16, 512], [0, 0]), exp_of([16, 512], [16, 0]), exp_of([8, 512], [32, 0])]
    (setting,) = program(tmp_path, *rows, stamp=[16, 4096]).tile_settings
    assert (setting.tile, setting.extent, setting.tile_count) == (vec(16, 4096), (40, 512), 3)
    assert setting.fit(vec(16, 100)).reason == "100 is not a multiple of 8"  # as a view would need
    assert setting.fit(vec(1000, 4096)).share == 2 * 40 * 512 * 4 / (192 * 1024)


def test_two_vector_tiles_in_one_leaf_are_told_apart(tmp_path):
    def leaf(row):
        halves = [(4 + half, UB, [8, 64], FP32) for half in range(2)]
        return exp_of([16, 64], [row, 0]) + [("ABS", 7, [half], [(half[0] + 2, *half[1:])]) for half in halves]

    settings = program(tmp_path, leaf(0), leaf(16), stamp=[8, 64]).tile_settings
    assert [(setting.source, setting.tile) for setting in settings] == [("k.py:5", vec(16, 64)), ("k.py:7", vec(8, 64))]


@pytest.mark.parametrize(
    "library", [None, "\n" * 399 + "def sigmoid(x):\n    return pypto.exp(x)"], ids=["lost", "read"]
)
def test_the_operators_of_a_composite_belong_to_the_users_call(tmp_path, library):
    files = {"k.py": "pypto.set_vec_tile_shapes(16, 64)\nx = pypto.exp(x)\ny = pypto.sigmoid(x)", LIBRARY: library}
    lines = program(tmp_path, exp_of([16, 64], [0, 0], line=2), exp_of([16, 64], [0, 0], line=401)).tiled_lines
    (setting,) = tile_settings(lines, KernelSource(files.get))
    assert (setting.source, setting.tasks.tolist()) == ("k.py:1", [0, 1])


def test_a_transposed_int8_matmul_shows_its_depth_in_l1_and_needs_32_bytes(tmp_path):
    def leaf(row):
        a, b = (3, L1, [128, 32], INT8), (4, L1, [96, 128], INT8)
        operators = [
            ("COPY_IN", 0, [(1, DDR, [128, 32], INT8, [0, row])], [a]),
            ("COPY_IN", 0, [(2, DDR, [96, 128], INT8, [0, 0])], [b]),
        ]
        for half, opcode in enumerate(["A_MUL_B", "A_MULACC_B"]):
            left, right = (10 + half, L0A, [32, 64], INT8), (20 + half, L0B, [64, 96], INT8)
            operators += [("L1_TO_L0At", 9, [a], [left]), ("L1_TO_L0Bt", 9, [b], [right])]
            operators.append((opcode, 9, [left, right], [(30 + half, L0C, [32, 96], FP32)]))
        return operators

    (setting,) = program(tmp_path, leaf(0), leaf(32)).tile_settings
    assert (str(setting.tile), setting.extent) == ("[32, 32], [64, 128], [96, 96]", (64, 128, 96))
    assert setting.fit(cube(32, 48, 96)).reason == "48 is not a multiple of 32"
    assert setting.steps == (32, 32, 32)
    assert str(setting.with_sides((64, 64, 96))) == "[64, 64], [64, 128], [96, 96]"


@pytest.mark.parametrize(
    ("fields", "release", "value"),
    [
        ({"_vec_nbuffer_mode": 1, "_sg_pg_upperbound": 1}, Release.V0_1, {-1: 4}),
        ({"_sg_pg_upperbound": 1}, Release.V0_2, {-2: 1, -1: 4}),
        ({"_sg_partition_algorithm": "Iso"}, Release.LATER, {-2: 1, -1: 4}),
    ],
)
def test_independent_tiles_get_the_keys_of_their_release(tmp_path, fields, release, value):
    part = program(tmp_path, exp_of([8, 8], [0, 0]), fields=fields).part
    assert (part.program.release, merge_value(part, VEC_NBUFFER, 4, independent=True)) == (release, value)
    assert merge_value(part, CUBE_L1_REUSE, 2) == {-1: 2}
    assert merge_value(part, CUBE_L1_REUSE, 2, today={"func8_0": 1}) == {"DEFAULT": 2}
