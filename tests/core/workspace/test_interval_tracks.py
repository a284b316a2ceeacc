import numpy as np
import pytest

import viewer
from tests.builders import write_graph, write_kernels
from viewer.core.messages import speaking
from viewer.core.workspace.alignment import FirstTask
from viewer.core.workspace.interval_tracks import peer_waits_track
from viewer.core.workspace.job import cluster_around


def spans(track, origin_ns=0):
    return list(zip((track.start_ns - origin_ns).tolist(), (track.end_ns - origin_ns).tolist(), strict=True))


def test_the_path_runs_from_the_first_task_to_the_last_and_a_wait_leads_to_who_waited(tmp_path):
    times = {0: (0, 0, 100), 1: (1, 120, 150), 2: (0, 130, 400)}
    run = write_graph(tmp_path, 3, [(0, 1), (0, 2)], times=times)
    analysed = viewer.load(run, ticks_per_us=1000).analysed(None)
    (path,) = analysed.interval_tracks
    assert (spans(path), path.is_wait.tolist()) == ([(0, 100), (100, 130), (130, 400)], [False, True, False])
    assert (analysed.part.slices.task[path.slice].tolist(), path.is_inferred) == ([0, 2, 2], False)


def test_a_profiles_idle_track_has_the_gaps_and_how_much_of_a_pixel_they_cover(tmp_path):
    kernels = write_kernels(tmp_path / "t.csv", ("a", 10, 10), ("b", 25, 5), ("c", 40, 10))
    path, idle = viewer.load(kernels).analysed(None).interval_tracks
    assert (path.is_inferred, spans(idle)) == (True, [(20_000, 25_000), (30_000, 40_000)])
    assert idle.cover(np.array([10, 20, 30, 34, 54]) * 1000).tolist() == [0, 0.5, 1, 0.3]
    assert idle.emptied().in_view(0, 50_000, 3).tolist() == [-1, -1, -1]


def test_the_first_stage_of_a_pipeline_waits_for_the_second(samples):
    analysed = viewer.load(samples / "msprof/pt-pipeline-4rank").analysed("rank0")
    track = peer_waits_track(analysed.part, cluster_around(analysed.run, analysed.part))
    assert track.label[int((track.end_ns - track.start_ns).argmax())] == "waits for rank2"
    assert (track.start_ns[1:] >= track.end_ns[:-1]).all()


def test_a_profile_opens_on_compute_communication_and_python(samples):
    outline = viewer.load(samples / "msprof/pt-level2").analysed("rank0").outline
    opened = [group for group in outline.groups.values() if group.key not in outline.first_collapsed]
    assert {group.title for group in opened} == {"Compute", "Communication", "Python (CPU)"}
    folded = {lane.title for lane, fold in outline.fold_of.items() if fold.key in outline.first_collapsed}
    assert folded >= {f"Plane {number}" for number in range(8)}


@pytest.mark.parametrize("readings", [1, 2], ids=["from the file", "from the cache"])
def test_our_lane_names_are_translated_and_their_keys_are_not(tmp_path, monkeypatch, readings):
    monkeypatch.setattr("viewer.core.workspace.cache.MIN_SOURCE_BYTES", 0)
    kernels = write_kernels(tmp_path / "t.csv", ("a", 10, 10))
    for _reading in range(readings):
        with speaking("zh"):
            (row,) = viewer.load(kernels).analysed(None).outline.of_lane.values()
    assert (row.title, row.key[2:4]) == ("流 2", ("Ascend Hardware", "Stream 2"))


def test_a_task_with_a_wild_timestamp_is_not_the_first(samples):
    analysed = viewer.load(samples / "edge-cases/zero-timestamp.json").analysed(None)
    assert FirstTask().time_in([analysed]) == 1_790_000_000_000_000_000


def test_the_path_shows_the_wait_for_a_core_that_the_headline_counts(tmp_path):
    # Two unrelated tasks of 300 and 200 ns share a core while others idle, so the floor is 300 ns.
    write_graph(tmp_path, 3, [], times={0: (0, 0, 300), 1: (0, 310, 510), 2: (1, 0, 10)})
    (path,) = viewer.load(tmp_path, ticks_per_us=1000).analysed(None).interval_tracks
    waits = [(path.label[row], path.start_ns[row], path.end_ns[row]) for row in path.is_wait.nonzero()[0]]
    assert waits == [("waiting for a core", 100, 300), ("dispatch", 300, 310)]
