"""Each rule fires with a saving that arithmetic gives, and stays silent on a near miss. Times are in µs."""

import json

import pytest

import viewer
from tests.builders import TOPOLOGY_HEADER, task_id, write, write_batches, write_json
from tests.core.advice.reading import advice_of, savings_us


def graph(folder, runs, edges=()):
    """Each run is a leaf, a core, a start and a duration. A core of None makes it a hub."""
    rows, cores = [], {}
    for task, (leaf, core, start, duration) in enumerate(runs):
        successors = [task_id(target) for source, target in edges if source == task]
        rows.append([0, task_id(task), 0, 7, 1, leaf, 9 + leaf, 4 * (core is None), 0, -1, 0, *successors])
        if core is not None:
            run = {"taskId": task_id(task), "execStart": 100 + start, "execEnd": 100 + start + duration}
            cores.setdefault(core, []).append(run)
    write(folder / "dyn_topo.txt", TOPOLOGY_HEADER, *(",".join(map(str, row)) for row in rows))
    records = [{"blockIdx": core, "coreType": "AIV", "tasks": cores.get(core, [])} for core in range(8)]
    write_json(folder / "tilefwk_L1_prof_data.json", records)
    return viewer.load(folder, ticks_per_us=1)


def in_waves(count, length=100, gap=0, leaf=0):
    return [(leaf, n % 8, n // 8 * (length + gap), length) for n in range(count)]


def program_that_copies(times):
    """One call, which reads 16 elements, and whose leaf copies them in so many times before it adds."""
    tensors = [{"magic": 1, "shape": [16], "rawtensor": 1, "mem_type": {"asis": 15}}]
    tensors.append({"magic": 2, "shape": [16], "rawtensor": 1, "mem_type": {"asis": 0}})
    shared = {"tensors": tensors, "rawtensors": [{"rawmagic": 1, "symbol": "x", "datatype": 7}]}
    call = {"opmagic": 1, "calleehash": 9, "ioperands": [1], "attr": [0, 1, 5, 0, [0, 0], [0, 16], [0, 16], [0, 16]]}
    copy = {"opcode": "COPY_IN", "ioperands": [1], "ooperands": [2], "latency": 100 // times}
    add = {"opcode": "ADD", "ioperands": [2], "ooperands": [2], "latency": 100}
    root, leaf = {"hash": 7, "graphtype": 2, "operations": [call]}, {"hash": 9, "operations": [*[copy] * times, add]}
    return {"functions": [root | shared, leaf | shared]}


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (in_waves(10), [200 - 10 * 100 // 8]),
        (in_waves(2), [100 - 2 * 100 // 8]),
        (in_waves(13), []),
        (in_waves(16), []),
        (in_waves(2, length=9), []),  # too short to split
        (in_waves(10) + [(1, core, 100, 100) for core in range(2, 8)], []),  # another type fills the last wave
    ],
)
def test_waves(tmp_path, runs, expected):
    assert savings_us(graph(tmp_path, runs), "waves") == expected


def test_waves_that_depend_on_each_other_are_counted_apart(tmp_path):
    later = [(0, core, 200 + start, 100) for _, core, start, _ in in_waves(10)]
    (advice,) = advice_of(graph(tmp_path, in_waves(10) + later, [(9, n) for n in range(10, 20)]), "waves")
    assert advice["saving_ns"] == 150_000
    assert "10 root 0 leaf0 tasks on 8 vector cores take two" in advice["title"]


def test_a_chain_of_several_types_is_one_piece_of_advice(tmp_path):
    trace = graph(tmp_path, [(n % 2, n % 8, 80 * n, 80) for n in range(20)], [(n, n + 1) for n in range(19)])
    (advice,) = advice_of(trace, "waves")
    assert (advice["saving_ns"], "only 1 of the 8" in advice["title"]) == (20 * 70_000, True)


@pytest.mark.parametrize(
    ("runs", "expected"), [(in_waves(32, 5, 3), [9]), (in_waves(32, 12, 3), []), (in_waves(32, 5), [])]
)
def test_small_tasks(tmp_path, runs, expected):
    assert savings_us(graph(tmp_path, runs), "small_tasks") == expected


@pytest.mark.parametrize(("second_start", "expected"), [(110, [110]), (50, [])])
def test_batch_barrier(tmp_path, second_start, expected):
    trace = viewer.load(write_batches(tmp_path, second_start), ticks_per_us=1)
    assert savings_us(trace, "batch_barrier") == expected


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(one, other) for one in range(4) for other in range(4, 8)], [150]),
        ([(one, 8) for one in range(4)] + [(8, other) for other in range(4, 8)], [150]),
        ([(one, other) for one in range(1, 4) for other in range(4, 8)], []),
    ],
)
def test_many_to_many(tmp_path, edges, expected):
    """Four producers take turns on one core, and then four consumers on another. Matched, they would overlap."""
    runs = [(leaf, leaf, 200 * leaf + 50 * n, 50) for leaf in (0, 1) for n in range(4)]
    assert savings_us(graph(tmp_path, [*runs, (2, None, 0, 0)], edges), "many_to_many") == expected


def test_a_load_that_one_task_repeats_is_the_compilers(tmp_path):
    graph(tmp_path, in_waves(1))
    write_json(tmp_path / "program.json", program_that_copies(2))
    assert savings_us(viewer.load(tmp_path, ticks_per_us=1), "repeated_copy") == []


def test_the_prolog_is_told_of_its_two_waves(samples):
    first = viewer.advise(viewer.load(samples / "pypto/device-mla-prolog"))["advice"][0]
    assert first["title"].startswith("24 leaf3 tasks on 20 cube cores take two waves")
    assert len(first["tasks"]) == 24


def test_the_command_is_the_function_and_says_what_did_not_run(tmp_path, cli):
    expected = viewer.advise(graph(tmp_path, in_waves(10)))
    assert json.loads(cli("advise", tmp_path, "--ticks-per-us", 1, "--json")[1]) == expected
    reasons = {rule["rule"]: rule["reason"] for rule in expected["coverage"]}
    assert (len(reasons), reasons["waves"], "program.json" in reasons["repeated_copy"]) == (27, None, True)
    action, printed = "Cut root 0 leaf0 into a multiple of 8 tasks", cli("advise", tmp_path, "--ticks-per-us", 1)[1]
    assert expected["advice"][0]["action"] == action
    assert (
        printed.index(action)
        < printed.index("Saves about 75 µs (38%) estimated, 25 µs to 158.3 µs")
        < printed.index("take two waves")
    )
    assert ("Repeated loads: it needs the run's program.json" in printed, "repeated_copy" in printed) == (True, False)
