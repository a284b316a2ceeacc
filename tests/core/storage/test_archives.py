import io
import os
import shutil
import stat
import tarfile
import zipfile

import pytest

import viewer
from tests.builders import case, messages, span, write, write_job, write_json, write_rank
from tests.core.cluster.jobs import SimulatedJob
from tests.core.storage.same_as_folder import SAMPLES, answers
from tests.core.tuner.synthetic import write_search
from viewer.core.errors import InputError
from viewer.core.readers.chrome import stream
from viewer.core.storage import cache_folder
from viewer.core.storage.archives import limits, tars
from viewer.core.workspace.source import Source, sweep_in
from viewer.core.workspace.source_files import SourceLine, find_source
from viewer.core.workspace.trial_captures import capture_folder

PACKINGS = ["zip", "tar", "gztar"]
TABLE = "w0_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"


def pack(folder, packing, into=None):
    """With the folder itself at the top."""
    return shutil.make_archive((into or folder.parent) / folder.name, packing, folder.parent, folder.name)


def pack_in_place(path, packing):
    archive = pack(path, packing)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    return archive


def files_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_tar(path, files, links=()):
    with tarfile.open(path, "w:gz" if path.suffix != ".tar" else "w") as archive:
        for name, target in dict(links).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(link)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def copies():
    return list((cache_folder.location() / "copies").glob("*"))


def durations_ns(trace):
    return [int(trace.part(name).tasks.busy_ns[0]) for name in trace.part_names]


@pytest.fixture
def job(tmp_path):
    return write_job(tmp_path / "job", 2)


@pytest.mark.parametrize(("sample", "packing"), [(name, PACKINGS[n % 3]) for n, name in enumerate(SAMPLES)])
def test_an_archive_gives_what_its_folder_gives(samples, tmp_path, cli, sample, packing):
    folder = (samples / sample).resolve()
    archive = pack(folder, packing, tmp_path)
    packed = answers(cli, archive, f"{archive}/{folder.name}")
    assert [tuple(str(text).replace(folder.name, "NAME") for text in row) for row in packed] == [
        tuple(map(str, row)) for row in answers(cli, folder)
    ]


@pytest.mark.parametrize("name", ["job.tgz", "JOB.TAR.GZ", "download.bin", "job.tar"])
@pytest.mark.parametrize("top", ["", "./", "/home/u/work/a/b/c/d/job/"])
def test_neither_its_name_nor_the_folders_above_matter(job, tmp_path, name, top):
    archive = write_tar(tmp_path / name, {top + file: data for file, data in files_of(job).items()})
    assert durations_ns(viewer.load(archive)) == [1000, 2000]


def test_a_zip_from_windows_has_backslashes_and_its_own_code_page(job, tmp_path):
    stand_in = "x" * len("采集".encode("gbk"))  # zipfile would write the name as UTF-8, and say so
    files = {f"{stand_in}/{name}".replace("/", "\\"): data for name, data in files_of(job).items()}
    archive = write_zip(tmp_path / "job.zip", files | {f"{stand_in}\\Thumbs.db": b"\0"})
    archive.write_bytes(archive.read_bytes().replace(stand_in.encode(), "采集".encode("gbk")))
    trace = viewer.load(archive)
    assert (durations_ns(trace), trace.run.plan.path.name) == ([1000, 2000], "采集")


def test_a_zip_from_a_mac_has_twins_that_are_left_out(job, tmp_path):
    files = {f"job/{name}": data for name, data in files_of(job).items()}
    twins = {"__MACOSX/" + "/._".join(name.rsplit("/", 1)): b"\0\5\26\7" for name in files}
    trace = viewer.load(write_zip(tmp_path / "Archive.zip", files | twins | {".DS_Store": b"\0"}))
    assert (durations_ns(trace), trace.notes) == ([1000, 2000], ())


@pytest.mark.parametrize("packed", [[2], [1, 2, 3], [0, 1, 2, 3]])
def test_packed_ranks_count_like_the_others(tmp_path, cli, packed):
    job = SimulatedJob(1, 4).write(tmp_path / "job", table=True)
    expected = answers(cli, job, commands=["cluster", "check"])
    for rank in packed:
        pack_in_place(job / f"node_{rank}_ascend_pt", PACKINGS[rank % 3])
    assert answers(cli, job, commands=["cluster", "check"]) == expected
    assert viewer.cluster(job, workers=2) == viewer.cluster(pack(job, "zip"), workers=2) == viewer.cluster(job)


def test_a_rank_that_is_one_file_may_be_packed(tmp_path):
    for rank in range(3):
        write_json(tmp_path / f"rank{rank}.json", [span("step", 0, rank + 1)])
    pack_in_place(tmp_path / "rank1.json", "zip")
    assert viewer.load(tmp_path).part_names == ["rank0", "rank1", "rank2"]


