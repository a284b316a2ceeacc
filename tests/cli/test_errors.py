"""Whatever goes wrong is one line and exit 2, since 1 means that a check failed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import span, write_graph, write_job, write_json, write_kernels, write_one_case
from viewer.cli import summary
from viewer.core.processes import map_in_processes
from viewer.core.storage import cache_folder
from viewer.core.workspace import cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need /dev/full, and any bytes in a name")
ROOT = Path(__file__).parents[2]
NOT_UTF_8 = os.fsdecode(b"\xbe\xd8\xd5\xf3")


@pytest.fixture
def shell(tmp_path):
    """Runs a line in a folder that holds `run`. Returns the exit status, stdout and stderr."""
    write_graph(tmp_path / "run", 2, [(0, 1)])

    def run(line, **streams):
        script = f'npuscope() {{ "{sys.executable}" -m viewer "$@"; }}; {line}'
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run(
            ["sh", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""},
            text=True,
            **streams,
        )
        errors = [line for line in done.stderr.splitlines() if not line.startswith("npuscope: note:")]
        return done.returncode, done.stdout, errors

    return run


@pytest.mark.parametrize("command", ["check run", "summary run --json", "--help", "export edges run -o /dev/stdout"])
@pytest.mark.parametrize(("redirect", "cause"), [(">/dev/full", "No space left"), (">&-", "Bad file descriptor")])
def test_stdout_that_cannot_be_written(shell, command, redirect, cause):
    status, _, (line,) = shell(f"npuscope {command} {redirect}")
    assert (status, f"cannot be written ({cause}" in line) == (2, True)


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_an_error_that_cannot_be_printed_keeps_its_status(shell, redirect):
    assert shell(f"npuscope check absent {redirect}") == (2, "", [])


def test_closed_streams_that_are_not_needed_do_no_harm(shell, tmp_path):
    assert shell("npuscope export edges run -o edges.csv <&- >&- 2>&-")[0] == 0
    assert (tmp_path / "edges.csv").read_text().startswith("source,")


@pytest.mark.parametrize("command", ["check run", "export edges run -o /dev/stdout"])
def test_a_reader_that_has_gone_is_no_error(shell, command):
    reading, writing = os.pipe()
    os.close(reading)
    assert shell(f"npuscope {command}", stdout=writing) == (141, None, [])
    os.close(writing)


@pytest.mark.parametrize(("path", "number"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7)])
def test_a_file_behind_a_descriptor_is_added_to(shell, tmp_path, path, number):
    line = f"{{ echo before >&{number}; npuscope export edges run -o {path}; echo after >&{number}; }}"
    assert shell(f"{line} {number}>out; {line} {number}>>out")[0] == 0
    lines = [line for line in (tmp_path / "out").read_text().splitlines() if not line.startswith("npuscope: note")]
    assert [line.split(",")[0] for line in lines] == ["before", "source", "0:0", "after"] * 2


def test_the_csv_of_a_check_comes_before_its_report(shell):
    status, out, _ = shell("npuscope check run --csv /dev/stdout")
    assert (status, out.startswith("\ufeffcategory,"), "UNCHECKED" in out) == (3, True, True)


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError(), "not enough memory"), (ValueError("two\nlines"), "ValueError: two lines")]
)
def test_any_exception(cli, monkeypatch, error, words):
    def fail(_):
        raise error

    monkeypatch.setattr(summary, "run", fail)
    status, _, err = cli("summary", "--demo")
    assert (status, words in err, err.count("\n")) == (2, True, 1)
    monkeypatch.setenv("NPUSCOPE_TRACEBACK", "1")
    assert "Traceback" in cli("summary", "--demo")[2]


def test_too_little_memory_to_start(shell):
    assert shell("ulimit -v 80000; npuscope check run") == (2, "", ["npuscope: there is not enough memory"])


def test_a_name_with_a_line_break_is_one_line(cli):
    assert cli("summary", "two\nlines")[2].count("\n") == 1


def test_work_that_a_worker_has_no_memory_for_is_done_here():
    parent = os.getpid()

    def double(number):
        if os.getpid() != parent:
            raise MemoryError
        return 2 * number

    assert list(map_in_processes(double, [1, 2], 1)) == [(1, 2), (2, 4)]


def damaged_run(path):
    with (write_graph(path, 2, [(0, 1)]) / "dyn_topo.txt").open("a") as file:
        file.write("0,1")
    return path


def trace_with_a_note(path):
    return write_json(path, [span("a", 0, 1), span("b", "x", 1)])


def named_ranks(path):
    for name in (f"a{NOT_UTF_8}_ascend_pt", "b_ascend_pt"):
        write_kernels(path / name / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", ("Add", 1, 1))
    return path


def sweeps(path):
    for n in (1, 2):
        write_one_case(path / f"{NOT_UTF_8}{n}.csv", n)
    return path


@pytest.mark.parametrize(
    "make", [damaged_run, trace_with_a_note, named_ranks, write_one_case, sweeps, lambda path: write_job(path, 2)]
)
def test_a_name_that_is_not_utf_8_changes_nothing(cli, tmp_path, make):
    plain, odd = make(tmp_path / "plain"), make(tmp_path / NOT_UTF_8)
    out = tmp_path / f"out{NOT_UTF_8}"
    commands = [
        ["summary"],
        ["summary", "--json"],
        ["check"],
        ["check", "--json", "--csv", out],
        ["screenshot", "-o", out],
    ]
    commands += [["export", kind, "-o", out] for kind in ("tasks", "operators", "graph-stats", "tuner")]
    for command in [*commands, ["export", "tasks", "-o", f"{out}.parquet"]]:
        status, printed, err = cli(*command, odd)
        assert (status, "unexpected" in err) == (cli(*command, plain)[0], False), err
        assert "--json" not in command or status == 2 or json.loads(printed)


def test_a_trace_whose_name_is_not_utf_8_is_cached(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    path = trace_with_a_note(tmp_path / NOT_UTF_8)
    assert cli("summary", "--json", path) == cli("summary", "--json", path)
    assert len(list(cache_folder.location().iterdir())) == 1


@pytest.mark.parametrize("words", [[], ["report", "-o", "r.html"], ["screenshot", "-o", "s.png"], ["summary"]])
def test_without_qt_the_commands_that_need_it_say_how_to_get_it(words, tmp_path):
    hidden = "import sys; sys.modules.update(PySide6=None, pyqtgraph=None, qtawesome=None)"
    script = f"{hidden}; from viewer.cli.main import main; sys.exit(main())"
    result = subprocess.run(
        [sys.executable, "-c", script, *words, "--demo"], capture_output=True, text=True, cwd=tmp_path
    )
    needs_qt = words != ["summary"]
    assert (result.returncode, 'pip install ".[window]"' in result.stderr) == (2 * needs_qt, needs_qt)
