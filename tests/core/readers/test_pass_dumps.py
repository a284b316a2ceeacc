import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

import viewer
from tests.builders import messages, write_graph
from tests.pass_dumps import (
    FUNCTION,
    LEAF,
    dump_text,
    op,
    program_text,
    write_compilation,
    write_pass,
    write_text_dumps,
)
from viewer.core.errors import InputError
from viewer.core.model.pass_dumps import PassDumps, PassPlace
from viewer.core.readers.pass_dumps.texts import parse_texts
from viewer.core.workspace import cache, dump_store
from viewer.core.workspace.pass_history import history_of

COMPILED = [  # function, pass, before, after, added, removed, changed
    (FUNCTION, "AutoCast", 1, 1, 0, 0, 0),
    (FUNCTION, "ExpandFunction", 1, 4, 4, 1, 0),
    (FUNCTION, "MergeViewAssemble", 4, 3, 1, 2, 0),
    (FUNCTION, "SplitK", 3, 3, 0, 0, 0),
    (FUNCTION, "GenerateMoveOp", 3, 3, 0, 0, 3),  # two opcodes, and the memory of what MUL reads
    (FUNCTION, "SubgraphToFunction", 3, 3, 0, 0, 0),
    (FUNCTION, "InsertSync", 3, 3, 0, 0, 0),
    (LEAF, "SubgraphToFunction", None, 3, 3, 0, 0),
    (LEAF, "InsertSync", 3, 5, 2, 0, 0),
]


def rows_of(trace):
    trace = viewer.load(trace) if isinstance(trace, Path) else trace
    return [tuple(row.values())[:7] for row in viewer.table(trace, "passes").to_pylist()]


@pytest.fixture
def dumps_read(monkeypatch):
    read, read_text = [], dump_store.read_text
    monkeypatch.setattr(dump_store, "read_text", lambda path, notes: read.append(path.name) or read_text(path, notes))
    return read


def test_every_count_of_the_real_compilation_agrees_with_the_independent_script(samples):
    expected = json.loads((samples / "kernels/expected.json").read_text())["history"]["sim-history"]
    rows = viewer.table(viewer.load(samples / "kernels/sim-history"), "passes").to_pylist()
    assert {row["function"] for row in rows} == expected.keys()
    for function, dumps in expected.items():
        by_name = {re.sub(r" \d+ ", " ", dump["dump"]): dump for dump in dumps}
        own = [row for row in rows if row["function"] == function]
        assert [f"After {row['pass']}" for row in own] == [name for name in by_name if name.startswith("After")]
        for row in own:
            before, after = by_name.get(f"Before {row['pass']}", {}), by_name[f"After {row['pass']}"]
            assert (row["before"], row["after"]) == (before.get("operations"), after["operations"])
            assert row["after"] - row["added"] == after["kept"] == (row["before"] or 0) - row["removed"]
            assert row["changed"] >= after["kept_other_opcode"]
    main = {row["pass"]: row for row in rows if row["function"].endswith("hiddenfunc0_8")}
    assert (main["ExpandFunction"]["before"], main["ExpandFunction"]["after"]) == (8, 24)
    assert main["GenerateMoveOp"]["changed"] == 14
    assert list(main)[::37] == ["RemoveRedundantReshape", "DynAttrToStatic"]  # both are Pass_00


@pytest.mark.parametrize("below", ["", "computation_graph/Strategy_01_PVC2_OOO"])
def test_both_layouts_open_alone_and_beside_a_run(tmp_path, below):
    write_compilation(tmp_path / below)
    alone = viewer.load(tmp_path)
    assert (alone.format, messages(alone), rows_of(alone)) == ("pypto-passes", "", COMPILED)
    write_graph(tmp_path, 2, [(0, 1)])
    run = viewer.load(tmp_path)
    assert (run.format, len(run.part().tasks), rows_of(run)) == ("pypto", 2, COMPILED)
    assert "separate run" not in messages(run)


