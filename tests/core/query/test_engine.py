import threading

import pyarrow as pa
import pytest

from viewer.core.progress import Cancelled, Monitor
from viewer.core.query.engine import QueryError, sandbox
from viewer.core.query.parsing import parse
from viewer.core.query.running import run_query

ENDLESS = "SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)"


def answer(sql):
    return run_query([], sql).table


def reads(sql):
    with sandbox() as database:
        statement = parse(database, sql, ("tasks", "slices", "steps"))
    return " ".join(sorted(statement.tables)), statement.keys and " ".join(sorted(statement.keys))


@pytest.mark.parametrize(
    ("sql", "tables", "keys"),
    [
        ('SELECT "A" FROM "TASKS" WHERE b = \'slices\' -- steps', "tasks", "a b"),
        ("SELECT a AS steps FROM tasks JOIN slices USING (K);", "slices tasks", "a k"),
        ("WITH steps AS (SELECT a FROM tasks) SELECT * FROM steps", "tasks", None),
        ("WITH tasks AS (SELECT a FROM tasks) SELECT a FROM tasks", "tasks", "a"),
        ("WITH tasks AS (SELECT 1 AS a) SELECT a FROM main.tasks", "tasks", "a"),
        ("WITH RECURSIVE steps AS (SELECT 1 AS a UNION SELECT a FROM steps) SELECT a FROM steps", "", "a"),
        ("SELECT (WITH steps AS (SELECT 1 AS a) SELECT a FROM steps) FROM steps", "steps", "a"),
        ("SELECT name.upper() FROM tasks", "tasks", "name"),
        ("SELECT t FROM tasks t", "tasks", None),
        ("SELECT tasks.to_json() FROM tasks", "tasks", None),
        ("SELECT max(COLUMNS('_ns')) FROM tasks", "tasks", None),
        ("SELECT #3 FROM tasks", "tasks", None),
        ("SELECT c FROM tasks t(a, b, c)", "tasks", None),
        ("SELECT a FROM tasks NATURAL JOIN slices", "slices tasks", None),
        ("SELECT bin FROM histogram(tasks, a)", "tasks", None),
        ("SUMMARIZE tasks", "tasks", None),
        ("PIVOT tasks ON a USING sum(b) -- steps", "tasks", None),
    ],
)
def test_what_a_query_reads(sql, tables, keys):
    assert reads(sql) == (tables, keys)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("", "this has 0"),
        ("SELECT 1; SELECT 2", "this has 2"),
        ("PIVOT tasks ON a; CREATE TABLE t (a INT)", "this has 2"),
        ("CREATE TABLE t AS SELECT 1", "only read"),
        ("CREATE TABLE t AS PIVOT tasks ON a", "only read"),
        ("SET enable_external_access = true", "only read"),
        ("LOAD httpfs", "only read"),
        ("SHOW TABLES", "--tables"),
    ],
)
def test_only_one_statement_that_reads_is_taken(sql, cause):
    with pytest.raises(QueryError, match=cause):
        answer(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'scratch.csv'",
        "FROM read_csv('scratch.csv')",
        "FROM read_text('scratch.csv')",
        "FROM glob('*')",
        "FROM query('FROM read_csv(''scratch.csv'')')",
        "COPY (SELECT 1) TO 'written.csv'",
        "ATTACH 'written.db'",
        "SELECT getenv('SCRATCH')",
        "FROM VARIABLE_OF_PYTHON",
    ],
)
def test_sql_reaches_nothing_outside(sql, tmp_path, monkeypatch):
    (tmp_path / "scratch.csv").write_text("a\n1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCRATCH", "1")
    monkeypatch.setattr("viewer.core.query.engine.VARIABLE_OF_PYTHON", pa.table({"a": [1]}), raising=False)
    with pytest.raises(QueryError):
        answer(sql)
    assert [file.name for file in tmp_path.iterdir()] == ["scratch.csv"]


def test_the_settings_are_locked_with_no_extension_and_no_spilling():
    names = "lock_configuration", "autoload_known_extensions", "autoinstall_known_extensions", "temp_directory"
    (row,) = answer("SELECT " + ", ".join(f"current_setting('{name}')" for name in names)).to_pylist()
    assert list(row.values()) == [True, False, False, ""]


def test_results_have_plain_types_and_distinct_names():
    table = answer(
        "SELECT sum(x) AS a, 0.3 AS a, [sum(x)] AS a_1, sum(x) * 1024 AS huge, INTERVAL 2 DAY AS days "
        "FROM (VALUES (1152921504606846976), (1)) t(x); -- 2 ** 60"
    )
    assert table.to_pylist() == [{"a": 2**60 + 1, "a_2": 0.3, "a_1": [2**60 + 1], "huge": 2.0**70, "days": "2 days"}]
    assert table.schema.types[:3] == [pa.int64(), pa.float64(), pa.list_(pa.int64())]


@pytest.mark.parametrize("stopped_by", [Cancelled, KeyboardInterrupt])
def test_a_running_query_stops_and_leaves_no_thread(stopped_by):
    threads, polls = set(threading.enumerate()), []  # not a count, as those of earlier tests may end meanwhile

    def stop_once_it_runs():
        polls.append(bool(set(threading.enumerate()) - threads))
        if sum(polls) == 3 and stopped_by is KeyboardInterrupt:
            raise KeyboardInterrupt  # not a signal, which a shell's background job ignores
        if sum(polls) == 3:
            monitor.cancel()

    monitor = Monitor(pause=stop_once_it_runs)
    with pytest.raises(stopped_by), monitor.watching():
        answer(ENDLESS)
    assert set(threading.enumerate()) <= threads
