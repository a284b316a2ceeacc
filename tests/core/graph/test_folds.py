from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import analyses_of, write_graph
from tests.oracles import descendants, graphs
from viewer.core.checks.registry import run_checks
from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.fitting import fit_to_room
from viewer.core.graph.folds import FoldPlan
from viewer.core.graph.viewpoints import diagram_at
from viewer.core.graph.walking import legible_view

SMALL_PANE, USUAL_PANE, WHOLE_WINDOW = (460, 190), (605, 280), (1900, 900)


def groups(named_times, edges):
    diagram = Diagram()
    for number, (name, time) in enumerate(named_times):
        diagram.add(Node(number, NodeKind.GROUP, (name,), np.array([number]), time=time))
    for edge in edges:
        diagram.connect(*edge)
    return diagram


def fully_folded(diagram, faulty=()):
    plan = FoldPlan(diagram, faulty)
    return plan.folded(len(plan.folds), ())


def contents(diagram):
    return sorted(node.tasks.tolist() for node in diagram.nodes.values())


def fitted(folder, room, viewpoint=None, **options):
    analyses, options = analyses_of(folder), DiagramOptions(**options)
    on_chain = np.isin(np.arange(len(analyses.part.tasks)), analyses.chain.tasks if analyses.chain else [])
    whole = diagram_at(viewpoint or Viewpoint(), analyses, run_checks(analyses), options, on_chain)
    return fit_to_room(whole, analyses, on_chain, (), options, room, lambda line, _is_name: 6.5 * len(line))


@given(graphs(), st.data())
def test_no_fold_claims_a_false_dependency_or_a_cycle_whichever_are_opened(graph, data):
    count, edges = graph
    names = st.sampled_from(["norm", "norm_0", "norm_1", "q_seed", "k_seed", "matmul"])
    nodes = data.draw(st.lists(st.tuples(names, st.sampled_from([1, 2, 30, 5000])), min_size=count, max_size=count))
    plan = FoldPlan(groups(nodes, edges), ())
    opened = [fold.id for fold in plan.folds if data.draw(st.integers(0, 3)) == 0]
    shown = plan.folded(data.draw(st.integers(0, len(plan.folds))), opened)

    ids, reached = list(shown.nodes), descendants(count, edges)
    drawn = descendants(len(ids), [(ids.index(source), ids.index(target)) for source, target in shown.edges])
    members = [set(node.tasks.tolist()) for node in shown.nodes.values()]
    assert sorted(task for tasks in members for task in tasks) == list(range(count))
    for one, sources in enumerate(members):
        after = set().union(*(reached[task] for task in sources))
        assert drawn[one] == {other for other, targets in enumerate(members) if other != one and after & targets}


def test_siblings_on_separate_paths_stay_apart():
    nodes = [("q", 100), ("k", 100), ("norm_0", 100), ("norm_1", 100), ("rope", 100), ("cache", 100)]
    assert len(fully_folded(groups(nodes, [(0, 2), (2, 4), (1, 3), (3, 5)])).nodes) == 6


def test_a_slow_sibling_and_one_with_a_finding_stay_in_view():
    nodes = [("load", 900), *((f"norm_{n}", 100) for n in range(4)), ("norm_4", 900)]
    assert contents(fully_folded(groups(nodes, [(0, n) for n in range(1, 6)]), faulty=[2])) == [
        [0],
        [1, 3, 4],
        [2],
        [5],
    ]


def test_a_small_step_joins_only_a_node_that_its_arrows_are_true_of():
    shown = fully_folded(groups([("q", 500), ("k", 400), ("norm", 20), ("rope", 900)], [(0, 2), (1, 2), (2, 3)]))
    assert [node.lines for node in shown.nodes.values()] == [("q",), ("k",), ("rope", "900 ns", "+1 other")]


def test_a_real_layer_folds_its_siblings_and_opens_them(samples):
    folder = samples / "pypto/simpler-decode"
    nodes = fitted(folder, WHOLE_WINDOW).diagram.nodes.values()
    folds = {node.lines[:2]: node.id for node in nodes if node.members}
    assert set(folds) == {("qk_norm", "×8"), ("residual_rms_cast", "×5"), ("*_seed", "×7")}
    opened = fitted(folder, WHOLE_WINDOW, expanded=(folds["qk_norm", "×8"],)).diagram.nodes.values()
    assert len(opened) == len(nodes) + 7
    assert len(fitted(folder, WHOLE_WINDOW, folds=False).diagram.nodes) == len(nodes) + 7 + 4 + 6


@pytest.mark.parametrize("room", [SMALL_PANE, USUAL_PANE])
def test_a_real_layer_fits_and_a_taller_card_took_longer(samples, room):
    shown = fitted(samples / "pypto/simpler-decode", room)
    boxes, by_time = shown.layout.boxes, sorted(shown.diagram.nodes.values(), key=lambda node: node.time)
    assert shown.layout.scale_in(room) >= 0.85
    assert all(boxes[one.id].height < boxes[other.id].height for one, other in pairwise(by_time))
    assert sum(len(node.tasks) for node in by_time) == 426


def test_a_long_chain_runs_forwards_and_is_read_from_its_start(tmp_path):
    layout = fitted(write_graph(tmp_path, 40, list(pairwise(range(40)))), SMALL_PANE, Viewpoint(Level.TYPE, 0)).layout
    assert all(layout.boxes[one].x < layout.boxes[other].x for one, other in pairwise(range(40)))
    x, _y, scale = legible_view(layout, SMALL_PANE, [0])
    assert scale >= 0.85
    assert -20 < x - SMALL_PANE[0] / 2 / scale <= 0


def test_only_the_steps_of_the_critical_path_are_marked_and_they_pass_through_hubs(tmp_path):
    """0 → hub 1 → 2 → 4 is the path. 3 is quick, and the edge from 0 to 4 joins two of its tasks but is no step."""
    times = {0: (0, 0, 100), 2: (1, 100, 400), 3: (0, 100, 150), 4: (2, 400, 500)}
    folder = write_graph(tmp_path, 5, [(0, 1), (1, 2), (2, 4), (0, 3), (3, 4), (0, 4)], hubs=[1], times=times)
    shown = fitted(folder, WHOLE_WINDOW, Viewpoint(Level.PATHS, 0, 4)).diagram
    assert shown.critical == {0, 1, 2, 4, (0, 1), (1, 2), (2, 4)}
