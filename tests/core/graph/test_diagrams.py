from itertools import combinations

import numpy as np
from hypothesis import given

from tests.builders import analyses_of, write_batches, write_cell_accesses, write_deps, write_graph
from tests.oracles import descendants, graphs
from viewer.core.checks.registry import run_checks
from viewer.core.graph.diagram import ALL, DiagramOptions, EdgeKind, Level, NodeKind, Viewpoint
from viewer.core.graph.layout import lay_out
from viewer.core.graph.nodes import remove_redundant_edges
from viewer.core.graph.sizing import CardStyle
from viewer.core.graph.viewpoints import diagram_at, is_worth_showing

STYLE = CardStyle(lambda line, _is_name: 7 * len(line))
WHOLE = {
    "upstream": ALL,
    "downstream": ALL,
    "expanded": tuple(f"{side} {n}" for side in ("upstream", "downstream") for n in range(12)),
}


def diagram(folder, place, notable=(), **options):
    analyses = analyses_of(folder)
    return diagram_at(
        place,
        analyses,
        run_checks(analyses),
        DiagramOptions(**options),
        np.isin(np.arange(len(analyses.part.tasks)), notable),
    )


def test_depth_is_separate_for_each_side(tmp_path):
    write_graph(tmp_path, 7, [(n, n + 1) for n in range(6)])
    assert set(diagram(tmp_path, Viewpoint(Level.TASK, 3), upstream=1, downstream=2).nodes) == {2, 3, 4, 5}
    assert set(diagram(tmp_path, Viewpoint(Level.TASK, 3), upstream=ALL, downstream=0).nodes) == {0, 1, 2, 3}


def test_a_wide_fan_out_becomes_a_node_that_expands(tmp_path):
    write_graph(tmp_path, 3001, [(0, n) for n in range(1, 3001)])
    folded = diagram(tmp_path, Viewpoint(Level.TASK, 0), notable=[2999])
    (more,) = (node for node in folded.nodes.values() if node.kind is NodeKind.MORE)
    assert (more.lines, 2999 in folded.nodes, (0, more.id) in folded.edges) == (("+2,992 more",), True, True)
    assert diagram(tmp_path, Viewpoint(Level.TASK, 0), expanded=(more.id,)).nodes[more.id].lines == ("+2,984 more",)


@given(graphs())
def test_hiding_hubs_and_redundant_edges_keeps_what_reaches_what(tmp_path, graph):
    count, edges = graph
    hubs = range(1, count, 3)
    shown = diagram(
        write_graph(tmp_path, count, edges, hubs=hubs),
        Viewpoint(Level.TASK, 0),
        hide_hubs=True,
        **WHOLE,
    )
    remove_redundant_edges(shown)
    reached, drawn = descendants(count, edges), descendants(count, list(shown.edges))
    assert set(shown.nodes) == {
        t for t in range(count) if t not in hubs and (t == 0 or t in reached[0] or 0 in reached[t])
    }
    assert all(drawn[task] == reached[task] & set(shown.nodes) for task in shown.nodes)
    assert not any(b in drawn[middle] for a, b in shown.edges for middle in drawn[a])


@given(graphs())
def test_paths_between_holds_exactly_the_tasks_on_a_path(tmp_path, graph):
    count, edges = graph
    reached = descendants(count, edges)
    inner = {t for t in range(count) for a, b in ((0, 1), (1, 0)) if t in reached[a] and b in reached[t]}
    assert set(diagram(write_graph(tmp_path, count, edges), Viewpoint(Level.PATHS, 0, 1)).nodes) == {0, 1} | inner


def test_a_witness_has_the_nearest_common_ancestor_and_the_absent_edge(tmp_path):
    edges = [(0, 1), (1, 2), (1, 3), *((n, n + 1) for n in range(3, 12))]
    write_cell_accesses(write_graph(tmp_path, 13, edges), [(2, "W", 0), (12, "W", 0)])
    shown = diagram(tmp_path, Viewpoint(Level.WITNESS, 0))
    kinds = {edge: drawn.kind for edge, drawn in shown.edges.items() if drawn.kind is not EdgeKind.RECORDED}
    assert (set(shown.nodes), kinds) == ({1, 2, 3, 11, 12}, {(3, 11): EdgeKind.INDIRECT, (2, 12): EdgeKind.ABSENT})
    assert shown.edges[3, 11].label == "via 7 tasks"


