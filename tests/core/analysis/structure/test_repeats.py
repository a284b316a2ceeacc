"""Structure that is inferred from a bare table of kernels, on synthetic models."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viewer
from tests.core.analysis.structure import synthetic
from tests.core.analysis.structure.synthetic import (
    ATTENTION,
    BACKWARD,
    EMBEDDING,
    EXPERTS,
    HEAD,
    LAYER,
    MLP,
    Kernel,
    Names,
    counts,
    labels_of,
    plain,
    stack,
    write_model,
)
from tests.core.pages.reading import text_of
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.repeats.matching import common_length
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.summary import summary_page


def forward(layers, **fields):
    return plain(EMBEDDING, **fields) + stack(layers, **fields) + plain(HEAD, **fields)


def attending_with(kernel):
    return [kernel if name == "FlashAttentionScore" else name for name in LAYER]


def phase_by_iteration(labels):
    return [set(labels.phase[labels.iteration == place].tolist()) for place in range(len(labels.iterations))]


@pytest.mark.parametrize("model", synthetic.MODELS)
@pytest.mark.parametrize("is_invented", [True, False])
@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), size=st.integers(2, 100), runs=st.integers(1, 6))
def test_iterations_and_layers_are_counted(tmp_path_factory, model, is_invented, seed, size, runs):
    kernels, *expected = model(Names(random.Random(seed), is_invented), size, runs)
    labels = labels_of(tmp_path_factory.mktemp("model"), kernels)
    assert list(counts(labels)) == expected
    if model is synthetic.uniform:
        assert labels.layer.tolist() == [kernel.layer for kernel in kernels]


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_the_common_length_is_that_of_the_textbook_table(one, other):
    row = [0] * (len(other) + 1)
    for letter in one:
        above = row[:]
        for place, theirs in enumerate(other):
            row[place + 1] = above[place] + 1 if letter == theirs else max(above[place + 1], row[place])
    assert common_length(one, other) == row[-1]


def test_modules_are_named_within_and_around_the_layers(tmp_path):
    labels = labels_of(tmp_path, forward([LAYER, *[ATTENTION + EXPERTS] * 5]))
    attention = ["norm", *["attention"] * 4, "norm"]
    layers = [*attention, *["mlp"] * 4, *[*attention, *["moe"] * 7] * 5]
    assert labels.module.tolist() == labels.path.tolist() == ["embedding", *layers, "head", "head", "sampling"]
    assert labels.inferred == {Tier.ITERATION, Tier.LAYER, Tier.MODULE}
    assert set(labels.phase.tolist()) == {-1}


def test_a_layer_starts_at_its_norm_although_the_prologue_ends_as_a_layer_does(tmp_path):
    kernels = plain(["GatherV2", "Add"]) + stack([LAYER] * 4) + plain(HEAD)
    assert labels_of(tmp_path, kernels * 2).layer.tolist() == [kernel.layer for kernel in kernels * 2]


@pytest.mark.parametrize("order", ["FFBB", "FBFB"])
@pytest.mark.parametrize("recomputes", [False, True])
def test_training_has_phases_and_backward_layers_have_their_forward_numbers(tmp_path, order, recomputes):
    passes = {"F": [(name, Phase.FORWARD, -1) for name in EMBEDDING], "B": []}
    passes["F"] += [(name, Phase.FORWARD, layer) for layer in range(3) for name in LAYER]
    passes["F"] += [(name, Phase.FORWARD, -1) for name in ("RmsNorm", "MatMulV3", "Exp", "ReduceSum", "Log")]
    passes["B"] += [(name, Phase.BACKWARD, -1) for name in ("OnesLike", "Mul", "MatMulV2", "RmsNormGrad")]
    for layer in (2, 1, 0):
        passes["B"] += [(name, Phase.RECOMPUTE, layer) for name in LAYER * recomputes]
        passes["B"] += [(name, Phase.BACKWARD, layer) for name in BACKWARD]
    passes["B"] += [("EmbeddingDenseGrad", Phase.BACKWARD, -1)]
    rows = [(*row, order[:turn].count(kind)) for turn, kind in enumerate(order) for row in passes[kind]]
    rows += [(name, Phase.OPTIMIZER, -1, 0) for name in ["LpNormV2", "Pows", "Add"] * 9 + ["ApplyAdamW"] * 9]
    names, phases, layers, microbatches = map(list, zip(*rows * 2, strict=True))
    labels = labels_of(tmp_path, plain(names))
    assert counts(labels) == (2, [3])
    assert labels.layer.tolist() == layers
    assert labels.phase.tolist() == phases
    assert labels.microbatch.tolist() == microbatches
    assert set(labels.module.take([name == "SwiGluGrad" for name in names]).tolist()) == {"mlp"}
    assert set(labels.module.take([name == "Exp" for name in names]).tolist()) == {"loss"}


def test_prefill_and_decode_are_told_by_their_attention(tmp_path):
    prefill, decode = attending_with("PromptFlashAttention"), attending_with("IncreFlashAttention")
    mixed = [*prefill[:3], "IncreFlashAttention", *prefill[3:]]
    labels = labels_of(tmp_path, [one for layer in (prefill, decode, mixed, decode) for one in forward([layer] * 4)])
    assert counts(labels) == (4, [4])
    assert phase_by_iteration(labels) == [{Phase.PREFILL}, {Phase.DECODE}, {Phase.MIXED}, {Phase.DECODE}]


@pytest.mark.parametrize(
    ("tokens", "phases"), [((900, 8, 7), [Phase.PREFILL, Phase.DECODE, Phase.DECODE]), ((900, 500, 700), [-1] * 3)]
)
def test_prefill_and_decode_are_told_by_their_tokens(tmp_path, tokens, phases):
    kernels = [kernel for count in tokens for kernel in forward([LAYER] * 3, shapes=f"{count},64;64,64")]
    assert phase_by_iteration(labels_of(tmp_path, kernels)) == [{phase} for phase in phases]


def test_a_marked_prefill_with_fewer_kernels_than_a_decode_is_whole(tmp_path):
    decode = [*attending_with("IncreFlashAttention"), "Cast"]
    kernels = forward([attending_with("PromptFlashAttention")] * 4, step=1)
    kernels += [one for step in (2, 3, 4) for one in [Kernel("Range", step=step), *forward([decode] * 4, step=step)]]
    assert counts(labels_of(tmp_path, kernels)) == (4, [4])


def test_a_cut_iteration_is_partial_and_its_layers_keep_their_numbers(tmp_path):
    body = forward([LAYER] * 8)
    kernels = body[41:] + body * 2 + body[:31]
    labels = labels_of(tmp_path, kernels)
    assert [iteration.is_whole for iteration in labels.iterations] == [False, True, True, False]
    assert labels.layer.tolist() == [kernel.layer for kernel in kernels]
    assert labels.iteration.tolist() == [0] * 43 + [1] * 84 + [2] * 84 + [3] * 31


def test_set_up_and_clean_up_are_in_no_iteration(tmp_path):
    kernels = plain(["Init", "Load", "Load"]) + forward([LAYER] * 2) * 3 + plain(["Decode1", "Save"])
    assert labels_of(tmp_path, kernels).iteration.tolist() == [-1] * 3 + [0] * 24 + [1] * 24 + [2] * 24 + [-1] * 2


def test_a_pause_shows_where_a_cut_loop_starts(tmp_path):
    body = [Kernel("A", idle_us=500), *plain("BCDEF")]
    labels = labels_of(tmp_path, body[2:] + body * 3 + body[:4])
    assert labels.iteration.tolist() == [0] * 4 + [1] * 6 + [2] * 6 + [3] * 6 + [4] * 4
    assert counts(labels) == (3, [])


def test_other_streams_and_collectives_have_the_labels_of_where_they_fall(tmp_path):
    kernels = forward([LAYER] * 4)
    for place in (38, 33, 27, 26, 14, 5):
        name = "hcom_allReduce_" if place % 2 else f"Prefetch{place}"
        kernels.insert(place, Kernel(name, kernels[place - 1].layer, stream=3))
    labels = labels_of(tmp_path, kernels)
    assert labels.layer.tolist() == [kernel.layer for kernel in kernels]


def test_an_unmarked_iteration_before_the_marked_ones_counts(tmp_path):
    kernels = forward([LAYER] * 3)[-9:] + [one for step in ("N/A", 5, 6) for one in forward([LAYER] * 3, step=step)]
    labels = labels_of(tmp_path, kernels)
    found = [(one.number, one.is_whole, one.is_inferred) for one in labels.iterations]
    assert found == [(3, False, True), (4, True, True), (5, True, False), (6, True, False)]
    assert labels.layer[9:].tolist() == [kernel.layer for kernel in kernels[9:]]


def with_experts(count):
    return [*ATTENTION, "RmsNorm", "MatMulV2", "TopK", *["Index", "MatMulV3", "Swish", "IndexAdd"] * count, "Add"]


ENCODER_AND_DECODER = plain(EMBEDDING) + stack([LAYER] * 24) + plain(["RmsNorm", "GatherV2"]) + stack([LAYER] * 12)
EXPERT_LOOP = [*ATTENTION, "RmsNorm", "MatMulV2", "TopK", *["Index", "MatMulV3", "Swish", "MatMulV3", "IndexAdd"] * 8]
ODD_FIRST = ["RmsNormV2", *LAYER[1:]]
HYBRID = [["RmsNorm", "MatMulV3", "CausalScan", "MatMulV3", "Add", *MLP]] * 3 + [LAYER]
CONVOLUTIONS = ["Conv2D", "BatchNorm", "Relu", "Conv2D", "BatchNorm", "Add", "Relu"]
noise = random.Random(0)
CASES = {
    "two stacks of the same layer": (ENCODER_AND_DECODER + plain(HEAD[:2]), 1, [24, 12]),
    "the same, run again": ((ENCODER_AND_DECODER + plain(HEAD)) * 3, 3, [24, 12]),
    "two stacks of one size": (plain(("pq" + "abcde" * 6 + "r" + "fghij" * 6 + "st") * 3), 3, [6, 6]),
    "two stacks that touch": ((plain("pq") + stack(["abcde"] * 24 + ["fghijk"] * 12) + plain("st")) * 2, 2, [24, 12]),
    "a loop over experts in each layer": (forward([EXPERT_LOOP] * 6), 1, [6]),
    "a loop over the experts that have tokens": (forward(map(with_experts, [4, 8, 5, 7, 6, 3, 9, 5])) * 2, 2, [8]),
    "a draft model of one layer": ((forward([ODD_FIRST, *[LAYER] * 11]) + forward([ODD_FIRST])) * 4, 4, [12]),
    "a draft model of two layers": ((forward([LAYER] * 12) + forward([LAYER] * 2) * 3) * 4, 4, [12, 2]),
    "linear and full attention": (forward(HYBRID * 6) * 2, 2, [24]),
    "an odd number of alternating layers": (forward(([LAYER, attending_with("SlidingAttention")] * 5)[:9]), 1, [9]),
    "every kernel twice in a layer": (plain("p") + stack(["abcacb"] * 7) + plain("qr"), 1, [7]),
    "like convolution blocks": ((plain(["Pad"]) + stack([CONVOLUTIONS] * 8) + plain(["Mean", "MatMul"])) * 2, 2, [8]),
    "a pipeline's first stage": (plain(EMBEDDING) + stack([LAYER] * 7), 1, [7]),
    "accumulation that names no gradient": (plain((("pq" + "abcde" * 4 + "r") * 3 + "uvuv") * 2), 2, [4]),
    "unnamed backward": (plain((("p" + "abcde" * 4) * 2 + ("rs" + "fghij" * 4) * 2 + "uv") * 3), 3, [4, 4]),
    "an encoder before a loop": (plain("pq" + "abcde" * 5 + ("rs" + "fghij" * 9 + "t") * 4), 4, [9]),
    "one operator in a loop": (plain(["MatMul"] * 50), 50, []),
    "a short loop": (plain(["Gemm", "Add", "Add"] * 6), 6, []),
    "a loop too long to learn from whole": (plain("abcdefg" * 7_001), 7_001, []),
    "a loop after its set-up": (plain("xy") + plain("abcdef") * 9, 9, []),
    "a loop with stray kernels": (plain("abcdef" * 3 + "abcxdef" + "abcdef" * 2 + "y" + "abcdef" * 3), 9, []),
    "a loop whose kernels all recur in it": (plain("abbaab" * 7), 7, []),
    "a small loop in a long one": (plain("ghijklmnopqrstuvwxyzGHIJKL" + "abcde" * 3 + "MNOPQRSTUVW") * 4, 4, []),
    "no repeats": (plain(f"Op{number}x" for number in range(300)), 0, []),
    "a few kernels in any order": (plain(noise.choices("abcdef", k=3000)), 0, []),
    "one kernel": (plain("a"), 0, []),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_hard_cases(tmp_path, case):
    kernels, *expected = CASES[case]
    assert list(counts(labels_of(tmp_path, kernels))) == expected


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    pieces=st.lists(
        st.tuples(
            st.lists(st.sampled_from([*LAYER, *BACKWARD, *HEAD, "GatherV2", "ApplyAdamW", "a", "b"]), max_size=8),
            st.integers(1, 5),
            st.sampled_from(["N/A", "N/A", 1, 2]),
        ),
        max_size=5,
    ),
    runs=st.integers(1, 4),
    starts=st.sampled_from([{}, {}, {"layer_start": "RmsNorm"}, {"iteration_start": "RmsNorm"}]),
)
def test_any_kernels_get_consistent_labels(tmp_path_factory, pieces, runs, starts):
    kernels = [kernel for names, count, step in pieces for kernel in plain(names * count, step=step)] * runs
    labels = labels_of(tmp_path_factory.mktemp("any"), [*kernels, Kernel("RmsNorm")], **starts)
    assert set(labels.iteration.tolist()) - {-1} == set(range(len(labels.iterations)))
    assert (labels.layer >= 0).any() == bool(labels.stacks)
    assert (labels.iteration[labels.layer >= 0] >= 0).all()


def test_a_loop_that_is_too_long_to_list_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("viewer.core.analysis.structure.repeats.inferring.MOST_ITERATIONS", 10)
    trace = viewer.load(write_model(tmp_path, plain(["MatMulV3", "Add"] * 20 + ["MatMulV3"])))
    assert viewer.summary(trace)["structure"]["iterations"] == 20
    assert "The kernels repeat 20 times." in text_of(summary_page(Diagnosis(trace.analysed()), ""))
