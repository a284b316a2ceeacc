"""The user names the kernel that starts an iteration or a layer."""

import json

import pytest

import viewer
from tests.builders import messages, write_rank
from tests.core.analysis.structure.synthetic import EMBEDDING, HEAD, counts, labels_of, plain, stack, write_model

UNLIKE_BLOCKS = ["Sab", "Scdef", "Sgh", "Sijk"]


def test_iterations_start_at_the_named_kernel_in_place_of_the_marked_ones(tmp_path):
    labels = labels_of(tmp_path, plain("xSabSabSabS", step=3), iteration_start="S")
    assert labels.iteration.tolist() == [-1, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3]
    assert [(one.number, one.is_whole) for one in labels.iterations] == [(1, True), (2, True), (3, True), (4, False)]


def test_layers_that_repeat_nothing_start_at_the_named_kernel(tmp_path):
    kernels = (plain("p") + stack(UNLIKE_BLOCKS)) * 3
    assert counts(labels_of(tmp_path, kernels)) == (3, [])
    labels = labels_of(tmp_path, kernels, layer_start="S")
    assert counts(labels) == (3, [4])
    assert labels.layer.tolist() == [kernel.layer for kernel in kernels]


@pytest.mark.parametrize("starts", [{}, {"iteration_start": "GatherV2"}])
def test_the_last_layer_ends_before_the_head(tmp_path, starts):
    kernels = (plain(EMBEDDING) + stack(["Sa"] * 5) + plain(HEAD)) * 2
    labels = labels_of(tmp_path, kernels, layer_start="S", **starts)
    assert counts(labels) == (2, [5])
    assert labels.layer.tolist() == [kernel.layer for kernel in kernels]


def test_a_final_norm_with_the_same_name_starts_no_layer(tmp_path):
    kernels = (plain("pq") + stack(["Nabcde"] * 5) + plain("Nrs")) * 2
    assert labels_of(tmp_path, kernels, layer_start="N").layer.tolist() == [kernel.layer for kernel in kernels]


def test_what_was_taken_for_iterations_can_be_layers(tmp_path):
    assert counts(labels_of(tmp_path, plain("Sabcd" * 6))) == (6, [])
    assert counts(labels_of(tmp_path, plain("Sabcd" * 6), layer_start="S")) == (1, [6])


def test_the_command_line_takes_both(tmp_path, cli):
    path = write_model(tmp_path, (plain("p") + stack(UNLIKE_BLOCKS)) * 3 + plain("p") + stack(UNLIKE_BLOCKS[::-1]))
    structure = json.loads(cli("summary", path, "--json", "--iteration-start", "p", "--layer-start", "S")[1])[
        "structure"
    ]
    assert (structure["iterations"], structure["layers"]) == (4, [4])


@pytest.mark.parametrize("keyword", ["iteration_start", "layer_start"])
def test_a_name_that_matches_nothing_is_refused(tmp_path, keyword):
    path = write_model(tmp_path, plain(HEAD))
    with pytest.raises(viewer.NpuscopeError, match=r"csv: no kernel has the name or type 'rmsnorm'; .* is 'RmsNorm'"):
        viewer.load(path, **{keyword: "rmsnorm"})


def test_a_rank_without_that_kernel_gets_a_note(tmp_path):
    write_rank(tmp_path / "first", 0, ("Embedding", 0, 5), ("MatMul", 5, 5))
    write_rank(tmp_path / "second", 1, ("MatMul", 5, 5))
    notes = messages(viewer.load(tmp_path, iteration_start="Embedding"))
    assert "rank1 has no kernel 'Embedding'" in notes
    assert "rank0 has no kernel" not in notes