def test_types_fold_with_counts_and_bundles(samples):
    shown = diagram(samples / "pypto/static-attention", Viewpoint(), by_type=True)
    assert [node.lines[1] for node in shown.nodes.values()] == ["×16", "×16", "×4"]
    assert [edge.count for edge in shown.edges.values()] == [64, 16]


def test_types_stay_connected_with_hubs_hidden(samples):
    shown = diagram(samples / "pypto/sim-pipeline", Viewpoint(), by_type=True, hide_hubs=True)
    names = [tuple(shown.nodes[end].lines[0].split()[0] for end in edge) for edge in shown.edges]
    assert names == [("rmsnorm", "proj"), ("proj", "softmax")]


def test_without_dependencies_every_edge_is_marked_inferred(samples):
    in_no_module = np.flatnonzero(analyses_of(samples / "msprof/pt-level2").structure.labels.module.equals(""))
    shown = diagram(samples / "msprof/pt-level2", Viewpoint(Level.TASK, int(in_no_module[5])))
    assert {edge.kind for edge in shown.edges.values()} == {EdgeKind.INFERRED}
    assert {edge.label for edge in shown.edges.values()} == {"stream", "calls", "launch"}


@given(graphs() | graphs(cyclic=True))
def test_layout_keeps_nodes_apart_and_acyclic_edges_running_right(tmp_path, graph):
    count, edges = graph
    shown = diagram(write_graph(tmp_path, count, edges), Viewpoint(Level.TYPE, 0))
    for room in ((200, 900), (500, 300), (5000, 3000)):
        layout = lay_out(shown, room, STYLE)
        assert (len(layout.boxes), set(layout.routes)) == (count, set(edges))
        for a, b in combinations(layout.boxes.values(), 2):
            assert a.x + a.width <= b.x or b.x + b.width <= a.x or a.y + a.height <= b.y or b.y + b.height <= a.y
    if not any(task in reached for task, reached in enumerate(descendants(count, edges))):
        assert all(layout.boxes[a].x + layout.boxes[a].width < layout.boxes[b].x for a, b in edges)


def test_a_diagram_is_worth_showing_only_with_edges_launches_or_a_model(samples):
    def worth(folder):
        analyses = analyses_of(samples / folder)
        return [is_worth_showing(analyses, Viewpoint(level)) for level in (Level.RUN, Level.TASK)]

    assert worth("pypto/sim-attention") == [True, True]
    assert worth("msprof/pt-level2") == [True, True]
    assert worth("chrome/clang19-time-trace.json") == [False, False]


def test_types_that_take_turns_say_so(tmp_path):
    file = write_deps(tmp_path, [[], [], []], [(0, 1), (1, 2)]) / "deps.json"
    file.write_text(file.read_text().replace("[-1, 2, -1]", "[-1, 0, -1]"))  # the last task runs the first's kernel
    assert "take turns" in diagram(tmp_path, Viewpoint(), by_type=True).caption


def test_a_roots_view_has_stubs_for_the_edges_that_leave_it(tmp_path):
    folder = write_graph(tmp_path, 12, [(0, 1), *((1, other) for other in range(2, 12))])
    shown = diagram(folder, Viewpoint(Level.INSTANCE, 1))
    stubs = {node.lines[0]: node.inside for node in shown.nodes.values() if node.kind is NodeKind.STUB}
    assert stubs == {
        "from root 0 #0": Viewpoint(Level.INSTANCE, 0),
        **{f"to root 0 #{other}": Viewpoint(Level.INSTANCE, other) for other in range(2, 8)},
    }
    assert (shown.nodes["to"].lines, sum(edge.count for edge in shown.edges.values())) == (("+4 more",), 11)


def test_a_type_with_one_task_opens_on_its_neighbours(tmp_path):
    folder = write_deps(tmp_path, [[], [], []], [(0, 1), (1, 2)])
    middle = int(analyses_of(folder).part.tasks.op_type.ids[1])
    assert set(diagram(folder, Viewpoint(Level.TYPE, middle)).edges) == {(0, 1), (1, 2)}


def test_batches_are_framed_and_join_the_chain(tmp_path):
    folder = write_batches(tmp_path, 130)
    assert list(lay_out(diagram(folder, Viewpoint()), (600, 280), STYLE).frames) == ["Batch 0", "Batch 1"]
    for viewpoint in (Viewpoint(Level.CHAIN), Viewpoint(Level.TASK, 1)):
        assert diagram(folder, viewpoint).edges[0, 1].label.startswith("batch before")
