from pathlib import PurePosixPath, PureWindowsPath

import pytest

from viewer.core.names import below_shared_folder, labels_of


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["/x/run"], ["run"]),
        (["/x/control/trace.json", "/x/test/trace.json"], ["control", "test"]),
        (["/x/control/PROF_000001_20260101000000", "/x/test/PROF_000001_20260102000000"], ["control", "test"]),
        (
            ["/o/output_20260101_000000", "/o/output_20260102_000000"],
            ["2026-01-01 00:00:00", "2026-01-02 00:00:00"],
        ),
        (
            ["/o/PROF_1_20260101093000_A", "/o/PROF_1_20260101093000_B"],
            ["PROF_1_20260101093000_A", "PROF_1_20260101093000_B"],
        ),
        (["/home/me/before", "/mnt/share/after"], ["before", "after"]),
        (["/x/a/on", "/x/a/off", "/x/b/on", "/x/b/off"], ["a/on", "a/off", "b/on", "b/off"]),
        (["/x/run", "/x/run/kernels.csv"], ["run", "kernels.csv"]),
        (["/a/b", "/b/a"], ["b", "a"]),
        (["/x/a/b/t", "/x/b/a/t"], ["/x/a/b/t", "/x/b/a/t"]),
    ],
)
def test_labels_are_what_tells_paths_apart(paths, labels):
    assert labels_of(list(map(PurePosixPath, paths))) == labels


def test_paths_on_two_windows_drives():
    paths = [PureWindowsPath(r"C:\runs\sweep.csv"), PureWindowsPath(r"D:\runs\sweep.csv")]
    assert labels_of(paths) == ["C:", "D:"]
    assert below_shared_folder(paths) == [r"C:\runs\sweep.csv", r"D:\runs\sweep.csv"]


def test_files_are_named_from_the_folder_that_they_share():
    assert below_shared_folder([PurePosixPath("/x/a/s.csv"), PurePosixPath("/x/t.csv")]) == ["a/s.csv", "t.csv"]
