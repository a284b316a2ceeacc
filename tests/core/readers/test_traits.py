"""Readers turn a producer's names into traits, and nothing above them tests for a spelling."""

import ast
import re
from pathlib import Path

import pytest

import viewer
from tests.builders import analyses_of, span, write, write_json
from tests.core.readers.profiles import kernel, write_trace
from viewer.core.export.chrome_trace import write_range
from viewer.core.model.builder import retimed
from viewer.core.model.traits import Engine, Trait
from viewer.core.readers import spellings
from viewer.core.workspace import cache

HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us)"
KERNELS = [
    # name, type, engine; then the engine, family, exchange, operator and traits that they mean
    ("mm", "MatMulV3", "AI_CORE", Engine.CUBE, "matmul", "", "MatMulV3", Trait.MATMUL),
    ("fa", "FlashAttentionGrad", "MIX_AIC", Engine.CUBE, "attention", "", "FlashAttentionGrad", Trait.BACKWARD),
    ("aclnnTo_CastAiCore_Cast", "", "", Engine.UNRECORDED, "conversion", "", "Cast", Trait.CONVERTS_DTYPE),
    ("net/TransData-op71", "", "MIX_AIV", Engine.VECTOR, "conversion", "", "TransData", Trait.CONVERTS_FORMAT),
    ("GetNext_1", "GetNext", "AI_CPU", Engine.CPU, "other", "", "GetNext", Trait.RUNTIME),
    ("hcom_send__123_0_1", "", "HCCL", Engine.OTHER, "send_recv", "send_recv", "hcom_send_", Trait.PAIR),
    ("hcom_reduce__123_1_1", "", "HCCL", Engine.OTHER, "other collective", "rooted", "hcom_reduce_", 0),
    ("moe", "MoeDistributeCombine", "MIX_AIV", Engine.VECTOR, "other", "all_to_all", "MoeDistributeCombine", 0),
]


def write_table(path, kernels, duration_us=100):
    rows = (f"{','.join(row[:3])},{1 + duration_us * place},{duration_us}" for place, row in enumerate(kernels))
    return write(path, HEADER, *rows)


def traits_in(path):
    traits = analyses_of(path).part.traits
    columns = traits.engine, traits.family, traits.exchange, traits.operator, traits.flags
    return list(zip(*(column.tolist() for column in columns), strict=True))


def test_a_kernels_names_become_its_traits(tmp_path):
    assert traits_in(write_table(tmp_path / "t.csv", KERNELS)) == [row[3:] for row in KERNELS]


