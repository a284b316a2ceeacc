import inspect
import json

import pytest

import viewer
from tests.builders import analyses_of, key, span, write_graph, write_json
from tests.core.readers.profiles import kernel, launch, write_trace
from viewer.cli.arguments import parse
from viewer.core.advice.advising import Advice, together
from viewer.core.advice.rule import Fix, Suggestion
from viewer.core.views.format import SavedScaling, encoded, read_view
from viewer.core.whatif.changes import (
    KINDS,
    AddEdge,
    AddMissingEdges,
    EvenStages,
    MoveLayers,
    RemoveEdge,
    ScaleCommunication,
    ScaleDispatch,
    ScaleHost,
    ScaleType,
    SetCores,
    SetSchedulers,
    parse_changes,
)
from viewer.core.whatif.scenario import Scenario

EVERY_KIND = [
    ScaleType("Add", 0.5),
    ScaleHost(2),
    ScaleCommunication(0.25),
    ScaleDispatch(0),
    SetCores("AIC", 24),
    SetSchedulers(3),
    AddEdge("0:1", "0:2"),
    RemoveEdge("0:3", "0:4"),
    AddMissingEdges(),
]
OF_A_JOB = [MoveLayers(3, 2, 1), EvenStages()]
IN_FORMAT_1 = {
    "types": [["Add", 0.5]],
    "selections": [{"title": "two", "tasks": ["0:1", "0:2"], "factor": 3}],
    "host": 2,
    "communication": 0.25,
    "dispatch": 0,
    "cores": {"AIC": 24},
    "added_edges": [["0:1", "0:2"]],
    "removed_edges": [["0:3", "0:4"]],
    "adds_missing_edges": True,
}
IN_FORMAT_2 = [
    {"kind": "selection", "title": "two", "tasks": ["0:1", "0:2"], "factor": 3},
    {"kind": "scale", "name": "Add", "factor": 0.5},
    {"kind": "host", "factor": 2},
    {"kind": "communication", "factor": 0.25},
    {"kind": "dispatch", "factor": 0},
    {"kind": "cores", "type": "AIC", "count": 24},
    {"kind": "schedulers", "count": 3},
    {"kind": "add_edges", "source": "0:1", "target": "0:2"},
    {"kind": "remove_edges", "source": "0:3", "target": "0:4"},
    {"kind": "add_missing_edges"},
]


def test_every_kind_has_a_flag_and_a_keyword():
    flags = "--scale Add=0.5 --host 2 --communication 0.25 --dispatch 0 --cores AIC=24 --schedulers 3"
    flags += " --add-edge 0:1,0:2 --remove-edge 0:3,0:4 --add-missing-edges --move-layers 3,2=1 --even-stages"
    assert parse_changes(vars(parse(["whatif", "--demo", *flags.split()]))) == EVERY_KIND + OF_A_JOB
    assert tuple(map(type, EVERY_KIND + OF_A_JOB)) == KINDS
    keywords = set(inspect.signature(viewer.whatif).parameters) - {"trace", "part"}
    assert keywords - {"only", "workers", "scheduler"} == {kind.__struct_config__.tag for kind in KINDS}


def view_with(folder, version, changes):
    source = {"kind": "predicted", "origin": {"run": 0, "part": "p"}, "changes": changes}
    run = {"id": 1, "source": source, "shapes": {"changes": "1x1x1"}, "parts": [{"name": "p", "what_if": changes}]}
    return write_json(folder / "view.npuscope", {"npuscope_view": version, "inputs": [{"id": 0}], "runs": [run]})


@pytest.mark.parametrize(("version", "changes"), [(1, IN_FORMAT_1), (2, IN_FORMAT_2)])
def test_a_view_holds_every_kind(tmp_path, version, changes):
    (run,) = read_view(view_with(tmp_path, version, changes)).runs
    kinds = [change for change in EVERY_KIND if version > 1 or not isinstance(change, SetSchedulers)]
    assert run.source.changes == run.parts[0].what_if == [SavedScaling("two", ["0:1", "0:2"], 3), *kinds]
    assert run.shapes == {"changes": "1x1x1"}
    saved = [change for change in IN_FORMAT_2 if version > 1 or change["kind"] != "schedulers"]
    assert json.loads(encoded(run.source.changes)) == saved


@pytest.mark.parametrize("changes", [{"host": -1}, {"types": 3}, {"cores": {"AIC": 0}}, {"selections": [7]}])
def test_damaged_changes_of_format_1_are_refused(tmp_path, changes):
    with pytest.raises(viewer.NpuscopeError, match=r"view\.npuscope: it is not a saved view, or it is damaged"):
        read_view(view_with(tmp_path, 1, changes))


def joint_saving_ns(analyses, *remedies):
    prediction = together(
        analyses, [Advice("rule", Suggestion("", Fix("", ""), [change], ""), 0) for change in remedies]
    )
    return prediction.replayed_ns - prediction.predicted_ns


@pytest.fixture
def fork(tmp_path):
    """Task 0 feeds 1 and 2, which share a core, and 3, which has its own. Every delay is 10."""
    times = {0: (0, 0, 100), 1: (0, 110, 210), 2: (0, 220, 320), 3: (1, 110, 160)}
    folder = write_graph(tmp_path / "run", 4, [(0, 1), (0, 2), (0, 3)], times=times)
    return viewer.load(folder, ticks_per_us=1000).analysed().analyses


def test_advice_on_cores_and_on_dispatch_is_replayed_together(fork):
    """Placed anew on two cores, 1 and 2 run side by side and 3 follows. On three, with no delay, 3 runs beside them."""
    assert joint_saving_ns(fork, SetCores("AIV", 3), ScaleDispatch(0)) == (100 + 10 + 100 + 10 + 50) - (100 + 100)


def test_advice_on_the_host_and_on_communication_is_replayed_together(tmp_path):
    """The host works for 200 µs between the two launches, and the second is of a collective that takes 80 µs."""
    collective = span("ncclKernel_AllReduce", 203, 80, 7, 0, cat="kernel", args={"correlation": 2})
    events = [launch(1, 0), kernel(1, 3, 10), launch(2, 200), collective]
    analyses = analyses_of(write_trace(tmp_path / "t.json", events))
    assert joint_saving_ns(analyses, ScaleHost(0.5), ScaleCommunication(0.25)) == 100_000 + 60_000


def test_a_title_gives_the_totals_of_cores_and_edges(fork):
    changes = [AddEdge(key(1), key(3)), SetCores("AIV", 3), ScaleHost(1), ScaleDispatch(2), SetCores("AIV", 4)]
    changes += [AddEdge(key(2), key(3)), RemoveEdge(key(0), key(3))]
    assert Scenario(fork, changes).in_words == "dispatch ×2, 4 AIV, +2 edges, −1 edge"