def test_a_backup_and_other_archives_are_only_named(job):
    pack(job / "w1_ascend_pt", "zip")
    write_zip(job / "code.zip", {"trace.json": "[]"})
    trace = viewer.load(job)
    assert (trace.part_names, copies()) == (["rank0", "rank1"], [])
    assert [(note.kind, "not looked into" in note.what) for note in trace.notes] == [("skipped", True)] * 2


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_rank_that_is_cut_short_is_a_loss(tmp_path, cli, packing):
    write(write_job(tmp_path, 3) / "w2_ascend_pt/zz.log", os.urandom(50_000).hex())
    archive = pack_in_place(tmp_path / "w2_ascend_pt", packing)
    os.truncate(archive, 300 if packing == "gztar" else 2000)
    losses = [note for note in viewer.load(tmp_path).notes if note.kind.loses_data]
    assert any(note.path == archive and "cut short" in note.what for note in losses)
    assert cli("check", tmp_path, "--strict")[0] == 3


def test_a_damaged_member_is_never_read_as_whole(job, tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "job.zip", "w") as stored:
        for name, data in files_of(job).items():
            stored.writestr(name, data)
    archive.write_bytes(archive.read_bytes().replace(b"AI_CORE,10,1,", b"AI_CORE,10,9,"))
    trace = viewer.load(archive)
    assert (durations_ns(trace), "damaged in the archive" in messages(trace)) == ([2000], True)


@pytest.mark.parametrize("packing", PACKINGS)
def test_raw_data_is_not_unpacked(job, tmp_path, packing):
    for name in ("PROF_1/device_0/data/stars.slice_0", "PROF_1/host/sqlite/api.db", "FRAMEWORK/torch.op_range"):
        write(job / "w0_ascend_pt" / name, os.urandom(200_000).hex())
    assert durations_ns(viewer.load(pack(job, packing))) == [1000, 2000]
    assert sum(file.stat().st_size for file in copies()) < 200_000


def test_a_gzipped_tar_is_read_through_once_and_then_not_at_all(job, monkeypatch):
    passes, stream_of = [], tars.TarArchive._stream
    monkeypatch.setattr(tars.TarArchive, "_stream", lambda *given: passes.append(1) or stream_of(*given))
    archive = pack(job, "gztar")
    assert (durations_ns(viewer.load(archive)), durations_ns(viewer.load(archive)), passes) == ([1000, 2000],) * 2 + (
        [1],
    )


def test_no_member_leaves_its_place_and_no_link_is_followed(job, tmp_path):
    other = write_rank(tmp_path / "private/w7_ascend_pt", 7).parents[1]
    strays = {"../../escaped.csv": b"x", "out/planted.csv": b"x", f"{tmp_path}/absolute.csv": b"x"}
    archive = write_tar(tmp_path / "job.tgz", files_of(job) | strays, {"w7_ascend_pt": other, "out": tmp_path})
    trace = viewer.load(archive)
    assert trace.part_names == ["rank0", "rank1"]
    assert all(words in messages(trace) for words in ("links in an archive are not followed", "'../../escaped.csv'"))
    names = {"escaped.csv", "planted.csv", "absolute.csv"}
    assert not [file for file in tmp_path.parent.rglob("*.csv") if file.name in names]


def test_a_link_in_a_zip_is_not_followed_either(job, tmp_path):
    link = zipfile.ZipInfo(TABLE.replace("w0", "w5"))
    link.external_attr = stat.S_IFLNK << 16
    trace = viewer.load(write_zip(tmp_path / "job.zip", files_of(job) | {link: str(job / TABLE)}))
    assert (trace.part_names, "not followed" in messages(trace)) == (["rank0", "rank1"], True)


@pytest.mark.parametrize("pack_as", [write_zip, write_tar])
@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MAX_MEMBERS", 3, "over 3 members"), ("MAX_UNPACKED_BYTES", 100, "unpacks to over"), (None, 0, "over 500 times")],
)
def test_an_archive_past_a_limit_is_refused(job, tmp_path, monkeypatch, pack_as, limit, value, words):
    if limit:
        monkeypatch.setattr(limits, limit, value)
    archive = pack_as(tmp_path / "job.packed", files_of(job) | ({} if limit else {"zeros": bytes(200 << 20)}))
    with pytest.raises(InputError, match=f"job.packed: .*{words}"):
        viewer.load(archive)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [("a.zip", b"", "is none"), ("a.tgz", b"\x1f\x8b\x08\0", "is none"), ("a.zip", b"PK\3\4" + bytes(99), "no index")],
)
def test_what_is_no_sound_archive_says_so(tmp_path, cli, name, data, words):
    (tmp_path / name).write_bytes(data)
    status, _out, error = cli("summary", tmp_path / name)
    assert (status, f"{name}: " in error, words in error, len(error.splitlines())) == (2, True, True, 1)


def test_a_workbook_is_known_under_any_name(tmp_path, cli):
    workbook = write_zip(tmp_path / "kernels.csv", {"[Content_Types].xml": "", "xl/workbook.xml": ""})
    assert "save the sheet as CSV" in cli("summary", workbook)[2]


