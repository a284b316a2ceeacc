"""A profile's model in the graph. The expected values are from the samples' notes."""

import numpy as np
import pytest

from tests.builders import analyses_of, write_kernels
from viewer.core.analysis.timeline.names import by_name
from viewer.core.graph.diagram import DiagramOptions, Level, NodeKind, Viewpoint
from viewer.core.graph.viewpoints import breadcrumb, diagram_at
from viewer.core.model.tasks import Role
from viewer.core.workspace.interval_tracks import structure_tracks
from viewer.core.workspace.selection import Selection

MODELS = [
    "models/hf-qwen1.5-0.5b.json.gz",
    "models/resnet18-ddp-recompute.json.gz",
    "models/mindspore-alexnet-graph",
    "models/vllm-gptoss/decode.json.gz",
    "msprof/pt-level2",
]


def diagram(analyses, viewpoint, **options):
    return diagram_at(viewpoint, analyses, None, DiagramOptions(**options), None)


def test_a_stack_leads_to_its_median_layer_and_that_to_its_modules(samples):
    analyses = analyses_of(samples / "models/sglang-qwen3-8b/prefill.json.gz")
    (stack,) = (node for node in diagram(analyses, Viewpoint()).nodes.values() if node.lines[0] == "Layers ×36")
    assert (len(stack.tasks), analyses.part.tasks.busy_ns[stack.tasks].sum()) == (36 * 14, 491_972_778)
    layer = diagram(analyses, stack.inside)
    assert layer.note == "one prefill layer, median of 36"
    sizes = {node.lines[0]: len(node.tasks) for node in layer.nodes.values()}
    assert (sizes["Qwen3Attention"], sizes["Qwen2MLP"]) == (324 // 36, 108 // 36)
    in_layer, tasks = np.concatenate([node.tasks for node in layer.nodes.values()]), analyses.part.tasks
    lengths_ns = tasks.end_ns[stack.tasks[13::14]] - tasks.start_ns[stack.tasks[::14]]
    assert tasks.end_ns[in_layer].max() - tasks.start_ns[in_layer].min() == np.sort(lengths_ns)[17]


def test_a_phase_has_one_time_in_the_graph_on_its_track_and_in_the_table(samples):
    analyses = analyses_of(samples / "msprof/pt-level2")
    phases = structure_tracks(analyses)[1]
    cards = [node for node in diagram(analyses, Viewpoint()).nodes.values() if len(node.groups)]
    assert [node.lines[0] for node in cards] == ["Forward", "Backward", "Optimizer"]
    for node in cards:
        assert node.time == analyses.group_times.time_ns[node.groups[0]]
        on_track_ns = (phases.end_ns - phases.start_ns)[phases.group == node.groups[0]].sum()
        assert on_track_ns == pytest.approx(node.time, rel=0.05)


@pytest.mark.parametrize("sample", MODELS)
def test_each_picture_holds_each_task_of_its_group_once(samples, sample):
    analyses = analyses_of(samples / sample)
    for place in range(len(analyses.peers)):
        selection = Selection.of_groups(analyses, analyses.peers.groups[place][:1])
        shown = diagram(analyses, selection.viewpoint)
        working = selection.tasks[analyses.part.tasks.role[selection.tasks] != Role.WAIT]
        held = np.concatenate([node.tasks for node in shown.nodes.values()])
        assert np.sort(held[analyses.part.tasks.role[held] != Role.WAIT]).tolist() == working.tolist()
        for node in (node for node in shown.nodes.values() if node.members):
            assert diagram(analyses, selection.viewpoint, expanded=(node.id,)).nodes.keys() != shown.nodes.keys()
        at_task = Viewpoint(Level.TASK, int(working[-1]))
        assert at_task.subject in diagram(analyses, at_task).nodes
        assert selection.viewpoint in [viewpoint for _title, viewpoint in breadcrumb(analyses, at_task)]


@pytest.mark.parametrize("sample", MODELS)
def test_the_bars_of_a_track_never_overlap(samples, sample):
    for track in structure_tracks(analyses_of(samples / sample)):
        assert (np.diff(np.column_stack([track.start_ns, track.end_ns]).ravel()) >= 0).all()


def test_a_steps_bar_leaves_out_the_wait_that_its_time_leaves_out(samples):
    """The step's range lasts 465 ms on the host, and its kernels 9.8 ms."""
    step, phase, _layers = structure_tracks(analyses_of(samples / "models/sglang-qwen3-8b/decode.json.gz"))
    for track in (step, phase):
        assert 9_765_437 <= (track.end_ns - track.start_ns).sum() < 11_000_000


def test_kernels_with_no_structure_go_by_type(tmp_path):
    kernels = [(f"Op{number}", 100 * number, 1 + number) for number in range(45)]
    nodes = list(
        diagram(analyses_of(write_kernels(tmp_path / "kernel_details.csv", *kernels)), Viewpoint()).nodes.values()
    )
    assert [node.time for node in nodes[:2]] == [45_000, 44_000]
    assert (nodes[-1].kind, nodes[-1].lines) == (NodeKind.MORE, ("+35 more",))


def test_a_task_with_a_cube_and_a_vector_kernel_is_named_after_both(samples):
    names = by_name(analyses_of(samples / "pypto/simpler-decode").part).numbers
    assert [name for name in names if name.startswith("fa_fused")] == ["fa_fused"]
