"""A figure has one name and one value in the window, the report, the exports, JSON, SQL and the API."""

import csv
import json

import pytest
from pyarrow import parquet

import viewer
from tests.core.cluster.test_misleading_jobs import uneven
from viewer.core.demo.files import write_demo
from viewer.core.tables.registry import JOB_TABLES, TABLES
from viewer.ui.metrics.table_tab import TableTab

SAMPLES = [
    "pypto/simpler-decode",
    "msprof/pt-level2",
    "models/pt-alexnet-memory",
    "msprof-op/OPPROF_20250304172135_UZXJVIHHTTNZFAJD",
    "msprof-op/OPPROF_20250306113833_JOEPNZFYBHYXRDUT",
    "kernels/visualize-matmul",
]


@pytest.fixture(params=["demo", "job", *SAMPLES])
def path(request, tmp_path):
    if request.param == "demo":
        return write_demo(tmp_path / "demo")
    if request.param == "job":
        return uneven(2, [], slow_rank=1).write_ascend(tmp_path / "job", summaries=True)
    return request.getfixturevalue("samples") / request.param


def tables_of(trace):
    analyses = trace.analysed().analyses
    return {name: viewer.table(trace, name) for name, spec in TABLES.items() if spec.applies(analyses)}


def as_in_csv(value):
    return "" if value is None else ", ".join(value) if isinstance(value, list) else str(value)


def test_files_and_the_api_agree(path, tmp_path, cli):
    trace = viewer.load(path)
    for name, table in tables_of(trace).items():
        assert cli("export", name, path, "-o", tmp_path / f"{name}.parquet")[0] == 0
        assert parquet.read_table(tmp_path / f"{name}.parquet") == table, name
        for suffix in ("csv", "json"):
            viewer.export(trace, name, tmp_path / f"{name}.{suffix}")
        assert json.loads((tmp_path / f"{name}.json").read_text()) == table.to_pylist(), name
        with (tmp_path / f"{name}.csv").open(newline="") as file:
            written = [[cell.removeprefix("'") for cell in row] for row in csv.reader(file)]
        assert written == [table.column_names, *(list(map(as_in_csv, row.values())) for row in table.to_pylist())], name


def test_the_window_and_the_api_agree(path, ui, save_as):
    trace = viewer.load(path)
    tables, tabs = tables_of(trace), ui.drop(path).settle().metrics.tabs
    part = ui.state.current.part.name
    for name in tables:
        saved = save_as(f"{name}.parquet")
        ui.trigger(f"{TABLES[name].title}…")
        assert parquet.read_table(saved) == viewer.table(trace, name, None if name in JOB_TABLES else part), name
    shown = [tabs.widget(place) for place in range(tabs.count()) if tabs.isTabVisible(place)]
    assert all(tab.export_button for tab in shown)
    for tab in (ui.show_tab(tab) for tab in shown if isinstance(tab, TableTab)):
        columns = (*tab.spec.columns, *tab.rows.columns)  # a table may retitle a column to suit its input
        model, declared = tab.table.source, {column.key: column.title for column in columns}
        expected = viewer.table(trace, tab.spec.name, part).to_pylist()
        assert sorted(model.table.to_pylist(), key=str) == sorted(expected, key=str), tab.spec.name
        assert all(declared.get(column.key, column.title) == column.title for column in model.columns)


def test_sql_and_the_api_agree(path):
    trace = viewer.load(path)
    part = trace.part_names[0]
    for name in tables_of(trace):
        expected = viewer.table(trace, name, part)
        queried = viewer.query(trace, f"FROM {TABLES[name].sql_name}", part=part)
        assert queried.select(expected.column_names).to_pylist() == expected.to_pylist(), name


def test_each_column_is_declared_once_with_its_meaning():
    for spec in TABLES.values():
        keys = [column.key for column in spec.columns]
        assert len({*keys}) == len({column.title for column in spec.columns}) == len(keys), spec.name
        assert set(spec.shown.split()) <= set(keys), spec.name
        assert all(column.meaning for column in spec.columns), spec.name


def test_the_commands_and_the_api_agree(path):
    trace = viewer.load(path)
    tables = tables_of(trace)
    assert sum(tables["operators"]["total_ns"].to_pylist()) == viewer.summary(trace)["task_time_ns"]
    for row, advice in zip(tables["advice"].to_pylist(), viewer.advise(trace)["advice"], strict=True):
        assert row.items() <= advice.items()
    if "ranks" in tables:
        for row, rank in zip(tables["ranks"].to_pylist(), viewer.cluster(trace)["ranks"], strict=True):
            assert rank.items() <= row.items()
