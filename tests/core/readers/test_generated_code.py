"""The C++ that ptoas generates, from its text to the race check's findings."""

import pytest

import viewer
from tests.builders import coverage, found, write
from tests.builds import PREAMBLE, SCALE, TAIL, kernel, line_of, loop, set_flag, tile, wait_flag, write_code
from tests.leaves import kernels_of
from viewer.core.checks.findings import Races
from viewer.core.model.kernel_code import CorePipe
from viewer.core.readers.pypto3.ptoas.expressions import parse_expression
from viewer.core.workspace.inside import open_kernel, target_of_fault
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.source import Source

RULE = "rule_pipe_race"
TILES = (tile("a", 0), tile("b", 256), tile("c", 512))


def races(path):
    """Each finding's two instructions, as they are written."""
    lines = path.read_text().splitlines()
    return {tuple(lines[line - 1] for line in race["operations"]) for race in found(path.parents[1], RULE)}


def read(folder, *body):
    write_code(folder, kernel("k", *body))
    (code,) = kernels_of(folder)
    return code


def opcodes(code):
    return code.statements.opcode.take(code.statements.is_operation).tolist()


def accesses(code):
    columns = (code.accesses.writes, code.accesses.buffer, code.accesses.begin, code.accesses.end)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def test_a_sound_kernel_is_checked_and_clean(tmp_path):
    path = write_code(tmp_path, kernel("scale", *SCALE))
    assert (races(path), coverage(tmp_path, RULE)["checked"], coverage(tmp_path, RULE)["skipped"]) == (set(), 1, 0)
    (code,) = kernels_of(tmp_path)
    line = line_of(path, "TLOAD")
    assert opcodes(code) == ["TLOAD", "TEXP", "TMULS", "TSTORE"] * 2
    assert (code.statements.ident[3], code.statements.source[3]) == (line, f"{path}:{line}")


@pytest.mark.parametrize(
    ("deleted", "race"),
    [
        ("(PIPE_MTE2, PIPE_V,", ("TLOAD(a, gm);", "TEXP(b, a);")),
        ("(PIPE_V, PIPE_MTE3,", ("TMULS(b, b, 0.5f);", "TSTORE(gm, b);")),
        ("pipe_barrier", ("TEXP(b, a);", "TMULS(b, b, 0.5f);")),
        ("(PIPE_V, PIPE_MTE2,", ("TEXP(b, a);", "TLOAD(a, gm);")),  # these two need the loop's second turn
        ("(PIPE_MTE3, PIPE_V,", ("TSTORE(gm, b);", "TEXP(b, a);")),
    ],
)
def test_each_missing_flag_or_barrier_gives_its_race(tmp_path, deleted, race):
    kept = [line for line in kernel("scale", *SCALE).splitlines() if deleted not in line]
    assert race in races(write_code(tmp_path, *kept))


def test_a_flag_that_is_not_primed_before_its_loop_may_hang(tmp_path):
    path = write_code(tmp_path, kernel("scale", *SCALE).replace(set_flag("V", "MTE2"), "", 1))
    assert (wait_flag("V", "MTE2"),) in races(path)


@pytest.mark.parametrize(("columns", "count"), [(960, 1), (968, 0)])
def test_a_vector_chain_of_over_3840_bytes_needs_no_barrier(tmp_path, columns, count):
    tiles = [tile(name, 8192 * place, columns=columns) for place, name in enumerate("abc")]
    assert len(races(write_code(tmp_path, kernel("k", *tiles, "TEXP(b, a);", "TSQRT(c, b);")))) == count


def test_an_ascend_950_needs_no_vector_barrier(tmp_path):
    path = write_code(tmp_path, kernel("k", *TILES, "TEXP(b, a);", "TSQRT(c, b);"))
    write(path.with_suffix(".pto"), 'module attributes {pto.target_arch = "a5"} {')
    assert races(path) == set()


def test_pipes_follow_the_instruction_and_its_tiles(tmp_path):
    tiles = [tile(name, 0, space) for name, space in zip("vmlra", ("Vec", "Mat", "Left", "Right", "Acc"), strict=True)]
    pipes = {
        "TLOAD(m, gm);": "MTE2",
        "TMOV(l, m);": "MTE1",
        "TEXTRACT(r, m, n, 0);": "MTE1",
        "TMATMUL_ACC(a, a, l, r);": "M",
        "TSTORE<Tile<TileType::Acc, float>, GlobalTensor<float>, AtomicType::AtomicAdd>(gm, a);": "FIX",
        "TMOV(v, v);": "V",
        "TSTORE(gm, v);": "MTE3",
    }
    statements = read(tmp_path, *tiles, *pipes).statements
    assert [CorePipe(pipe).name for pipe in statements.pipe[statements.is_operation]] == list(pipes.values())


def test_the_destination_and_the_scratch_tile_are_written(tmp_path):
    code = read(tmp_path, tile("a", 0), tile("b", 256, element="half"), tile("c", "(512 + 32)"), "TROWSUM(b, a, c);")
    assert accesses(code) == [(False, "UB", 0, 256), (True, "UB", 256, 384), (True, "UB", 544, 800)]


