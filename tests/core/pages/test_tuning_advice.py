import pytest

from tests.builders import analyses_of, load_sweep
from tests.core.pages.reading import links_of, text_of
from tests.core.tuner.synthetic import case, kernel, write_kernels, write_sweep
from viewer.core.pages.page import Page
from viewer.core.pages.sweep import write_tuning_advice

PLAIN = "256,1024;1024,512", "256,512"


@pytest.fixture
def advise(tmp_path):
    cases = [
        case("0.000", extras=","),
        case("15.000", extras=","),
        case("12.000", operands="fp16:column,fp16:row,fp16:row", extras=","),
        case("5.000", operands="int8:row,int8:row,int32:row", extras=","),
        case("1.000", kind="02_grouped_matmul_slice_m", extras=",128"),
    ]
    sweep = load_sweep([write_sweep(tmp_path / "sweep.csv", *cases, extras=",group_count")])

    def run(*kernels):
        """The advice on the first kernel, and the cases that its links lead to."""
        page = Page()
        analyses = analyses_of(write_kernels(tmp_path / "kernels.csv", *kernels))
        write_tuning_advice(page, sweep, analyses.part, analyses.workloads, 0)
        return text_of(page), [case.row for case in links_of(page).values()]

    return run


def test_saving_against_the_same_types_and_layouts(advise):
    text, shown = advise(kernel(*PLAIN, time=20), kernel(*PLAIN, time=17), kernel(*PLAIN, time=9))
    assert shown == [1]
    for expected in ("15 µs", "5 µs (25.0%)", "7 µs over 2 tasks"):
        assert expected in text


def test_another_layout_is_only_a_fallback(advise):
    text, shown = advise(kernel("256,1024;512,1024", "256,512", time=10))
    assert shown == [2]
    assert "other operand layouts" in text
    assert "already as fast" in text


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (kernel(*PLAIN, dtype="DT_BF16"), "256×512×1024 in bf16. It has this size only in fp16 and int8."),
        (kernel("2,256,1024;2,1024,512", "2,256,512"), "no measured case for 256×512×1024, batch 2 in fp16."),
        (kernel(*PLAIN, layout="FRACTAL_Z"), "to match a case."),
    ],
)
def test_says_what_the_sweep_lacks(advise, task, expected):
    assert advise(task)[0].endswith(expected)


def test_nothing_for_other_tasks(advise):
    assert advise(kernel(*PLAIN, op_type="Add")) == ("", [])