def test_the_passes_outside_the_main_list_run_first_and_last_whatever_their_numbers(tmp_path):
    text = dump_text([op(1, "MUL", [1], [2])])
    for strategy, number, name in [(0, 0, "DynAttrToStatic"), (1, 10, "Late"), (1, 9, "Early"), (2, 0, "LoopUnroll")]:
        write_pass(tmp_path / f"computation_graph/Strategy_0{strategy}_x", number, name, text, text)
    assert [row[1] for row in rows_of(tmp_path)] == ["LoopUnroll", "Early", "Late", "DynAttrToStatic"]


def test_a_pass_folder_or_one_dump_opens_them_all_there(tmp_path):
    folder = write_compilation(tmp_path) / "Pass_06_InsertSync"
    for path, function in ((folder, FUNCTION), (folder / f"After_006_InsertSync_{LEAF}.json", LEAF)):
        trace = viewer.load(path)
        assert (rows_of(trace), messages(trace)) == (COMPILED, "")
        assert trace.part().tables.get(PassDumps).first == PassPlace(function, "InsertSync")


def test_loose_and_gzipped_dumps_open_too(tmp_path):
    (tmp_path / "loose").mkdir()
    for file in write_compilation(tmp_path / "all").rglob("*.json"):
        (tmp_path / "loose" / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert rows_of(tmp_path / "loose") == COMPILED


def test_a_failed_compile_names_its_pass_even_if_it_left_a_program(tmp_path, cli):
    write_compilation(tmp_path, fails=True)
    (tmp_path / "program.json").write_text(dump_text([]))
    status, out, err = cli("summary", tmp_path)
    assert (status, out.splitlines()[0]) == (0, "Failed in InsertSync  (7 passes dumped)")
    assert "seems to have failed in InsertSync" in err
    assert rows_of(tmp_path)[6] == (FUNCTION, "InsertSync", 3, None, None, None, None)


def test_a_leaf_with_no_after_dump_is_no_failure(tmp_path):
    next(write_compilation(tmp_path).glob("Pass_06*/After*LEAF*")).unlink()
    assert viewer.load(tmp_path).part().tables.get(PassDumps).failures == []


def test_a_health_report_still_opens_as_one_and_makes_no_dumps(samples):
    report = next((samples / "kernels/sim-history").glob("Pass_27*/*Health*"))
    assert viewer.load(report).format == "pypto-health-report"
    assert viewer.load(samples / "kernels/sim-spill").part().tables.get(PassDumps) is None


def test_opening_reads_no_dump_and_a_step_reads_only_as_far_as_it_goes(tmp_path, dumps_read):
    trace = viewer.load(write_graph(write_compilation(tmp_path), 2, [(0, 1)]))
    viewer.summary(trace)
    viewer.check(trace)
    trace.analysed().prepared()
    assert dumps_read == []
    dumps = trace.part().tables.get(PassDumps)
    history_of(dumps).step(dumps.functions[0], PassPlace(FUNCTION, "MergeViewAssemble"), 1)
    assert [name.split("_")[2] for name in dumps_read] == ["SplitK"] * 2 + ["GenerateMoveOp"] * 2


def test_dumps_are_in_no_digest_and_no_cache_entry(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    before = viewer.load(write_graph(tmp_path, 2, [(0, 1)]))
    after = viewer.load(write_compilation(tmp_path))
    assert (after.run.whole_digest(), after.files) == (before.run.whole_digest(), before.files)
    assert rows_of(after) == COMPILED


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "it is not valid JSON"),
        (lambda text: "", "it is empty"),
        (lambda text: "[]", "expected layout"),
        (lambda text: text.replace('"opmagic": 14', '"opmagic": 11'), "same opmagic"),
        (lambda text: text.replace('"ioperands": [1]', '"ioperands": "x"'), "expected layout"),
        (lambda text: '{"functions": []}', "0 functions"),
    ],
)
def test_a_damaged_dump_costs_only_itself(tmp_path, cli, damage, cause):
    file = next(write_compilation(tmp_path / "run").glob("Pass_02*/After*"))
    file.write_text(damage(file.read_text()))
    trace = viewer.load(tmp_path / "run")
    assert rows_of(trace) == [*COMPILED[:2], (FUNCTION, "MergeViewAssemble", 4, None, None, None, None), *COMPILED[3:]]
    (note,) = (note.message for note in trace.notes)
    assert note.startswith(file.name)
    assert cause in note
    status, _out, err = cli("export", "passes", tmp_path / "run", "-o", tmp_path / "passes.csv")
    assert (status, err.count(file.name)) == (0, 1)


