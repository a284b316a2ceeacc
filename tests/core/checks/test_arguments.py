"""Races between the arguments of PyPTO 3 tasks."""

import json

import pytest

import viewer
from tests.builders import argument, case, coverage, found, messages, write_deps, write_json
from viewer.core.checks import argument_overlap, strided

WHOLE = [64]
WRITE, READ = argument("OUTPUT_EXISTING", WHOLE), argument("INPUT", WHOLE)


def verdict(folder, **options):
    report = viewer.check(viewer.load(folder), **options)
    return report["status"], report["races"], [finding["tasks"] for finding in report["findings"]]


def test_a_write_after_a_read_needs_an_edge(tmp_path):
    folder = case("pypto3-write-after-read", tmp_path)
    (finding,) = viewer.check(viewer.load(folder))["findings"]
    assert (finding["severity"], finding["category"]) == ("error", "MissingDependency")
    assert finding["message"] == "r0t1 reads tensor 55[0:64] and r0t2 writes it, in no fixed order (arguments 0 and 0)"
    deps = json.loads((folder / "deps.json").read_text())
    write_json(folder / "deps.json", deps | {"edges": [*deps["edges"], {"pred": "1", "succ": "2"}]})
    assert (verdict(folder)[1], found(folder, "rule_argument_overlap")) == ("checked", [])


def test_interleaved_columns_are_no_overlap(tmp_path):
    tiles = [[argument("INOUT", [16, 128], [512, 1], offset=128 * column)] for column in range(4)]
    assert verdict(write_deps(tmp_path, tiles)) == ("pass", "checked", [])
    tiles.insert(0, [argument("INPUT", [2, 4], [512, 1], offset=3 * 512 + 126)])
    assert [
        f["message"].split(" and ")[0] for f in viewer.check(viewer.load(write_deps(tmp_path, tiles)))["findings"]
    ] == [
        "r0t0 reads tensor 55[3:5, 126:128]",
        "r0t0 reads tensor 55[3:5, 128:130]",
    ]


def test_an_address_that_is_allocated_again_is_another_buffer(tmp_path):
    def made_by(allocation, task):
        return allocation, task, {"source": "creator", "arg": 0}

    write_deps(tmp_path, [[WRITE]] * 2, [made_by(100, 0), made_by(100, 1)])
    assert verdict(tmp_path) == ("fail", "checked", [["r0t0", "r0t1"]])
    write_deps(tmp_path, [[WRITE]] * 2, [made_by(100, 0), made_by(101, 1)])
    assert verdict(tmp_path) == ("pass", "checked", [])
    write_deps(tmp_path, [[WRITE]] * 3, [made_by(100, 0), made_by(101, 1), (0, 2)])
    assert verdict(tmp_path) == ("unchecked", "partly", [])


def test_an_edge_that_only_retains_memory_orders_nothing(tmp_path):
    assert verdict(write_deps(tmp_path, [[READ], [WRITE]], [(0, 1, {"flags": ["wait"]})]))[0] == "pass"
    assert verdict(write_deps(tmp_path, [[READ], [WRITE]], [(0, 1, {"flags": ["retain"]})]))[0] == "fail"


@pytest.mark.parametrize(
    "other",
    [argument("NO_DEP", WHOLE), argument("INPUT", WHOLE, offset=1000, dtype="FP6")],
    ids=["no direction", "unknown size"],
)
def test_what_cannot_be_decided_is_counted(tmp_path, other):
    write_deps(tmp_path, [[WRITE, argument("INPUT", WHOLE, tensor=9)], [other]])
    assert verdict(tmp_path) == ("unchecked", "partly", [])
    assert coverage(tmp_path, "rule_argument_overlap")["skipped"] == 1


def test_views_that_the_solver_gives_up_on_are_counted(tmp_path, monkeypatch):
    views = [[argument("INOUT", [9, 9], [37, 101])], [argument("OUTPUT_EXISTING", [9, 9], [43, 97], offset=1)]]
    assert verdict(write_deps(tmp_path, views))[0] == "fail"
    monkeypatch.setattr(strided, "_MOST_WORK", 0)
    assert verdict(tmp_path) == ("unchecked", "unchecked", [])


def test_too_many_manual_pairs_to_count_are_no_lost_evidence(tmp_path, monkeypatch):
    monkeypatch.setattr(argument_overlap, "_MOST_DOUBTFUL_PAIRS", -1)
    assert verdict(write_deps(tmp_path, [[WRITE]] * 3, manual=range(3)), require_races=False)[:2] == ("pass", "partly")


@pytest.mark.parametrize(
    "garbage", [{"type": "OUTPTU"}, {"tensor_id": "?"}, {"tensor_id": None}, {"strides": []}, {"shape": None}]
)
def test_garbage_in_an_argument_is_lost_evidence(tmp_path, garbage):
    assert verdict(write_deps(tmp_path, [[WRITE], [READ | garbage]]), require_races=False) == (
        "unchecked",
        "partly",
        [],
    )
    assert "was skipped" in messages(viewer.load(tmp_path))


def test_a_file_cut_among_its_edges_raises_no_false_alarms(tmp_path):
    path = write_deps(tmp_path, [[WRITE]] * 4, [(0, 1), (1, 2), (2, 3)]) / "deps.json"
    path.write_text(path.read_text()[:-30])
    assert verdict(tmp_path) == ("unchecked", "unchecked", [])


def test_manual_scopes_of_the_real_run_are_skipped_and_counted(samples):
    assert verdict(samples / "pypto/simpler-decode") == ("unchecked", "partly", [])
    # Its notes count 13,434 pairs of writers. Pairs of a reader and a writer come on top.
    assert coverage(samples / "pypto/simpler-decode", "rule_argument_overlap")["skipped"] > 13_434


