import gc
import json
import re
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import pytest
from pyarrow import parquet

import viewer
from tests.builders import write_graph, write_rank
from tests.core.cluster.jobs import SimulatedJob
from viewer.core.query.examples import EXAMPLES
from viewer.core.query.running import SQL_TABLES

TOTALS = "SELECT run, part, sum(duration_ns) AS total_ns FROM tasks GROUP BY ALL ORDER BY ALL"


@pytest.fixture
def graph(tmp_path):
    """Two tasks, of 1 and 3 µs."""
    return write_graph(tmp_path / "graph", 2, [(0, 1)], times={0: (0, 0, 50), 1: (0, 50, 200)})


@pytest.fixture
def job(tmp_path):
    """Rank N has one kernel of N + 1 µs. There are too many to be read at once."""
    for rank in range(10):
        write_rank(tmp_path / f"job/w{rank}_ascend_pt", rank, ("MatMul", 100, rank + 1, 1))
    return tmp_path / "job"


@pytest.fixture
def rows(cli):
    def run(sql, *words):
        status, out, _err = cli("query", sql, *words, "--json", "--ticks-per-us", 50)
        assert status == 0
        return [tuple(row.values()) for row in json.loads(out)]

    return run


def spy_on(monkeypatch, table, watch):
    spec = SQL_TABLES[table]
    monkeypatch.setitem(SQL_TABLES, table, replace(spec, build=lambda request: watch(request) or spec.build(request)))


def test_a_table_spans_every_rank_of_every_run(rows, graph, job):
    ranks = [("job", f"rank{rank}", 1000 * (rank + 1)) for rank in range(10)]
    assert rows(TOTALS, graph, job, graph) == [("graph", "main", 4000), *ranks]
    assert rows(TOTALS, graph, job, "--part", "rank3") == [ranks[3]]


def test_a_column_that_one_run_lacks_is_null_there(rows, graph, job):
    assert rows("SELECT DISTINCT run, step_id FROM tasks ORDER BY run", graph, job) == [("graph", None), ("job", 1)]


def test_a_missing_table_is_explained(cli, graph, job):
    status, out, err = cli("query", "SELECT count(*) AS n FROM steps", graph, job, "--json")
    assert (status, json.loads(out)) == (0, [{"n": 10}])
    assert "steps has no rows for graph · main: it has no steps" in err
    status, out, err = cli("query", "FROM Memory", graph)
    assert (status, out) == (2, "")
    assert "profile_memory=True" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["SELEC 1"], 'Parser Error: syntax error at or near "SELEC"'),
        (["SELECT duration FROM tasks"], '"duration_ns"'),
        (["SELECT step_id FROM tasks"], 'column "step_id" not found'),
        (["FROM taks"], "steps, structure and tasks"),
        (["SELECT name::INT FROM tasks"], "Conversion Error"),
        (["FROM tasks", "--part", "rank1"], "no part is named 'rank1'"),
        ([], "SQL and a PATH are required"),
    ],
)
def test_a_wrong_query_exits_with_2(cli, graph, words, message):
    status, out, err = cli("query", *words, graph)
    assert (status, out) == (2, "")
    assert message in err


def test_only_what_is_named_is_made_and_ranks_are_let_go(rows, job, monkeypatch):
    parts, seen = [], []

    def watch(request):
        gc.collect()
        seen.append((request.keys, sum(part() is not None for part in parts)))
        parts.append(weakref.ref(request.part))

    spy_on(monkeypatch, "tasks", watch)
    spy_on(monkeypatch, "slices", pytest.fail)
    assert rows("WITH slices AS (SELECT busy_ns FROM tasks) SELECT max(busy_ns) FROM slices", job) == [(10_000,)]
    assert seen == [({"busy_ns"}, 0)] * 10


def test_a_job_of_summaries_has_its_collectives(cli, rows, tmp_path):
    """Each of its 2 steps has 4 all-reduces over `tp`, one over `dp` and one over all."""
    job = SimulatedJob(tp=2, dp=2, steps=2).write(tmp_path / "summaries")
    assert rows("SELECT part, count(*) FROM collectives GROUP BY part", job, "--part", "rank2") == [("rank2", 12)]
    assert "only summaries" in cli("query", "FROM tasks", job)[2]


def test_the_terminal_gets_units_and_text_stays_text(cli, graph):
    sql = "SELECT sum(duration_ns) AS total_ns, 'a' AS \"[bold]\", 1.5 AS start_ns, [1, 2] AS list FROM tasks"
    lines = cli("query", sql, graph, "--ticks-per-us", 50)[1].splitlines()
    assert lines[0].split() == ["total_ns", "[bold]", "start_ns", "list"]
    assert lines[2].split() == ["4", "µs", "a", "1.5", "[1,", "2]"]
    assert "first 1,000 of 1,001 rows" in cli("query", "FROM range(1001)", graph)[1]


def test_a_result_is_written_but_never_over_an_input(cli, graph, tmp_path):
    for name in ("out.csv", "out.parquet", "out.json"):
        assert cli("query", "SELECT count(*) AS n, ['a'] AS l FROM edges", graph, "-o", tmp_path / name)[:2] == (0, "")
    assert (tmp_path / "out.csv").read_text() == 'n,l\n1,"[""a""]"\n'
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == [{"n": 1, "l": ["a"]}]
    assert json.loads((tmp_path / "out.json").read_text()) == [{"n": 1, "l": ["a"]}]
    assert "one of the input files" in cli("query", "FROM edges", graph, "-o", graph / "dyn_topo.txt")[2]


def test_the_list_has_just_what_the_input_has(cli, rows, graph):
    listed = {table["name"]: table["columns"] for table in json.loads(cli("query", "--tables", graph, "--json")[1])}
    assert {"tasks", "edges", "critical_path"} <= set(listed)
    assert not {"memory", "steps", "collectives"} & set(listed)
    for name, columns in listed.items():
        assert [column["name"] for column in columns] == [row[0] for row in rows(f"DESCRIBE {name}", graph)]
        assert all(column["meaning"] for column in columns)
    assert re.search(r"start_ns +When it began", cli("query", "--tables", graph)[1])


def test_the_api_takes_one_trace_or_several(graph, job):
    traces = viewer.load(graph, ticks_per_us=50), viewer.load(job, lazy=True)
    assert viewer.query(traces[0], TOTALS).to_pylist() == [{"run": "graph", "part": "main", "total_ns": 4000}]
    assert viewer.query(traces[1], TOTALS, part="rank9")["total_ns"].to_pylist() == [10_000]
    notes = json.loads(viewer.query(traces, "FROM steps").schema.metadata[b"notes"])
    assert any("it has no steps" in note for note in notes)
    with pytest.raises(viewer.NpuscopeError, match="Parser Error"):
        viewer.query(traces, "FROM")


def test_duckdb_is_imported_only_for_a_query():
    program = "import sys, viewer.api, viewer.ui.app.window; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_manual_has_the_examples_of_the_window_and_they_run(rows, graph, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/querying.md").read_text()
    assert re.findall(r"### (.*)\n+```sql\n([^`]*)\n```", manual) == [(e.title, e.sql) for e in EXAMPLES]
    job = SimulatedJob(tp=2, dp=2, steps=2, device={3: 1.5}).write(tmp_path / "slow", table=True)
    answers = [rows(example.sql, graph, job) for example in EXAMPLES]
    assert all(answers)
    assert answers[-1][0][1] == "rank3"
