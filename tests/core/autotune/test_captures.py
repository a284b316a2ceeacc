"""A kept capture reads as the original does."""

import shutil

import pytest

import viewer
from viewer.core.autotune import captures
from viewer.core.autotune.judging import Judge
from viewer.core.model.trials import TrialStatus


def figures(path):
    summary = viewer.summary(viewer.load(path))
    return {key: value for key, value in summary.items() if key != "notes"}


@pytest.mark.parametrize(
    "sample", ["pypto/sim-softmax", "msprof/pt-level0", "msprof/pt-db-level2", "msprof/pt-pipeline-4rank"]
)
def test_a_kept_capture_has_the_same_figures_and_can_be_timed(samples, tmp_path, monkeypatch, sample):
    monkeypatch.setattr(captures, "_BULKY_BYTES", 0)
    watch = captures.Watch(tmp_path / "work")
    shutil.copytree(samples / sample, tmp_path / "work/out", copy_function=shutil.copyfile)
    (tmp_path / "work/checkpoint.bin").write_bytes(bytes(1 << 20))
    assert captures.keep_capture(watch, tmp_path / "links", tmp_path / "kept")
    assert figures(tmp_path / "kept") == figures(tmp_path / "work/out")
    assert not (tmp_path / "kept/checkpoint.bin").exists()
    assert Judge(tmp_path / "kept").attempt(tmp_path / "kept").status is TrialStatus.OK