def test_the_after_dump_of_the_pass_just_before_stands_in_for_a_missing_before(tmp_path):
    write_compilation(tmp_path)
    next(tmp_path.glob("Pass_02*/Before*")).unlink()
    assert rows_of(tmp_path) == COMPILED
    shutil.rmtree(tmp_path / "Pass_01_ExpandFunction")
    assert rows_of(tmp_path)[1] == (FUNCTION, "MergeViewAssemble", None, 3, None, None, None)


def test_only_a_block_graphs_order_counts_as_a_change(tmp_path):
    operations = [op(1, "ABS", [1], [2]), op(2, "EXP", [1], [3])]
    for name, level in ((FUNCTION, 1), (LEAF, 3)):
        write_pass(tmp_path, 1, "Sort", dump_text(operations, level), dump_text(operations[::-1], level), name)
    assert viewer.table(viewer.load(tmp_path), "passes")["reordered"].to_pylist() == [False, True]


def test_a_run_without_dumps_says_how_to_get_them(tmp_path):
    with pytest.raises(InputError, match="compile_debug_mode=1"):
        rows_of(write_graph(tmp_path, 2, [(0, 1)]))


def test_text_dumps_give_a_row_for_each_function_while_it_exists(tmp_path):
    write_text_dumps(tmp_path)
    for path in (tmp_path, tmp_path / "passes_dump", tmp_path / "passes_dump/03_after_Outline.py"):
        assert rows_of(path) == [
            ("main", "Inline", 2, 2, 0, 0, 1),
            ("main", "Simplify", 2, 2, 0, 0, 0),
            ("main", "Outline", 2, 2, 0, 0, 1),
            ("main", "Simplify", 2, 2, 0, 0, 0),
            ("helper", "Inline", 1, 0, 0, 3, 0),
            ("scale", "Outline", 0, 1, 3, 0, 0),
            ("scale", "Simplify", 1, 1, 0, 0, 1),
        ]


def test_text_dumps_join_the_run_in_their_build_folder(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "cases/pypto3-dummy-task/records", tmp_path / "dfx_outputs")
    write_text_dumps(tmp_path)
    for path in (tmp_path, tmp_path / "dfx_outputs"):
        trace = viewer.load(path)
        assert (trace.format, len(rows_of(trace))) == ("pypto3", 7)


def test_a_text_dump_is_never_run(tmp_path):
    text = program_text(main=["return x"]) + f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    (write_text_dumps(tmp_path) / "passes_dump/05_after_Last.py").write_text(text)
    assert ("main", "Last", 2, 1, 0, 1, 1) in rows_of(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_statements_are_counted_across_wrapped_lines_and_brackets_in_text():
    body = ["y = pl.add(", "x, name=')(('", ")  # (", "if y:", "    def inner():", "        pass", "else:", "    y = x"]
    (function,) = parse_texts(Path(), program_text(main=body).encode()).values()
    assert (function.statements, len(function.lines)) == (5, 10)


@pytest.mark.parametrize("end", ["        y = pl.add(x,", "    @pl.function", "    def cut(x):", "\0\0"])
def test_a_text_dump_that_breaks_off_is_left_out(end):
    with pytest.raises(InputError):
        parse_texts(Path(), (program_text(main=["return x"]) + end).encode())
