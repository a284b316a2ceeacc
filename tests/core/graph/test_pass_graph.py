from itertools import combinations

import pytest

import viewer
from tests.pass_dumps import FUNCTION, LEAF, dump_text, op, write_compilation, write_pass, write_text_dumps
from viewer.core.analysis.pass_changes.texts import LineKind
from viewer.core.graph.diagram import EdgeKind
from viewer.core.graph.pass_graph import MOST_DRAWN_WHOLE
from viewer.core.graph.pass_layout import held_still
from viewer.core.model.pass_dumps import START, PassDumps, PassPlace
from viewer.core.pages.pass_texts import text_after_pass
from viewer.core.workspace.pass_history import history_of
from viewer.core.workspace.pass_trails import trail_of_line, trail_of_operation


def dumps_in(folder):
    return viewer.load(folder).part().tables.get(PassDumps)


def drawn(dumps, name, after, around=None, room=(600, 300)):
    history, function = history_of(dumps), dumps.function(name)
    scenes = history.scenes_beside(function, after, MOST_DRAWN_WHOLE)
    return held_still(history.scene(function, after), scenes, around, room, lambda text, _is_name: 6 * len(text))


@pytest.mark.parametrize("room", [(600, 300), (500, 700)])
def test_no_operation_of_the_real_compilation_moves_or_covers_another(samples, room):
    dumps = dumps_in(samples / "kernels/sim-history")
    for function in dumps.functions:
        places = {}
        for files in function.passes:
            fitted = drawn(dumps, function.name, files.compiler_pass.key, room=room)
            boxes, after = fitted.layout.boxes, history_of(dumps).graphs.get(files.after)
            assert boxes.keys() == fitted.diagram.nodes.keys() >= after.operations.keys()
            assert all(places.setdefault(magic, boxes[magic]) == boxes[magic] for magic in after.operations)
            for a, b in combinations(boxes.values(), 2):
                assert a.x >= b.x + b.width or b.x >= a.x + a.width or a.y >= b.y + b.height or b.y >= a.y + a.height


def test_cards_and_arrows_say_what_the_pass_did(tmp_path):
    dumps = dumps_in(write_compilation(tmp_path))
    diagram = drawn(dumps, FUNCTION, "MergeViewAssemble").diagram
    names = {node: diagram.nodes[node].lines[0] for node in diagram.nodes if isinstance(node, int)}
    assert names == {14: "+ VIEW", 11: "MUL", 12: "ASSEMBLE", 10: "\u2212 VIEW", 13: "\u2212 VIEW"}
    removed = {ends for ends, edge in diagram.edges.items() if edge.kind is EdgeKind.ABSENT}
    assert removed == {(("in", 1), 10), (10, 13), (13, 11)}
    assert drawn(dumps, FUNCTION, "GenerateMoveOp").diagram.nodes[14].lines == ("~ COPY_IN", "8×16 FP32 UB", "was VIEW")


def test_a_set_stands_under_the_operation_before_it_and_a_wait_over_the_next(tmp_path):
    fitted = drawn(dumps_in(write_compilation(tmp_path)), LEAF, "InsertSync")
    copy, multiply, flag, wait = (fitted.layout.boxes[magic] for magic in (14, 11, 15, 16))
    assert (flag.x, wait.x, flag.y > copy.y, wait.y < multiply.y) == (copy.x, multiply.x, True, True)
    assert fitted.diagram.nodes[15].lines == ("+ SYNC_SRC MTE2→V",)


def test_a_large_function_is_drawn_around_its_change_or_the_selection(tmp_path):
    chain = [op(magic, "ABS", [magic], [magic + 1]) for magic in range(2000)]
    write_pass(
        tmp_path,
        1,
        "Edit",
        dump_text(chain),
        dump_text([*chain[:1500], op(1500, "EXP", [1500], [1501]), *chain[1501:]]),
    )
    dumps = dumps_in(tmp_path)
    for around, middle in ((None, 1500), (300, 300)):
        diagram = drawn(dumps, FUNCTION, "Edit", around).diagram
        assert set(range(middle - 59, middle + 60)) <= diagram.nodes.keys()
        assert diagram.caption.startswith("120 of 2,000")


def test_steps_skip_the_passes_that_change_nothing_and_stop_at_the_ends(tmp_path):
    dumps = dumps_in(write_compilation(tmp_path))

    def after(name, start, by):
        return history_of(dumps).step(dumps.function(name), PassPlace(name, start), by).after

    forwards = ["ExpandFunction", "MergeViewAssemble", "GenerateMoveOp", "GenerateMoveOp"]
    assert [after(FUNCTION, START, by) for by in (1, 2, 3, 4)] == forwards
    assert [after(FUNCTION, "InsertSync", -by) for by in (1, 2, 3, 4, 5)] == [*forwards[2::-1], START, START]
    assert after(LEAF, "InsertSync", -5) == "SubgraphToFunction"


def test_an_operation_is_followed_from_its_leaf_back_into_the_tile_graph(tmp_path):
    dumps = dumps_in(write_compilation(tmp_path))

    def trail(name, magic):
        events = trail_of_operation(dumps, dumps.function(name), magic)
        return [(event.key, event.after and event.after.opcode) for event in events]

    copy = [("MergeViewAssemble", "VIEW"), ("GenerateMoveOp", "COPY_IN"), ("SubgraphToFunction", "COPY_IN")]
    assert trail(LEAF, 14) == copy
    assert trail(LEAF, 15) == [("InsertSync", "SYNC_SRC")]
    assert trail(FUNCTION, 1) == [(START, "MUL"), ("ExpandFunction", None)]


def test_a_damaged_dump_makes_the_trail_uncertain_and_not_wrong(tmp_path):
    next(write_compilation(tmp_path).glob("Pass_02*/After*")).write_text("{")
    dumps = dumps_in(tmp_path)
    made, moved = trail_of_operation(dumps, dumps.function(FUNCTION), 14)
    assert (made.before, made.after.opcode, made.is_certain, moved.key) == (None, "VIEW", False, "GenerateMoveOp")


def test_a_source_line_is_followed_across_the_levels(tmp_path):
    dumps = dumps_in(write_compilation(tmp_path))
    assert [dict(event.opcodes) for event in trail_of_line(dumps, dumps.function(FUNCTION), "scale.py:5")] == [
        {"MUL": 1},
        {"VIEW": 2, "MUL": 1, "ASSEMBLE": 1},
        {"MUL": 1, "ASSEMBLE": 1},
        {"MUL": 1, "COPY_OUT": 1},
    ]


def test_a_changed_line_of_text_has_the_words_that_differ_marked(tmp_path):
    dumps = dumps_in(write_text_dumps(tmp_path))
    lines = text_after_pass(dumps, dumps.function("scale"), "Simplify#2")
    marked = [(line.kind, [line.text[begin:end] for begin, end in line.marked]) for line in lines[-2:]]
    assert marked == [(LineKind.REMOVED, ["1 + 1"]), (LineKind.ADDED, ["2"])]
    assert {line.kind for line in text_after_pass(dumps, dumps.function("main"), "Simplify")} == {LineKind.KEPT}
