import random
import shutil
import struct
from contextlib import suppress

import pytest

import viewer
from tests.core.readers.test_msprof_op import write_launch, write_simulation
from tests.visualize_data import (
    MIB_PER_MS,
    board_sections,
    code_sections,
    roofline_section,
    section,
    trace_section,
    write_visualized,
)
from viewer.core.errors import InputError
from viewer.core.readers.scan import scan

GEMV_TABLES = "msprof-op/OPPROF_20250304172135_UZXJVIHHTTNZFAJD"
GEMV, MATMUL = (f"kernels/visualize-{name}/visualize_data.bin" for name in ("gemv", "matmul"))


def rows(path, table):
    return viewer.table(viewer.load(path), table).to_pylist()


def paths_of(path):
    return {(row["block"], row["core"], row["source"], row["target"]): row for row in rows(path, "memory-paths")}


def notes_of(path):
    return str(viewer.summary(viewer.load(path))["notes"])


@pytest.mark.parametrize("opened", ["visualize_data.bin", "", "renamed.dat"])
def test_it_opens_alone(tmp_path, opened):
    basics, *others = board_sections().values()
    file = write_visualized(tmp_path, basics, section(77, b"\1\2\3"), *others)
    shutil.copy(file, tmp_path / "renamed.dat")
    summary = viewer.summary(viewer.load(tmp_path / opened))
    assert (summary["format"], summary["tasks"], summary["task_time_ns"]) == ("msprof-op", 1, 1_000_000)
    blocks = [(row["core"], row["time_ns"], row["vec_ratio"], row["mte2_ratio"]) for row in rows(file, "blocks")]
    assert blocks == [("vector0", 800_000, 0.25, 0.9), ("vector0", 400_000, 0.25, 0.9)]


@pytest.mark.parametrize(("times_ms", "share"), [((1, 1), 0.1), ((0.8, 0.4), 0.06)])
def test_a_kernels_paths_whichever_time_the_bandwidths_are_over(tmp_path, times_ms, share):
    rates = [MIB_PER_MS / time_ms for time_ms in times_ms]
    paths = paths_of(write_visualized(tmp_path, *board_sections(rates=rates).values()))
    whole, block = paths[None, "vector", "L2", "UB"], paths[1, "vector0", "L2", "UB"]
    assert (whole["size_bytes"], whole["gib_per_s"], whole["share_of_peak"]) == pytest.approx(
        (2 << 20, 2 * MIB_PER_MS, share)
    )
    assert (block["size_bytes"], block["gib_per_s"], block["share_of_peak"]) == pytest.approx((1 << 20, rates[1], 0.1))
    assert paths[None, "vector", "UB", "Vector"]["share_of_peak"] is None
    assert (None, "vector", "UB", "L2") not in paths


def test_the_roofline_is_derived_unless_it_is_recorded(tmp_path):
    (point,) = rows(write_visualized(tmp_path / "a", *board_sections().values()), "roofline")
    assert (point["roofs"], point["is_derived"], point["intensity"]) == ("vector fp16", True, 0.5)
    assert (point["tflops"], point["peak_tflops"]) == pytest.approx((2 * 4096 * 128 / 1e9, 128 * 40 * 1.8e-3))
    points = rows(write_visualized(tmp_path / "b", *board_sections().values(), roofline_section()), "roofline")
    assert [(point["roofs"], point["is_derived"], point["share_of_roof"]) for point in points] == [
        ("GM/L2: GM Read + Write", False, 2 / (2.5 * 1.6)),
        ("Memory Unit(Vector): UB Read", False, 2 / 10),
    ]


def test_several_launches_keep_their_own_figures(tmp_path):
    write_visualized(tmp_path / "Add/0", *board_sections().values(), code_sections())
    write_visualized(tmp_path / "Mul/0", *board_sections("Mul").values(), roofline_section())
    assert {(row["kernel"], row["is_derived"]) for row in rows(tmp_path, "roofline")} == {("Add", True), ("Mul", False)}
    assert {row["kernel"] for row in rows(tmp_path, "source-lines")} == {"Add"}


@pytest.mark.parametrize("opened", ["", "simulator/visualize_data.bin"])
def test_the_simulators_trace_and_lines(tmp_path, opened):
    write_visualized(tmp_path / "simulator", code_sections(), trace_section())
    (spot,) = rows(tmp_path / opened, "instructions")
    assert (spot["name"], spot["source"], spot["total_ns"]) == ("VADD", "/src/add.cpp:2", 4000)
    lines = [(row["text"], row["cycles"], row["executed"]) for row in rows(tmp_path / opened, "source-lines")]
    assert lines == [("Add(z, x, y, n);", 42, 3), ("void add() {", 2, 10)]


def test_beside_other_files_it_changes_no_digest_and_no_count(tmp_path):
    board, simulation = write_launch(tmp_path / "a" / "Add/0").parents[1], write_simulation(tmp_path / "b")

    def identity(folder):
        ((plan,),) = (run.parts for run in scan(folder).runs)
        return plan.name, plan.path, plan.files, viewer.summary(viewer.load(folder))["task_time_ns"]

    before = identity(board), identity(simulation)
    write_visualized(board / "Add/0", *board_sections(duration=101).values())
    write_visualized(simulation / "simulator", trace_section(), code_sections())
    assert (identity(board), identity(simulation)) == before
    assert [row["time_ns"] for row in rows(board, "blocks")] == [2000, 100_000, 20_000]
    assert paths_of(board)
    assert rows(simulation, "source-lines")


