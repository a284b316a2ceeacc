"""What is worked out while the window speaks another language must not carry it into a file."""

from contextlib import suppress
from pathlib import Path

import pytest

from tests.builders import write_job
from tests.pseudo_language import MARK, speak_in_brackets
from viewer import api
from viewer.core.advice.advising import advise, together
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.scope import scope_of
from viewer.core.commands.advise import run_advise
from viewer.core.commands.cluster import run_cluster
from viewer.core.commands.summary import run_summary
from viewer.core.commands.whatif import prediction_document
from viewer.core.compare.comparison import compare_sides
from viewer.core.demo.files import write_demo
from viewer.core.errors import NpuscopeError
from viewer.core.export.comparison import write_comparisons
from viewer.core.export.kinds import GRAPH_STATS, TUNER_CASES, export_part
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.tables import write_table
from viewer.core.export.writer import write_json
from viewer.core.messages import ENGLISH, Message, _, speaking
from viewer.core.pages.advice import advice_page
from viewer.core.pages.comparison import comparisons_page
from viewer.core.pages.coverage import coverage_page
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.overview import overview_page
from viewer.core.pages.prediction import prediction_page
from viewer.core.tables.registry import JOB_TABLES, PART_TABLES
from viewer.core.tables.spec import Request
from viewer.core.workspace.comparing import side_of, timing_of
from viewer.core.workspace.job import Job, WorkerOptions

SAMPLES = [
    "pypto/sim-attention",
    "pypto/sim-overlap",
    "pypto/simpler-decode",
    "msprof/pt-level2",
    "msprof/pt-level0",
    "msprof-op/OPPROF_20250304172135_UZXJVIHHTTNZFAJD",
    "msprof-op/OPPROF_20250306113833_JOEPNZFYBHYXRDUT",
]


def exports_of(path: Path, base: Path, folder: Path) -> dict[str, bytes]:
    """Everything is first worked out and put on pages, as the window does."""
    trace = api.load(path)
    analysed, other = trace.analysed().prepared(), api.load(base).analysed()
    analyses, part, report = analysed.analyses, analysed.part, analysed.report
    advised, advice_report = run_advise(trace, None, None, {}), advise(AdviceContext(analyses, NO_HINTS))
    prediction = together(analyses, advice_report.advice)
    comparison = compare_sides(*(side_of(side, "run", timing_of(side, "run")) for side in (other, analysed)))
    overview_page(analysed, TaskFilter(), scope_of(part))
    advice_page(Evidence(analysed), advice_report)
    prediction_page(analyses, prediction)
    comparisons_page([comparison])
    coverage_page(report)

    folder.mkdir()
    with speaking(ENGLISH):
        for kind in (*PART_TABLES, GRAPH_STATS, TUNER_CASES):
            with suppress(NpuscopeError):  # no part has every kind
                export_part(kind, Request(analyses), folder / kind, ())
        documents = {
            "summary": run_summary(trace, None).document(),
            "report": report_document(report, part),
            "advice": advised.document(),
            "prediction": prediction_document(analyses, prediction),
        }
        write_json(folder / "documents.json", documents, ())
        write_report_csv(folder / "report.csv", report, part, ())
        for name in ("comparison.json", "comparison.csv"):
            write_comparisons([comparison], folder / name, ())
    return contents(folder)


def cluster_exports_of(path: Path, folder: Path) -> dict[str, bytes]:
    cluster, result = run_cluster(Job.at(api.load(path).run.source), WorkerOptions())
    result.page()
    folder.mkdir()
    with speaking(ENGLISH):
        write_json(folder / "cluster.json", result.document(), ())
        for name, table in JOB_TABLES.items():
            write_table(folder / name, table.rows(cluster, None).table, ())
    return contents(folder)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def in_both_languages(tmp_path, monkeypatch):
    def run(export, *paths):
        english = export(*paths, tmp_path / "english")
        speak_in_brackets(monkeypatch)
        monkeypatch.setenv("NPUSCOPE_CACHE_DIR", str(tmp_path / "another-cache"))
        return english, export(*paths, tmp_path / "other")

    return run


@pytest.fixture
def demo(tmp_path):
    return write_demo(tmp_path / "demo")


def test_the_demo(demo, in_both_languages):
    english, other = in_both_languages(exports_of, demo, demo)
    assert b"in no fixed order" in english["report.csv"]
    assert other == english


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_against_the_demo(samples, name, demo, in_both_languages):
    english, other = in_both_languages(exports_of, samples / name, demo)
    assert "tasks" in english
    assert other == english


def test_a_cluster(tmp_path, in_both_languages):
    english, other = in_both_languages(cluster_exports_of, write_job(tmp_path / "job", 4))
    assert other == english


def test_what_is_kept_can_still_be_translated(demo, monkeypatch):
    analysed = api.load(demo).analysed()
    report, advice = analysed.report, advise(AdviceContext(analysed.analyses, NO_HINTS)).advice
    texts = [finding.message for finding in report.findings] + [rule.reason for rule in report.coverage if rule.reason]
    texts += [
        text for piece in advice for text in (piece.suggestion.cause, *piece.suggestion.fix[:2], piece.suggestion.basis)
    ]
    speak_in_brackets(monkeypatch)
    assert report.findings
    assert advice
    assert [text for text in texts if not isinstance(text, Message) or not _(text).startswith(MARK)] == []