def test_each_popped_tile_is_fresh_memory_that_still_needs_its_flag(tmp_path):
    queue = "auto q = TPipe<0, Direction::DIR_BOTH, 8192, 4, 4, false>(v1, 0, 0);"
    pop, flag = "TPOP<TPipe<0>, Tile<float>>(q, p);", set_flag("MTE2", "V") + "\n" + wait_flag("MTE2", "V")
    text = kernel("k", queue, tile("b", 0), loop("i", 9, tile("p", None), pop, flag, "TEXP(b, p);", "TFREE<T>(q);"))
    assert races(write_code(tmp_path, text)) == set()
    assert races(write_code(tmp_path, text.replace(flag, ""))) == {(pop, "TEXP(b, p);")}


@pytest.mark.parametrize(("stop", "turns"), [(0, 0), (1, 1), (2, 2), (10**12, 2), ("n", 2)])
def test_a_loop_runs_twice_unless_its_count_is_lower(tmp_path, stop, turns):
    assert opcodes(read(tmp_path, *TILES, loop("i", stop, "TEXP(b, a);"))) == ["TEXP"] * turns


def branch(condition):
    return f"if ({condition}) {{\nTEXP(b, a);\n}} else {{\nTSQRT(b, a);\n}};"


def test_conditions_are_evaluated(tmp_path):
    assert opcodes(read(tmp_path, *TILES, loop("i", 8, branch("i == 0")))) == ["TEXP", "TSQRT"]


def test_a_branch_that_is_never_taken_adds_no_turns_and_no_doubt(tmp_path):
    assert opcodes(read(tmp_path, *TILES, loop("i", 8, branch("i == 100")))) == ["TSQRT"] * 2
    assert "a branch" not in viewer.check(viewer.load(tmp_path))["races_reason"]


def test_an_unknown_condition_is_drawn_with_its_first_branch_and_has_an_else_path(tmp_path):
    code = read(tmp_path, *TILES, branch("n > 3"))
    assert (opcodes(code), opcodes(code.else_path), code.unreached_line) == (["TEXP"], ["TSQRT"], 0)


def test_a_race_in_an_else_branch_is_found_and_shown(tmp_path):
    body = "if (n > 3) {\nTEXP(b, a);\n} else {\nTLOAD(c, gm);\nTSTORE(gm, c);\n}"
    assert races(write_code(tmp_path, kernel("k", *TILES, body))) == {("TLOAD(c, gm);", "TSTORE(gm, c);")}
    assert ([race["kernel"] for race in found(tmp_path, RULE)], coverage(tmp_path, RULE)["checked"]) == (["k"], 1)
    run = open_sources([Source(tmp_path)]).part_groups[0][0]
    shown = open_kernel(run, target_of_fault(run, 0).kernel)
    assert [shown.part.tasks.name[task] for task in shown.report.findings[0].tasks] == ["TLOAD", "TSTORE"]
    assert (shown.name, list(shown.siblings), shown.callers) == ("k (else)", ["k", "k (else)"], [0])
    first = open_kernel(run, shown.siblings["k"].kernel).report
    assert (first.findings, first.races) == ((), Races.PARTLY)


def test_a_race_that_both_branches_share_is_told_once(tmp_path):
    write_code(tmp_path, kernel("k", *TILES, "TLOAD(c, gm);", "TSTORE(gm, c);", branch("n > 3")))
    assert len(found(tmp_path, RULE)) == 1


def test_a_branch_that_neither_path_takes_is_named_as_not_checked(tmp_path):
    path = write_code(tmp_path, kernel("k", *TILES, f"if (n > 0) {{\n{branch('n > 3')}\n}}"))
    assert f"take, at k:{line_of(path, 'TSQRT')}." in viewer.check(viewer.load(tmp_path))["races_reason"]


def test_a_race_in_the_last_turn_only_is_found(tmp_path):
    late = "if (i == 19) {\nTLOAD(a, gm);\nTSTORE(gm, a);\n}"
    path = write_code(tmp_path, kernel("k", *TILES, loop("i", 20, late)))
    assert races(path) == {("TLOAD(a, gm);", "TSTORE(gm, a);")}


def test_a_race_of_double_buffering_is_found_two_turns_apart(tmp_path):
    flag = set_flag("MTE2", "MTE3"), wait_flag("MTE2", "MTE3")
    body = loop("i", "n", tile("a", "(i % 2 * 256)"), "TLOAD(a, gm);", *flag, "TSTORE(gm, a);")
    assert races(write_code(tmp_path, kernel("k", body))) == {("TSTORE(gm, a);", "TLOAD(a, gm);")}