def test_the_cache_keeps_traits(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    path = write_table(tmp_path / "t.csv", KERNELS)
    traits_in(path)
    monkeypatch.setattr("viewer.core.workspace.source.with_traits", None)
    assert traits_in(path) == [row[3:] for row in KERNELS]


def test_an_excerpt_and_a_prediction_keep_traits(tmp_path):
    kernels = KERNELS[:-1]  # an excerpt does not say which compute kernels communicate
    trace = viewer.load(write_table(tmp_path / "t.csv", kernels))
    write_range([(trace.analysed(), (0, 10**9))], tmp_path / "excerpt.json", trace.files, include_private=True)
    assert traits_in(tmp_path / "excerpt.json") == [row[3:] for row in kernels]
    part = trace.part()
    slower = retimed(part, part.slices.lane, 2 * part.slices.start_ns, 2 * part.slices.end_ns, ())
    assert slower.traits.family.tolist() == [row[4] for row in kernels]


def test_a_templates_arguments_say_what_it_does(tmp_path):
    events = [
        kernel(1, 0, 5, "void cutlass::Kernel<tensorop_gemm>()"),
        kernel(2, 9, 5, "void cutlass::Kernel<fprop>()"),
    ]
    assert [row[1] for row in traits_in(write_trace(tmp_path / "t.json", events))] == ["matmul", "convolution"]


def test_two_producers_spellings_of_one_run_get_the_same_advice(tmp_path):
    """Three kernels of 100 µs run end to end, and the second only changes a tensor's format."""
    on_npu = [("a", "Conv2D", "AI_CORE"), ("b", "TransData", "AI_VECTOR_CORE"), ("c", "Relu", "AI_VECTOR_CORE")]
    on_gpu = ["sm80_xmma_fprop", "void cudnn::nchwToNhwcKernel<float>()", "vectorized_elementwise_kernel"]
    events = [kernel(place, 1 + 100 * place, 100, name) for place, name in enumerate(on_gpu)]
    for path in (write_table(tmp_path / "t.csv", on_npu), write_trace(tmp_path / "t.json", events)):
        advice = viewer.advise(viewer.load(path))["advice"]
        assert [(item["rule"], item["saving_ns"]) for item in advice] == [("conversions", 100_000)]
        assert [row[1] for row in traits_in(path)] == ["convolution", "conversion", "elementwise"]


@pytest.mark.parametrize(
    ("name", "unit"),
    [("Freq · MHz", "MHz"), ("Read(MB/s)", "MB/s"), ("APP/HBM · KB", "KB"), ("ReadyCount_AIC", "tasks"), ("x", "")],
)
def test_a_counters_unit(tmp_path, name, unit):
    sample = {"ph": "C", "name": name, "pid": 1, "ts": 0, "args": {"value": 1}}
    (counter,) = analyses_of(write_json(tmp_path / "t.json", [span("a", 0, 1), sample])).part.counters
    assert counter.unit == unit


IN_TABLES = {*spellings.KERNEL_ENGINES, *spellings.CORE_ENGINES, *spellings.DESCRIBES_KERNELS}
SPELLING = re.compile(
    r"AI_C|MIX_AI|AI Core Freq|TransData|\bCast\b|MemSet|Mat[Mm]ul[A-Z]|A_MUL|hcom_|[hn]ccl|HCCL|\baten\b|tensor_cast"
    r"|acl(nn|rt|op|mdl)|cuda[A-Z]|Notify_|EVENT_WAIT|ProfilerStep|DataLoader|DataParallel|nn\\?\.Module|\(torch\b"
)
MESSAGES = {"_", "N_", "ngettext", "Message", "Term"}
MAY_SPELL = {
    "core/readers": "they are what knows the producers",
    "core/demo": "it writes files as the producers do",
    "core/export/graph_stats.py": "it writes PyPTO's health report",
    "core/units.py": "it shortens labels, and concludes nothing",
    "core/analysis/timeline/names.py": "it shortens labels too",
    "core/pages/idle_cores.py": "it puts a kind of core into words",
    "core/workspace/privacy.py": "it tells a path from an ONNX name in any text",
    "cli/values.py": "its refusals give examples",
}


def spellings_in(node):
    """Its string constants that spell a producer's name, other than in docstrings and messages."""
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str) and (node.value in IN_TABLES or SPELLING.search(node.value)):
            yield node.value
        return
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_message = isinstance(node, ast.Call) and getattr(node.func, "id", "") in MESSAGES
    for child in () if is_docstring or is_message else ast.iter_child_nodes(node):
        yield from spellings_in(child)


def test_nothing_above_the_readers_spells_a_producers_name():
    root = Path(viewer.__file__).parent
    files = {file.relative_to(root).as_posix(): file for file in root.rglob("*.py")}
    found = [
        (name, spelling)
        for name, file in files.items()
        if not name.startswith(tuple(MAY_SPELL))
        for spelling in spellings_in(ast.parse(file.read_text(encoding="utf-8")))
    ]
    assert found == []


def test_the_search_for_spellings_passes_over_messages():
    source = '"""AI_CPU"""\nif kind == "AI_CPU" or re.match("^hcom_send", name): say(_("Avoid TransData."))'
    assert list(spellings_in(ast.parse(source))) == ["AI_CPU", "^hcom_send"]