def test_a_replaced_archive_is_read_anew(job):
    archive = pack(job, "zip")
    before = viewer.load(archive)
    write_rank(job / "w0_ascend_pt", 0, ("Add", 10, 7))
    assert (durations_ns(before), durations_ns(viewer.load(pack(job, "zip")))) == ([1000, 2000], [7000, 2000])


def test_workers_read_a_large_member_and_its_args_come_back(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "_WORTH_WORKERS_BYTES", 0)
    trace = write_json(tmp_path / "t.json", [span("op", n, 1, args={"n": n}) for n in range(70_000)])
    part = viewer.load(pack(trace, "zip")).part()
    assert (len(part.slices), b'"n": 69999' in stream.text_of(part.events.blocks[-1])) == (70_000, True)


def test_a_packed_search_opens_its_captures(tmp_path):
    archive = pack(write_search(tmp_path / "tuned"), "gztar")
    trials = sweep_in(Source(tmp_path / archive).scan())
    assert capture_folder(trials, 3) == tmp_path / archive / "tuned/trials/003/capture"


def test_copies_are_private_and_fall_under_the_caches_limit(job, monkeypatch):
    viewer.load(pack(job, "zip"))
    assert {file.stat().st_mode & 0o077 for file in (copies()[0].parent, *copies())} == {0}
    total = sum(file.stat().st_size for file in copies())
    monkeypatch.setattr(cache_folder, "MAX_BYTES", total // 2)
    cache_folder.trim(cache_folder.location(), spared_s=60)
    assert sum(file.stat().st_size for file in copies()) == total
    cache_folder.trim(cache_folder.location())
    assert 0 < sum(file.stat().st_size for file in copies()) <= total // 2


def test_a_copy_that_was_removed_is_made_again_and_none_is_kept_without_the_cache(tmp_path, cli):
    archive = pack(write_job(tmp_path / "job", 12), "gztar")
    trace = viewer.load(archive, lazy=True)
    shutil.rmtree(cache_folder.location())
    assert trace.part("rank11").tasks.busy_ns.tolist() == [12_000]
    shutil.rmtree(cache_folder.location())
    assert (cli("summary", archive, "--no-cache")[0], cache_folder.location().exists()) == (0, False)


def test_packed_ranks_share_one_limit_on_what_is_unpacked_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(tars, "MOST_FORESEEN_BYTES", 3_000_000)
    for rank in range(12):
        write_rank(tmp_path / f"w{rank}_ascend_pt", rank, *(("Add", 10 * n, 5) for n in range(1, 45_000)))
        pack_in_place(tmp_path / f"w{rank}_ascend_pt", "gztar")
    trace = viewer.load(tmp_path, lazy=True)
    assert sum(file.stat().st_size > 1_000_000 for file in copies()) <= 2
    assert len(trace.part("rank11").tasks) == 44_999


@pytest.mark.parametrize("packed", [[2], [0, 1, 2, 3]])
def test_ranks_may_be_packed_with_their_absolute_paths(tmp_path, packed):
    job = SimulatedJob(1, 4).write(tmp_path / "job", table=True)
    expected = viewer.cluster(job)
    for rank in (job / f"node_{number}_ascend_pt" for number in packed):
        files = {f"/home/u/a/b/c/d/job/{rank.name}/{name}": data for name, data in files_of(rank).items()}
        write_tar(job / f"{rank.name}.tgz", files)
        shutil.rmtree(rank)
    assert viewer.cluster(job) == expected


@pytest.mark.parametrize("name", ["worker1.pt.trace.zip", "worker1.zip"])
@pytest.mark.parametrize("above", ["", "job/"])
def test_a_packed_trace_may_have_lost_its_extension(tmp_path, name, above):
    for rank in range(2):
        document = {"distributedInfo": {"rank": rank}, "traceEvents": [span("step", 0, 1)]}
        trace = write_json(tmp_path / f"worker{rank}.pt.trace.json", document)
    write_zip(tmp_path / name, {above + trace.name: trace.read_bytes()})
    trace.unlink()
    assert viewer.load(tmp_path).part_names == ["rank0", "rank1"]


def test_a_rank_packed_without_its_own_folder_takes_the_archives_name(tmp_path, cli):
    job = tmp_path / "job"
    shutil.copytree(case("pypto3-write-after-read", tmp_path), job / "rank0/d0")
    shutil.copytree(case("pypto3-dummy-task", tmp_path) / "records", job / "rank1/d0")
    expected = answers(cli, job, commands=["check"])
    write_zip(job / "rank1.zip", files_of(job / "rank1"))
    shutil.rmtree(job / "rank1")
    assert (answers(cli, job, commands=["check"]), expected[0][1]) == (expected, 1)


def test_the_source_is_found_as_far_above_an_archive_as_above_its_folder(tmp_path):
    source = write(tmp_path / "k.py", "pass")
    trace = viewer.load(pack_in_place(write_job(tmp_path / "output/run", 2), "zip"))
    assert find_source(SourceLine("/gone/k.py", 1), trace.run.plan.path, None) == source
