"""Finding tile calls and options in a kernel's source. `# here` marks the operator's line."""

from textwrap import dedent

import pytest

from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.model.program import Tile


def opened(text, ran=(), **others):
    files = {"k.py": dedent(text), **{f"{name}.py": dedent(other) for name, other in others.items()}}
    number = next(n for n, line in enumerate(files["k.py"].split("\n"), 1) if "# here" in line)
    source = KernelSource(files.get)
    source.note_run([f"k.py:{number}", *ran])
    return source, f"k.py:{number}"


def in_force(text, **more):
    source, here = opened(text, **more)
    return [[call.tile.sides[0] for call in way] for way in source.tile_calls_before(here, is_cube=False)]


def test_the_last_call_of_its_kind_counts_but_not_one_in_a_finished_loop():
    text = """
        def kernel(x):
            pypto.set_vec_tile_shapes(1)
            pypto.set_vec_tile_shapes(2)
            pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
            for _ in pypto.loop(4):
                pypto.set_vec_tile_shapes(3)
            for _ in pypto.loop(4):
                y = x * 2  # here
                pypto.set_vec_tile_shapes(4)
        """
    assert in_force(text) == [[2]]
    assert in_force(text.replace("pypto.loop", "range")) == [[3]]


def test_a_branch_leaves_several_calls_that_may_be_the_last():
    text = """
        pypto.set_vec_tile_shapes(1)
        def kernel(x):
            if wide:
                pypto.set_vec_tile_shapes(2)
            y = x * 2  # here
        """
    assert in_force(text) == [[2, 1]]


def test_calls_are_followed_into_helpers_and_back_to_each_caller():
    text = """
        def set_up():
            pypto.set_vec_tile_shapes(1)
            set_up()
        def double(x):
            return x * 2  # here
        def twice(x):
            return double(double(x))
        @pypto.jit
        def kernel(x):
            set_up()
            twice(x)
            pypto.set_vec_tile_shapes(2)
            double(x)
        @pypto.jit
        def other_kernel(x):
            pypto.set_vec_tile_shapes(3)
            double(x)
        """
    assert sorted(in_force(text, ran=["k.py:10"])) == [[1], [2]]


def test_the_call_may_be_in_the_kernels_file_and_the_operator_in_another():
    main = "@pypto.jit\ndef kernel(x):\n    pypto.set_vec_tile_shapes(7)\n    k.double(x)\n"
    assert in_force("def double(x):\n    return x * 2  # here", ran=["main.py:2"], main=main) == [[7]]


def call_of(written, before=""):
    source, here = opened(f"{before}\n{written}\ny = x @ x  # here")
    return source.tile_calls_before(here, is_cube="cube" in written)[0][0]


@pytest.mark.parametrize(
    ("before", "sides"),
    [
        ("A, B = 8, 4 * 16", (4, 64)),
        ("B = 8\nA: int = B + 2", (5, 8)),
        ("A = 8\nB = 1\nB = 2", None),
        ("A = 8\nB = knob('B', 2)", None),
        ("A = B\nB = A", None),
    ],
)
def test_arguments_are_worked_out_only_from_constants(before, sides):
    tile = call_of("set_vec_tile_shapes(A // 2, B)", before).tile
    assert (tile and tile.sides) == sides


TODAY, WIDER = Tile.of_sides(True, (64, 64, 64)), Tile.of_sides(True, (64, 64, 128))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("([M, M], K, [N, N], True)", "([M, M], K, [128, 128], True)"),
        ("(M, n=宽,  # 列\n  k=K, enable_split_k=s)", "(M, n=[128, 128],  # 列\n  k=K, enable_split_k=s)"),
        ("(*tiles, enable_split_k=s)", "([64, 64], [64, 64], [128, 128], enable_split_k=s)"),
        ("(*tiles, True)", "([64, 64], [64, 64], [128, 128], True)"),
    ],
)
def test_a_rewritten_call_keeps_all_that_does_not_change(old, new):
    name = "pto.set_cube_tile_shapes"
    call = call_of(name + old)
    assert (call.text, call.rewritten(WIDER, TODAY)) == (name + old, name + new)


@pytest.mark.parametrize("text", ["def (", "\0", "(" * 1000, "x = " + "-" * 100_000 + "1"], ids=range(4))
def test_what_is_no_python_cannot_be_read(text):
    assert not KernelSource(lambda _file: text).can_read("k.py")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", '(pass_options={"merge": {-1: 4}})'),
        ("()", '(pass_options={"merge": {-1: 4}})'),
        ("(debug=d)", '(pass_options={"merge": {-1: 4}}, debug=d)'),
        ('(pass_options={"a": 1})', '(pass_options={"merge": {-1: 4}, "a": 1})'),
        ('(pass_options={"merge": {0: 2}})', '(pass_options={"merge": {-1: 4}})'),
        ("(pass_options=mine())", '(pass_options={**(mine() or {}), "merge": {-1: 4}})'),
    ],
)
def test_an_option_is_set_in_the_decorator(old, new):
    text = "@pypto.jit{}\ndef kernel(x):\n    y = x * 2  # here"
    source, here = opened(text.format(old))
    edit = source.option_edit(here, "merge", {-1: 4})
    assert (edit.source, text.format(old).replace(edit.old, edit.new)) == ("k.py:1", text.format(new))


def test_an_option_in_the_body_wins_over_the_decorators():
    source, here = opened(
        """
        OPTIONS = {"merge": {-1: 2}, "reuse": {-1: 8}}
        @pypto.jit(pass_options=OPTIONS)
        def kernel(x):
            pypto.set_pass_options(merge={-1: 3})
            y = x * 2  # here
            pypto.set_pass_options(merge={-1: 5})
        """
    )
    assert [source.option(here, name).value for name in ("merge", "reuse")] == [{-1: 3}, {-1: 8}]
    assert source.option(here, "other") is None
