import subprocess
import sys

import pytest

import viewer
from viewer.core.analysis.structure.labels import Phase
from viewer.core.demo.kinds import Demo
from viewer.core.demo.training import LOGGING_NS, STEPS, write_comparison, write_slow_rank
from viewer.core.demo.transformer import COLLECTIVE, LAYERS, Variant, forward, update
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.source import Source


def planned_ns(variant):
    """Of the computing in one step."""
    kernels = [kernel for call in forward(variant) for kernel in (call.kernel, *call.gradients)] + list(update())
    return sum(kernel.duration_ns for kernel in kernels if kernel.engine != COLLECTIVE)


def savings_ns(path, part=None):
    return {piece["rule"]: piece["saving_ns"] for piece in viewer.advise(viewer.load(path), part=part)["advice"]}


@pytest.mark.parametrize(("demo", "parts"), [(Demo.RACE, 1), (Demo.COMPARISON, 2), (Demo.SLOW_RANK, 8)])
def test_each_opens_with_no_note_but_its_own(demo, parts):
    opened = open_sources([Source.of_demo(demo)])
    notes = [
        [(note.kind, note.what) for note in part.notes] for part_group in opened.part_groups for part in part_group
    ]
    assert (notes, opened.problems) == ([[("synthetic", demo.note)]] * parts, [])
    assert Source.of_demo(demo) == opened.sources[0]


@pytest.mark.parametrize("write", [write_comparison, write_slow_rank])
def test_it_is_the_same_every_time(tmp_path, write):
    def contents(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}

    assert contents(write(tmp_path / "a")) == contents(write(tmp_path / "b"))


def test_the_comparison_finds_the_three_causes():
    document = viewer.compare(Source.of_demo(Demo.COMPARISON).path)
    assert [(run["label"], run["steps"]) for run in document["runs"]] == [("before", STEPS), ("after", STEPS)]
    (comparison,) = document["comparisons"]
    by_type = {row["name"]: row["delta_ns"] for row in comparison["operators"]}
    down_projections_ns = LAYERS * (3000 + 2 * 4096 * 8192 * 2048 / 290_000)
    assert by_type.pop("MatMulV3") == pytest.approx(0.2 * down_projections_ns, rel=0.1)
    fusing_ns = planned_ns(Variant()) - planned_ns(Variant(fuses_norm=False))
    assert sum(by_type.values()) == pytest.approx(fusing_ns, rel=0.02)
    largest = comparison["breakdown"][0]
    assert (largest["what"], largest["delta_ns"]) == ("idle: host-bound", pytest.approx(-LOGGING_NS, rel=0.06))


def test_both_runs_get_advice():
    folder = Source.of_demo(Demo.COMPARISON).path
    transposing_ns = pytest.approx(STEPS * 2 * LAYERS * (3000 + 2 * 2 * 4096 * 6144 / 1200), rel=0.02)
    waiting_ns = pytest.approx(STEPS * LOGGING_NS, rel=0.06)
    before = savings_ns(folder / "before")
    fusing_ns = STEPS * (planned_ns(Variant(fuses_norm=False)) - planned_ns(Variant()))
    assert 0.8 * fusing_ns < before.pop("fused_operator") < fusing_ns  # what the later run gains by it
    assert before == {"synchronisation": waiting_ns, "conversions": transposing_ns}
    assert savings_ns(folder / "after") == {"conversions": transposing_ns}


def test_the_cluster_names_the_slow_rank_and_advice_says_why():
    job, excess_ns = Source.of_demo(Demo.SLOW_RANK).path, planned_ns(Variant(is_parallel=True)) * (1800 / 1500 - 1)
    cluster = viewer.cluster(job)
    assert cluster["slow"] == [{"part": "rank5", "cause": "device", "excess_ns": pytest.approx(excess_ns, rel=0.02)}]
    assert (cluster["collectives"], cluster["cautions"], cluster["notes"]) == (4 * LAYERS * STEPS, [], [])
    assert savings_ns(job, "rank5")["frequency_drop"] == pytest.approx(STEPS * excess_ns, rel=0.02)
    assert savings_ns(job, "rank0")["late_peer"] == pytest.approx(STEPS * excess_ns, rel=0.05)


def test_the_model_has_layers_modules_and_phases():
    analyses = viewer.load(Source.of_demo(Demo.COMPARISON).path / "after").analysed().analyses
    labels, is_attention = analyses.structure.labels, analyses.part.traits.family.equals("attention")
    assert (len(labels.iterations), labels.stacks, labels.inferred) == (STEPS, (LAYERS,), frozenset())
    assert set(labels.module.take(is_attention).tolist()) == {"Attention"}
    assert set(zip(labels.phase[is_attention], labels.layer[is_attention], strict=True)) == {
        (phase, layer) for phase in (Phase.FORWARD, Phase.BACKWARD) for layer in range(LAYERS)
    }


def test_listing_the_demos_is_cheap():
    script = "import sys, viewer.core.demo.kinds; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
