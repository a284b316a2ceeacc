"""Prefill stands only against prefill, and a change can be split by phase, layer or module."""

import pytest

import viewer
from tests.builders import span, write_json, write_kernels

LAYERS = 4


def write_serving(path, kinds, prefill_us=1000, decode_us=100, batch=8, slow_layer_us=0, copies_early=False):
    """`kinds` has a P or a D for each step. Each layer has an attention of the step's time, and an MLP of 10 µs."""
    events, now_us, step_us = [], 1000, 1000

    def host(name, begin_us, category):
        events.append(span(name, begin_us, now_us - begin_us, 70, 70, cat=category))

    for kind in kinds:
        last_us, step_us = step_us, now_us
        if copies_early:  # only its launch says whose it is
            arguments = {"correlation": len(events), "device": 0, "stream": 8}
            events.append(span("cudaLaunchKernel", now_us + 0.25, 0.25, 70, 70, cat="cuda_runtime", args=arguments))
            events.append(span("gather", last_us + 3, 1, 8, 0, cat="kernel", args=arguments))
        for layer in range(LAYERS):
            layer_us = now_us
            attention_us = prefill_us if kind == "P" else decode_us
            for module, name, time_us in (("Attention", "fmha", attention_us), ("MLP", "gemm", 10)):
                time_us += slow_layer_us if (layer, module) == (2, "MLP") else 0
                arguments, module_us = {"correlation": len(events), "device": 0, "stream": 7}, now_us
                events.append(span("cudaLaunchKernel", now_us + 1, 1, 70, 70, cat="cuda_runtime", args=arguments))
                events.append(span(name, now_us + 2, time_us, 7, 0, cat="kernel", args=arguments))
                now_us += time_us
                host(f"nn.Module: {module}_{layer}", module_us, "python_function")
            host(f"nn.Module: DecoderLayer_{layer}", layer_us, "python_function")
        host("step[EXTEND bs=1 toks=512]" if kind == "P" else f"step[DECODE bs={batch}]", step_us, "user_annotation")
    return write_json(path, {"schemaVersion": 1, "traceEvents": events})


@pytest.fixture
def runs(tmp_path):
    def write(base, new, **changes):
        return write_serving(tmp_path / "a.json", base), write_serving(tmp_path / "b.json", new, **changes)

    return write


@pytest.mark.parametrize("kinds", ["PPPD", "DDDDDDDP", "DPDP"])
def test_a_changed_mix_is_no_change_in_speed(runs, gate, kinds):
    status, comparison = gate(*runs("PDDD", kinds))
    assert (status, comparison["base_ns"], comparison["delta_ns"]) == (0, (4040 + 3 * 440) * 1000 // 4, 0)
    assert {row["status"] for row in comparison["operators"]} == {"same"}
    assert comparison["notes"][0].startswith("The mix of steps changed: prefill 1 → ")
    assert gate(*runs("PDDD", kinds), "--per", "run")[0] == 3


def test_a_step_that_begins_early_is_not_charged_for_the_one_before(tmp_path):
    run = write_serving(tmp_path / "a.json", "DPDDD", copies_early=True)
    assert [step["time_ns"] for step in viewer.compare(run, run)["runs"][0]["step_times"]] == [
        time_us * 1000 for time_us in (440, 4040, 440, 440, 440)
    ]


def test_faster_prefill_hides_no_slower_decode(runs, gate):
    status, comparison = gate(*runs("PDDD", "PPDD", prefill_us=500, decode_us=110), "--by", "phase")
    assert (status, comparison["delta_ns"]) == (1, (-2000 + 3 * 40) * 1000 // 4)
    assert {row["kind"]: row["delta_ns"] for row in comparison["kinds"]} == {"prefill": -2_000_000, "decode": 40_000}
    assert {row["what"]: row["delta_ns"] for row in comparison["breakdown"]} == {"prefill": -500_000, "decode": 30_000}
    assert "The decode steps are 9.1% slower." in comparison["verdict"]


@pytest.mark.parametrize("words", [(), ("--per", "run")])
def test_prefill_against_decode_gives_no_difference(runs, gate, words):
    status, comparison = gate(*runs("PP", "DD"), *words)
    assert (status, comparison["delta_ns"], comparison["breakdown"], comparison["operators"]) == (3, None, [], [])
    assert "only prefill steps and the new run only decode steps" in comparison["verdict"]


def test_two_steps_of_one_run_must_be_of_one_kind(runs):
    run = runs("PDD", "D")[0]
    deltas = [viewer.compare(run, step=steps)["comparisons"][0]["delta_ns"] for steps in ([1, 2], [2, 3])]
    assert deltas == [None, 0]


@pytest.mark.parametrize(("decode_us", "status"), [(100, 3), (150, 1)])
def test_a_kind_that_one_run_lacks_is_left_out_and_is_no_pass(runs, gate, decode_us, status):
    found, comparison = gate(*runs("DDD", "PDD", decode_us=decode_us))
    assert (found, comparison["delta_ns"]) == (status, LAYERS * (decode_us - 100) * 1000)
    assert "The prefill steps of b.json are left out, as the other run has none." in comparison["notes"]


def test_a_smaller_batch_is_no_pass(runs, gate):
    status, comparison = gate(*runs("DDD", "DDD", batch=2, decode_us=90))
    assert status == 3
    assert "differ in their tokens" in comparison["notes"][0]


@pytest.mark.parametrize(("by", "row"), [("phase", "decode"), ("layer", "layer 2"), ("module", "MLP")])
def test_the_groups_add_up_to_the_change(runs, cli, by, row):
    paths = runs("DDD", "DDDD", slow_layer_us=25)
    (comparison,) = viewer.compare(*paths, by=by)["comparisons"]
    assert comparison["delta_ns"] == 25_000
    assert {row["what"]: row["delta_ns"] for row in comparison["breakdown"] if row["delta_ns"]} == {row: 25_000}
    assert comparison["operators"][0]["name"] == row
    assert f"Change by {by}" in cli("compare", *paths, "--by", by)[1]


def test_without_such_groups_operators_are_matched_by_type(tmp_path):
    paths = (write_kernels(tmp_path / f"{time_us}.csv", ("Add", 1, time_us)) for time_us in (10, 15))
    (comparison,) = viewer.compare(*paths, by="layer")["comparisons"]
    assert comparison["notes"][0].startswith("No layers were found")
    assert [(row["what"], row["delta_ns"]) for row in comparison["breakdown"]] == [("Add", 5000)]


def test_real_prefill_against_real_decode(samples, gate):
    folder = samples / "models/sglang-qwen3-8b"
    status, comparison = gate(folder / "prefill.json.gz", folder / "decode.json.gz")
    assert (status, comparison["delta_ns"]) == (3, None)