def test_a_newer_assembler_s_forms_are_read(tmp_path):
    forms = (
        "// pto: %x__tile\n;",
        "__gm__ float* p = PTOAS__GLOBAL_TENSOR_DATA(gm);",
        "pto::Shape<1, 1, 1, -1, -1> shape = pto::Shape<1, 1, 1, -1, -1>(1, 1, 1, (int64_t) n, 8);",
        "int32_t read = (v1)[n + 1];",
        "(v1)[n] = read;",
        "const float least = 9.99999974E-5f;",
        "uint16_t at = static_cast<uint16_t>(65536 + 32);",
    )
    assert accesses(read(tmp_path, *forms, tile("a", "at"), "TEXPANDS(a, least);")) == [(True, "UB", 32, 288)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 + 3 * 4 - 1", 13),
        ("10 - 4 - 3", 3),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("(int64_t) ((uint64_t) 3 - (uint64_t) five)", -2),
        ("(uint8_t) -1", 255),
        ("1 < 2 & 3 < five", 1),
        ("five < 3 ? 1 : five > 4 ? 2 : n", 2),
        ("0x10u << 2", 64),
        ("n * 2", None),
        ("1 / 0", None),
        ("1 << 4000000000", None),
        ("(int) 1.5f", None),
    ],
)
def test_expressions_have_the_value_that_c_gives_them(text, value):
    assert parse_expression(text).value({"five": 5, "n": None}) == value


@pytest.mark.parametrize(
    "statement",
    [
        "TFROBNICATE(b, a);",
        "TADD(b, a);",
        "TADD(b, a, nothing);",
        "TLOAD(gm, gm);",
        "TEXP(b, a); TEXP(c, b);",
        "if (n) TEXP(b, a);",
        "float x = a.GetValue(0);",
        "a.SetValue(0, 1);",
        "auto alias = a;",
        "b = a;",
        "int64_t x = launch_missiles(n);",
        "int64_t x = n++;",
        'asm volatile("nop");',
        "TASSIGN(b, n);",
        "TASSIGN(b, -32);",
        "TASSIGN(gm, 0);",
        "set_flag(PIPE_V, PIPE_MTE9, EVENT_ID0);",
        "set_flag(PIPE_V, PIPE_MTE2, n);",
        "pipe_barrier(n);",
        "while (n) {",
        "break;",
        "goto done;",
        "#if 0",
        "#if defined(__DAV_CUBE__)",
        "Tile<TileType::Vec, int4b_t, 1, 64> d;",
        "Tile<TileType::Other, float, 1, 64> d;",
        f"int64_t x = {'(' * 1500}1{')' * 1500};",
        f"int64_t x = {'(' * 390};",
    ],
    ids=lambda statement: statement[:40],
)
def test_anything_unknown_leaves_only_its_kernel_unchecked_and_named(tmp_path, statement):
    path = write_code(tmp_path, kernel("odd", *TILES, statement), kernel("scale", *SCALE))
    entry = coverage(tmp_path, RULE)
    assert (entry["checked"], entry["skipped"]) == (1, 1)
    assert f"odd [k.cpp:{line_of(path, statement)}: {statement[:20]}" in entry["reason"]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ([tile("a", None), "TLOAD(a, gm);"], "before it has an address"),
        (["if (0) {", "TFROBNICATE();", "}"], "not understood"),
        (["if (n) {", "return;", "}"], "not understood"),
        (["}", "pipe_barrier(PIPE_V);"], "not understood"),
        (["if (n) {"] * 41, "nested over 40 deep"),
        (["int64_t at = 0;", loop("i", 999, "at = at + 32;"), tile("a", "at")], "not a constant"),
        ([*(loop(f"i{depth}", "n")[:-3] for depth in range(39)), *["}"] * 39], "unroll to over 100,000"),
    ],
)
def test_code_that_cannot_be_followed_is_refused(tmp_path, body, why):
    assert why in read(tmp_path, *body).not_understood


def test_a_macro_above_the_kernels_leaves_them_unchecked(tmp_path):
    write_code(tmp_path, "#define TEXP TLOAD", kernel("scale", *SCALE))
    assert "#define TEXP" in coverage(tmp_path, RULE)["reason"]


def test_a_file_that_is_cut_anywhere_is_never_checked(tmp_path):
    text = kernel("scale", *SCALE)
    for length in [*range(0, len(text) - 1, 97), text.index(TAIL), len(text) - 1]:
        write(tmp_path / "ptoas/scale.cpp", PREAMBLE + text[:length])
        assert [bool(code.not_understood) for code in kernels_of(tmp_path)] == [True]


@pytest.mark.parametrize(("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\n", "utf-16")])
def test_lines_keep_their_numbers_however_the_file_was_saved(tmp_path, newline, encoding):
    path = write_code(tmp_path, "/* two\nlines */", kernel("k", *TILES, "\tTLOAD(a, gm); // 读", "TEXP(b, a);"))
    lines = [line_of(path, "TLOAD"), line_of(path, "TEXP")]
    path.write_text(path.read_text(), encoding, newline=newline)
    assert [race["operations"] for race in found(tmp_path, RULE)] == [lines]
