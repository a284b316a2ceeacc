"""Against a real sshd on loopback."""

import os
import shutil
import time
from pathlib import Path

import pytest

import viewer
from tests.builders import messages, span, write, write_job, write_json, write_rank
from tests.core.cluster.jobs import SimulatedJob
from tests.core.storage.same_as_folder import SAMPLES, answers
from viewer.core.errors import NpuscopeError
from viewer.core.progress import Cancelled, Monitor
from viewer.core.storage import cache_folder
from viewer.core.storage.ssh import tree
from viewer.core.storage.ssh.address import address_in
from viewer.core.storage.tree import Piece


def aged(path, by_s=100):
    """A file that was written this very second is waited for."""
    for file in (path, *path.rglob("*")):
        os.utime(file, (time.time() - by_s,) * 2, follow_symlinks=False)
    return path


@pytest.fixture
def job(server):
    return aged(write_job(server.home / "job", 2))


@pytest.fixture
def copied(monkeypatch):
    """The last names of the files that were copied whole."""
    names, copy = [], tree.copy_members

    def noting(session, members, piece, into):
        names.extend(member.name.rpartition("/")[2] for member in members if piece is Piece.WHOLE)
        return copy(session, members, piece, into)

    monkeypatch.setattr(tree, "copy_members", noting)
    return names


@pytest.fixture
def large(server):
    events = [span(os.urandom(20).hex(), n, 1) for n in range(150_000)]
    return f"npu:{aged(write_json(server.home / 'large.json', events))}"


def while_copying(action):
    """Does this once, a quarter of the way through the copy."""
    done = []

    def listen(activity, fraction):
        if activity.startswith("Copying") and 0.25 < fraction < 0.3 and not done:
            done.append(action(monitor))

    return (monitor := Monitor(listen)).watching()


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_server_gives_what_the_folder_gives_with_one_login(samples, server, cli, sample):
    folder = (samples / sample).resolve()
    assert answers(cli, f"npu:{folder}") == answers(cli, folder)
    assert server.logins == 1


@pytest.mark.parametrize(
    "path", ["npu:job", "npu:~/job/", "npu:./job", "behind:job", "noisy:{}", "shell:job", "bare:{}"]
)
def test_the_users_config_and_the_servers_quirks_hold(job, path):
    """A jump host, a login that prints, a host set up for tmux, and an sshd with no SFTP subsystem."""
    assert viewer.load(path.format(job)).part_names == ["rank0", "rank1"]


def test_a_file_finds_its_neighbours_and_an_archive_opens(job, server):
    assert viewer.load("npu:job/w1_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv").part_names == ["rank1"]
    aged(Path(shutil.make_archive(job, "gztar", server.home, "job")))
    assert viewer.load("npu:job.tar.gz").part_names == ["rank0", "rank1"]


@pytest.mark.parametrize("name", ["my 'best' \"run\"", "$(touch planted); `touch planted` *", "-rf", "采集\n1"])
def test_a_path_stays_text(job, server, name):
    job.rename(server.home / name)
    assert viewer.load(f"npu:{name}").part_names == ["rank0", "rank1"]
    assert [path.name for path in server.home.iterdir()] == [name]


@pytest.mark.parametrize(
    "text", ["-oProxyCommand=id:x", "a b:x", "$(id):x", "-l@npu:x", "C:/runs", "/npu:x", "http://a/b"]
)
def test_what_is_no_host_name_is_a_path_on_this_machine(text):
    assert address_in(Path(text)) is None


def test_what_exists_here_is_never_an_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_job(tmp_path / "run:1", 1)
    assert viewer.load("run:1").part_names == ["rank0"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("refused:job", "refused: it refused the login"),
        ("unknown:job", "unknown: its host key is not trusted yet"),
        ("changed:job", "changed: its host key has changed"),
        ("disabled:job", "This account is disabled"),
        ("npu:", "name a folder or a file on that machine"),
        ("npu:nothing", "npu:~/nothing: there is no such file or folder"),
    ],
)
def test_a_failure_is_one_line_with_its_cause(job, cli, path, words):
    status, out, error = cli("summary", path)
    assert (status, out, words in error, len(error.splitlines())) == (2, "", True, 1)


def test_links_count_once_and_a_loop_ends(job):
    (job / "latest").symlink_to("w1_ascend_pt")
    (job / "w0_ascend_pt/up").symlink_to("..")
    (job / "gone").symlink_to("nowhere")
    here, there = viewer.load(job), viewer.load("npu:job")
    assert (there.part_names, messages(there)) == (["rank0", "rank1"], messages(here))


def test_a_large_job_gives_its_summaries_first_and_a_rank_when_it_is_opened(server, copied):
    job = SimulatedJob(1, 12).write(server.home / "job", table=True)
    write(job / "node_0_ascend_pt/PROF_1/device_0/data/raw.slice_0", "raw")
    aged(job)
    assert viewer.cluster("npu:job") == viewer.cluster(job)
    assert (copied.count("step_trace_time.csv"), copied.count("kernel_details.csv")) == (12, 1)  # one is a sample
    viewer.load("npu:job", lazy=True).part("rank5")
    assert (copied.count("kernel_details.csv"), "raw.slice_0" in copied) == (2, False)


def test_reloading_copies_only_what_changed_even_within_a_second(job, copied):
    viewer.load("npu:job")
    copied.clear()
    for duration_us in (7, 8):
        os.utime(
            write_rank(job / "w0_ascend_pt", 0, ("Add", 10, duration_us)).parents[1] / "profiler_info_0.json", (9, 9)
        )
        assert viewer.load("npu:job").part("rank0").tasks.busy_ns.tolist() == [1000 * duration_us]
    assert sorted(copied) == ["kernel_details.csv", "kernel_details.csv", "profiler_info_0.json"]


def test_a_lost_connection_leaves_no_broken_copy(server, large):
    with (
        pytest.raises(NpuscopeError, match="npu: the connection was lost"),
        while_copying(lambda _: server.drop_connections()),
    ):
        viewer.load(large)
    assert max(file.stat().st_size for file in (cache_folder.location() / "copies").iterdir()) < 200_000
    assert (len(viewer.load(large).part().slices), server.logins) == (150_000, 2)


def test_a_lost_connection_is_not_a_lost_rank(server, monkeypatch):
    aged(SimulatedJob(1, 4).write(server.home / "job", table=True))
    copy = tree.copy_members

    def dropping(session, members, *rest):
        if "node_2_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details" in members[0].name:
            server.drop_connections()
        return copy(session, members, *rest)

    monkeypatch.setattr(tree, "copy_members", dropping)
    with pytest.raises(NpuscopeError, match="the connection was lost"):
        viewer.cluster("npu:job")


def test_cancel_stops_a_copy_and_keeps_the_connection(server, large):
    with pytest.raises(Cancelled), while_copying(Monitor.cancel):
        viewer.load(large)
    assert (len(viewer.load(large).part().slices), server.logins) == (150_000, 1)


def test_a_file_that_changes_during_its_copy_does_not_count(server, large):
    with (
        pytest.raises(NpuscopeError, match="changed while it was being copied"),
        while_copying(lambda _: aged(server.home, 50)),
    ):
        viewer.load(large)


def test_a_schedulers_workers_are_not_sent_to_the_server(job):
    with pytest.raises(NpuscopeError, match="cannot use this machine's ssh"):
        viewer.cluster("npu:job", scheduler="tcp://127.0.0.1:1")


def test_a_run_is_told_from_its_twin_on_a_server(job):
    assert [run["label"] for run in viewer.compare(job, f"npu:{job}")["runs"]] == ["job", "npu:job"]
