import os
import sqlite3
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest

import viewer
from tests.core.readers.profiles import EPOCH_US, Task, notes_of, write_database
from viewer.core.readers.msprof.sqlite import open_database, read_only_uri

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b\x.db"), "file:////server/share/a%20b/x.db"),
        (PureWindowsPath(r"C:\runs\x.db"), "file:///C:/runs/x.db"),
        (PurePosixPath("/runs/50%?#.db"), "file:///runs/50%25%3F%23.db"),
    ],
)
def test_the_uri_has_no_authority(path, uri):
    assert read_only_uri(path) == f"{uri}?mode=ro&immutable=1"


@only_linux
def test_sqlite_opens_the_uri_of_a_share(tmp_path):
    """Linux reads `//tmp/x` as `/tmp/x`, so the first two folders can pose as a server and its share."""
    share = PureWindowsPath(f"/{write_database(tmp_path, [Task('a', 1, 1)])}")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(read_only_uri(share), uri=True)) as database:
        assert database.execute("SELECT count(*) FROM TASK").fetchone() == (1,)


@only_linux
@pytest.mark.parametrize("name", ["100%41", "what?mode=rw", "#1", "性能", os.fsdecode(b"\xd0\xd4\xc4\xdc\xff")])
def test_a_database_opens_in_a_folder_of_any_name(tmp_path, name):
    path = write_database(tmp_path / "plain", [Task("a", 1, 1)])
    assert len(viewer.load(path.parent.rename(tmp_path / name) / path.name).part().tasks) == 1


@pytest.mark.parametrize("has_empty_tables", [False, True])
def test_tables_that_are_still_in_the_log_say_so(tmp_path, has_empty_tables):
    path = tmp_path / "msprof_1.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        if has_empty_tables:
            writer.execute("CREATE TABLE TASK(startNs, endNs)")
        writer.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE IF NOT EXISTS TASK(startNs, endNs); INSERT INTO TASK VALUES (1, 2)"
        )
        for opened in (path, tmp_path):
            with pytest.raises(viewer.NpuscopeError, match=r"tables are still in msprof_1\.db-wal.*wal_checkpoint"):
                viewer.load(opened)
        writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert len(viewer.load(path).part().slices) == 1


def test_rows_that_are_still_in_the_log_get_a_note(tmp_path):
    path = write_database(tmp_path, [Task("a", EPOCH_US, 1)])
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; INSERT INTO TASK SELECT * FROM TASK")
        assert notes_of(viewer.load(path), "-wal") == [("cut_short", 1)]


def long_table(path, rows, declared="(id INTEGER PRIMARY KEY, value)", value="NULL"):
    """Its ids are the multiples of 3, from -300 on."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE T {declared}")
        counting = f"WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {rows})"
        database.execute(f"{counting} INSERT INTO T SELECT 3 * n - 300, {value} FROM c")
    return path


@pytest.mark.parametrize("ending", ["", "WITHOUT ROWID"])
def test_a_table_that_threads_share_comes_whole_and_in_order(tmp_path, ending):
    path = long_table(tmp_path / "t.db", 200_000, f"(id INTEGER PRIMARY KEY, value) {ending}")
    with open_database(path) as database:
        read = database.integers("T", "id", "value", "absent")
    assert np.array_equal(read["id"], 3 * np.arange(200_000) - 300)
    assert set(read["value"]) == set(read["absent"]) == {-1}


def test_rows_that_pass_a_condition_follow_each_other_though_whole_pieces_have_none(tmp_path):
    with open_database(long_table(tmp_path / "t.db", 200_000, value="n")) as database:
        read = database.ask(
            "T", ["value", "absent"], where="(value < 5 OR value % 1000 = 0 AND value > 99999)"
        ).answer()
    assert read["value"].tolist() == [*range(5), *range(100_000, 200_000, 1000)]
    assert len(read["absent"]) == 105


def test_floats_may_begin_after_any_number_of_unknowns(tmp_path):
    value = "CASE WHEN n < 70000 THEN NULL WHEN n = 70000 THEN 'N/A' WHEN n = 70001 THEN '0.5' ELSE 7 END"
    with open_database(long_table(tmp_path / "t.db", 70_003, "(id, value)", value)) as database:
        values = database.ask("T", [], ["value"]).answer()["value"]
    assert np.isnan(values[:70_001]).all()
    assert values[70_001:].tolist() == [0.5, 7]


@pytest.mark.parametrize("share_of_file", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("ending", ["", "WITHOUT ROWID"])
def test_a_damaged_page_is_an_error_and_not_a_shorter_table(tmp_path, share_of_file, ending):
    path = long_table(tmp_path / "t.db", 200_000, f"(id INTEGER PRIMARY KEY, value) {ending}")
    with path.open("r+b") as file:
        file.seek(int(path.stat().st_size * share_of_file) // 4096 * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(viewer.NpuscopeError, match=r"t\.db.*cannot be read.*malformed"), open_database(path) as damaged:
        damaged.integers("T", "id")


def test_each_device_gets_its_own_samples_and_only_modules_that_reserve(tmp_path):
    path = write_database(tmp_path, [Task("a", 1, 1)])
    with closing(sqlite3.connect(path)) as database, database:
        (device,) = database.execute("SELECT deviceId FROM TASK").fetchone()
        database.execute("CREATE TABLE NPU_MODULE_MEM(moduleId, timestampNs, totalReserved, deviceId)")
        modules = [(1, 20, 2 << 20, device), ("1", 10, 0, device), (2, 10, 0, device), (2, 10, 1 << 20, device + 1)]
        database.executemany("INSERT INTO NPU_MODULE_MEM VALUES (?, ?, ?, ?)", modules)
        database.execute("CREATE TABLE DDR(deviceId, timestampNs, read, write)")
        database.executemany("INSERT INTO DDR VALUES (?, ?, ?, ?)", [(device, 5, 3e6, 4e6), (device + 1, 5, 9e6, 9e6)])
    counters = viewer.load(path).part().counters
    assert [(counter.name, counter.time_ns.tolist(), counter.value.tolist()) for counter in counters] == [
        ("Read (MB/s)", [5], [3]),
        ("Write (MB/s)", [5], [4]),
        ("1 (MiB)", [10, 20], [0, 2]),
    ]