@pytest.mark.parametrize(
    ("content", "note"), [(b"junk" * 9, "cut short or damaged"), (board_sections()[5], "of another launch")]
)
def test_a_useless_file_costs_the_tables_nothing(tmp_path, content, note):
    write_visualized(write_launch(tmp_path), content)
    assert (len(rows(tmp_path, "blocks")), note in notes_of(tmp_path)) == (3, True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda sound: sound[:40] + b"}}}}" + sound[44:],
        lambda sound: struct.pack("<Q", 1 << 60) + sound[8:],
        lambda sound: struct.pack("<Q", len(sound) + 50) + sound[8:],
        lambda sound: sound[:100],
        lambda sound: bytes(len(sound)),
        lambda _: section(7, {"subblock_detail": 3}),
    ],
)
def test_a_damaged_block_costs_only_itself(tmp_path, damage):
    sections = board_sections()
    file = write_visualized(tmp_path, *(sections | {7: damage(sections[7])}).values())
    assert paths_of(file)[None, "vector", "L2", "UB"]["size_bytes"] == 2 << 20
    assert [(row["mte2_ratio"], "vec_fops" in row) for row in rows(file, "blocks")] == [(0.9, False)] * 2
    assert "part of it was skipped" in notes_of(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (struct.pack("<QBBH", 1 << 62, 5, 0, 0) + b"{}", "size past the end of the file"),
        (section(5, b"{oops"), "type 5 is damaged"),
        (section(5, {"duration": "NA"}), "neither a kernel's duration"),
        (section(99, b"x") * 100_001, "over 100,?000 blocks"),
    ],
    ids=range(5),
)
def test_a_file_with_no_kernel_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"visualize_data.bin.*{cause}"):
        viewer.summary(viewer.load(write_visualized(tmp_path, content)))


def test_any_changed_bytes_give_figures_or_a_clear_error(tmp_path):
    sound, chance = b"".join([*board_sections().values(), roofline_section()]), random.Random(1)
    opened = 0
    for number in range(150):
        content = bytearray(sound)
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.choice(b"0019e-.\0N")
        with suppress(InputError):
            file = write_visualized(tmp_path / str(number), content)
            assert viewer.summary(viewer.load(file))["tasks"] == 1
            opened += 1
    assert opened > 75


def test_the_real_file_agrees_with_the_tables_of_its_run(samples, tmp_path):
    both = shutil.copytree(samples / GEMV_TABLES, tmp_path / "both", copy_function=shutil.copyfile)
    both.chmod(0o755)
    shutil.copy(samples / GEMV, both)
    tabled = rows(samples / GEMV_TABLES, "blocks")
    for alone, joined, expected in zip(rows(samples / GEMV, "blocks"), rows(both, "blocks"), tabled, strict=True):
        shared = [key for key, value in alone.items() if isinstance(value, int | float) and key in expected]
        assert len(shared) > 10
        assert [alone[key] for key in shared] == pytest.approx([expected[key] for key in shared], rel=1e-5, abs=2e-6)
        assert {key: joined[key] for key in expected} == expected
    recorded, from_tables = paths_of(samples / GEMV), paths_of(samples / GEMV_TABLES)
    assert {key[2:] for key in recorded.keys() - from_tables.keys()} == {("L2", "HBM")}
    for key, path in from_tables.items():
        assert path["gib_per_s"] == pytest.approx(recorded[key]["gib_per_s"], rel=1e-5, abs=1e-4), key
    assert recorded[0, "vector1", "L2", "UB"]["gib_per_s"] == 32.662197


@pytest.mark.parametrize("sample", [GEMV, GEMV_TABLES])
def test_the_real_gemv_on_the_roofline(samples, sample):
    """16 vector cores work and 24 all but idle. Each fp32 element of the matrix is read, and used once."""
    (point,) = rows(samples / sample, "roofline")
    assert point["tflops"] == pytest.approx((16 * 4_804_032 + 24 * 128) / 494.24e6)
    assert point["gb_per_s"] == pytest.approx(16 * (17_446.375 + 5) * 1024 / 494_240, rel=0.01)
    assert point["intensity"] == pytest.approx(1 / 4, rel=0.1)


def test_the_real_matmul_on_the_roofline(samples):
    """Each block writes 1024×640 floats from L0C, and its 40,960 steps of the cube make k 256."""
    cube, vector = rows(samples / MATMUL, "roofline")
    assert (cube["tflops"], cube["peak_tflops"]) == pytest.approx((2 * 2 * 1024 * 640 * 256 / 300.066e6, 280), rel=1e-5)
    assert cube["gb_per_s"] == pytest.approx(2 * (47_847 + 41_541) * 128 / 300_066, rel=1e-4)
    assert vector["tflops"] == pytest.approx(2 * 1024 * 640 / 300.066e6, rel=0.03)