def two_ids_of_one_buffer(folder):
    arguments = [[argument("INPUT", WHOLE, tensor=56)], [WRITE]]
    write_deps(folder, arguments, [(0, 1, {"flags": ["retain"]})], addresses={55: 4096, 56: 4096})
    assert verdict(folder) == ("fail", "checked", [["r0t0", "r0t1"]])
    return folder / "deps.json"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"buffer_addr"', '"buffer_add?"'),
        ('"4096"', '"-4096"'),
        ('"FLOAT32"', '"N/A"'),
        ('"dtype"', '"dtyp?"'),
        ('"retain"', '"ret?in"'),
        ('"tasks"', '"task?"'),
    ],
)
def test_garbage_clears_no_race(tmp_path, old, new):
    deps = two_ids_of_one_buffer(tmp_path)
    deps.write_text(deps.read_text().replace(old, new, 1))
    assert verdict(tmp_path, require_races=False)[0] == "unchecked"


def test_ids_stand_for_buffers_only_with_a_note(tmp_path):
    deps = two_ids_of_one_buffer(tmp_path)
    deps.write_text(deps.read_text().replace('"tensors"', '"tensor?"'))
    assert "each id was taken for a buffer of its own" in messages(viewer.load(tmp_path))


def edit_task(folder, number, **fields):
    deps = json.loads((folder / "deps.json").read_text())
    deps["tasks"][number] |= fields
    write_json(folder / "deps.json", deps)


@pytest.mark.parametrize("direction", ["OUTPUT", "OUTPUT_EXISTING", "INOUT"])
def test_each_kind_of_output_writes(tmp_path, direction):
    assert verdict(write_deps(tmp_path, [[READ], [argument(direction, WHOLE)]]))[0] == "fail"


@pytest.mark.parametrize("fields", [{"args": None}, {"kernel_ids": [-1, -1, -1]}], ids=["no arguments", "no kernel"])
def test_a_task_whose_accesses_are_unknown_leaves_races_partly_checked(tmp_path, fields):
    write_deps(tmp_path, [[WRITE, argument("INPUT", WHOLE, tensor=9)], [WRITE]])
    edit_task(tmp_path, 1, **fields)
    assert verdict(tmp_path) == ("unchecked", "partly", [])


def test_a_timed_task_that_deps_json_lacks_is_lost_evidence(tmp_path):
    write_deps(tmp_path, [[WRITE]])
    write_json(tmp_path / "chip_swimlane_records.json", {"aicore_tasks": [[0, 0, 0, 10, 20], [0, 1, 1, 30, 40]]})
    assert verdict(tmp_path, require_races=False) == ("unchecked", "partly", [])


@pytest.mark.parametrize(
    ("address", "shared"),
    [(4224, "buffer 0x1000[32:64]"), (4350, "bytes [254:256]"), (4352, None)],
)
def test_tensors_with_different_bases_race_where_their_bytes_meet(tmp_path, address, shared):
    """The first has the bytes from 4096 up to 4352."""
    inside = argument("OUTPUT_EXISTING", [32], tensor=56)
    report = viewer.check(viewer.load(write_deps(tmp_path, [[WRITE], [inside]], addresses={55: 4096, 56: address})))
    assert (report["status"], report["races"]) == ("fail" if shared else "pass", "checked")
    assert [shared in finding["message"] for finding in report["findings"]] == [True] * bool(shared)


def test_the_runtime_cannot_order_a_read_after_a_write_at_another_base(tmp_path):
    inside = argument("INPUT", [32], tensor=56)
    assert verdict(write_deps(tmp_path, [[WRITE], [inside]], addresses={55: 4096, 56: 4224}))[0] == "fail"


def test_bases_apart_with_a_size_that_is_unknown_are_undecided(tmp_path):
    views = [[argument("OUTPUT_EXISTING", WHOLE, tensor=tensor, dtype="FP6")] for tensor in (55, 56)]
    assert verdict(write_deps(tmp_path, views, addresses={55: 4096, 56: 4100})) == ("unchecked", "unchecked", [])
    assert verdict(write_deps(tmp_path, views, addresses={55: 4096, 56: 4096 + 48})) == ("pass", "checked", [])


@pytest.mark.parametrize(("manual", "count"), [((), 0), ((0, 1, 2), 2), ((2,), 2), ((0,), 1)])
def test_a_fresh_output_is_undecided_if_a_manual_scope_may_use_it(tmp_path, manual, count):
    fresh = {"type": "OUTPUT"}
    write_deps(tmp_path, [[fresh], [fresh], [READ]], [(1, 2)], manual=manual)
    assert verdict(tmp_path)[:2] == (("unchecked", "partly") if count else ("pass", "checked"))
    assert coverage(tmp_path, "rule_argument_overlap")["skipped"] == count


def test_users_of_a_tensor_that_opts_out_are_skipped(tmp_path):
    update, made = argument("INOUT", WHOLE), {"source": "creator", "arg": 0}
    write_deps(tmp_path, [[{"type": "OUTPUT"}], [update], [update]], [(0, 1, made), (0, 2, made)])
    assert verdict(tmp_path) == ("unchecked", "partly", [])
    assert "1 pairs of tasks on a tensor that seems to opt out" in coverage(tmp_path, "rule_argument_overlap")["reason"]


def test_a_tensor_that_the_runtime_tracks_has_not_opted_out(tmp_path):
    write_deps(tmp_path, [[WRITE], [READ], [READ]], [(0, 1, {"source": "tensormap", "arg": 0})])
    assert verdict(tmp_path) == ("fail", "checked", [["r0t0", "r0t2"]])
