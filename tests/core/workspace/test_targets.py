import pickle

import numpy as np

from tests.builders import key, opened_workspace, span, write_graph, write_json
from viewer.core.demo.files import write_demo
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.workspace.history import History
from viewer.core.workspace.pointing import selection_at, target_of
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import Target


def analysed(path):
    return opened_workspace(path).shown_parts()[0].analysed


def fields(selection):
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in vars(selection).items()}


def test_every_kind_of_selection_comes_back_from_its_target(tmp_path):
    demo = analysed(write_demo(tmp_path / "run"))
    part = demo.part
    levels = (Level.ROOT, Level.INSTANCE, Level.TYPE, Level.TASK)
    selections = [
        Selection(),
        Selection.of_task(part, 7),
        Selection.of_task(part, 7, Viewpoint(Level.PATHS, 7, 90)),
        Selection.of_slice(part, 40, gap=(1, 2)),
        Selection.of_finding(demo.report, 2),
        Selection(tasks=np.array([9, 4, 200]), title="Some", viewpoint=Viewpoint(Level.CHAIN)),
        *(Selection.at(demo.analyses, Viewpoint(level, 2)) for level in levels),
    ]
    for selection in selections:
        target = pickle.loads(pickle.dumps(target_of(demo, selection)))
        assert target == target_of(demo, selection)
        assert fields(selection_at(demo, target, Viewpoint())) == fields(selection)


def test_slices_that_look_alike_are_told_apart(tmp_path):
    name_lane = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": "t"}} for tid in (1, 2)]
    instants = [{"ph": "i", "name": "x", "pid": 1, "tid": tid, "ts": 5} for tid in (1, 1, 2, 2)]
    trace = analysed(write_json(tmp_path / "t.json", [*name_lane, *instants, span("a", 0, 9)]))
    rows = range(len(trace.part.slices))
    targets = [target_of(trace, Selection.of_slice(trace.part, row)) for row in rows]
    assert [selection_at(trace, target, Viewpoint()).slice for target in targets] == list(rows)


def test_a_target_holds_when_rows_have_moved(tmp_path):
    before = analysed(write_graph(tmp_path, 5, []))
    one, some = (
        target_of(before, selection)
        for selection in (Selection.of_task(before.part, 3), Selection(tasks=np.array([0, 4])))
    )
    header, _, *rest = (tmp_path / "dyn_topo.txt").read_text().splitlines(keepends=True)
    (tmp_path / "dyn_topo.txt").write_text("".join([header, *rest]))
    after = analysed(tmp_path)
    assert after.part.tasks.key(selection_at(after, one, Viewpoint()).task) == key(3)
    assert after.part.tasks.keys_of(selection_at(after, some, Viewpoint()).tasks) == [key(4)]


def test_history_forgets_a_closed_run():
    history = History()
    for run in "abac":
        history.visit(Target(run, "main"))
    history.forget(lambda target: target.run == "b")
    assert (history.back(), history.can_go_back, history.forward()) == (Target("a", "main"), False, Target("c", "main"))
