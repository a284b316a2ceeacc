"""Joins the files of one run by task key."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, distinct, find, find_sorted, gather, no_rows, pair_keys, run_starts
from viewer.core.model.builder import arrange, draft_slices, focus_of, no_slices, timed_tasks
from viewer.core.model.calls import Calls, MergeGroup, label_of
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.tasks import Edges, KeyStyle, Role
from viewer.core.model.timeline import Slices
from viewer.core.progress import report
from viewer.core.readers.capacities import A2_OR_A3, ASCEND_950, with_capacities
from viewer.core.readers.cores import HUB
from viewer.core.readers.idle_cores import CoreNumbering, with_idle_cores
from viewer.core.readers.kernel_list import kernels_as_tasks
from viewer.core.readers.plan import Contents, ReadOptions
from viewer.core.readers.pypto import naming
from viewer.core.readers.pypto.dump import SCHEMAS, read_dump
from viewer.core.readers.pypto.misplaced import in_their_batches
from viewer.core.readers.pypto.pmu import read_pmu
from viewer.core.readers.pypto.program import embedded_topology, join_program, read_functions
from viewer.core.readers.pypto.program_json import Function
from viewer.core.readers.pypto.program_kernels import compiled_kernels
from viewer.core.readers.pypto.roles import DYNAMIC_GRAPH, PMU, PROGRAM, RAW_TIMINGS, STATIC_GRAPH, SWIMLANE
from viewer.core.readers.pypto.schedule_reports import reported_capacities
from viewer.core.readers.pypto.swimlane import Swimlane, read_swimlane
from viewer.core.readers.pypto.timings import Timings, read_raw, revealed_ticks_per_us
from viewer.core.readers.pypto.topology import Topology, in_key_order, infer_op_bits, read_dynamic, read_static
from viewer.core.readers.tolerance import Attempts

_EVIDENCE = (DYNAMIC_GRAPH, STATIC_GRAPH, PROGRAM, RAW_TIMINGS, SWIMLANE, *SCHEMAS)
_NUMBERING = CoreNumbering(first=1, fewest_cube_cores=8)
_MERGE_HINT = re.compile(r"(?:(\w+Info)\W*)?hashOrder: *([-\w]+)(?:, *subGraphCount: *(\d{1,9}))?")
_MERGE_SETTINGS = {
    "l1ReuseInfo": "cube_l1_reuse_setting",
    "cubeMergeInfo": "cube_nbuffer_setting",
    "vecMergeInfo": "vec_nbuffer_setting",
}
_ADVICE = Capture(
    how_to_learn_bounds=N_(
        "A timed run with its program.json gives an estimate, and tilefwk_prof_pmu.csv a measurement."
    ),
    how_to_record_graph=N_("A run with runtime_debug_mode=1 writes its task graph."),
    how_to_record_accesses=N_(
        "Keep the run's program.json beside its task graph, or run with runtime_debug_mode=3 for the full dump."
    ),
    how_to_record_edge_reasons=N_("program.json tells what tasks touch, and runtime_debug_mode=3 records each stitch."),
    how_to_record_timings=N_(
        'A run with debug_options={"runtime_debug_mode": 1} writes them to tilefwk_L1_prof_data.json '
        "and merged_swimlane.json."
    ),
)
_ADVICE_WITH_PROGRAM = replace(
    _ADVICE, how_to_record_edge_reasons=N_("A run with runtime_debug_mode=3 records the reason for each stitch.")
)


def read_run(
    asked_for: Path, files: Mapping[str, Path], reports: Sequence[Path], options: ReadOptions, notes: NoteLog
) -> Contents:
    """Read a PyPTO run. `files` are keyed by their usual names, and `reports` are the scheduler's."""
    attempts = Attempts(asked_for, notes)
    functions = attempts.read(files.get(PROGRAM), read_functions)
    graph = attempts.read(files.get(DYNAMIC_GRAPH), read_dynamic) or attempts.read(files.get(STATIC_GRAPH), read_static)
    if graph is None and functions and (graph := embedded_topology(functions)):
        graph = in_key_order(graph, files[PROGRAM], notes)
    swimlane = attempts.read(files.get(SWIMLANE), partial(read_swimlane, with_edges=graph is None))
    timings, assumed_rate = _timings(attempts.read(files.get(RAW_TIMINGS), read_raw), swimlane, options, notes)
    if graph is None and timings is None:
        if functions and (part := _without_a_run(asked_for, files, functions, reports, attempts, notes)):
            return Contents("pypto", [part])
        raise attempts.nothing_read(
            Message(
                "this run has neither a task graph ({one} or {other}) nor timings",
                one=DYNAMIC_GRAPH,
                other=STATIC_GRAPH,
            )
        )

    report(N_("Joining tasks"))
    assumed_cube_cores = None
    if timings is not None:
        timings = in_their_batches(timings, graph, notes)
        if not timings.simulated and timings.cores:
            cores, assumed_cube_cores = with_idle_cores(
                timings.cores, _NUMBERING, options.cube_cores, timings.path, notes
            )
            timings = timings.with_cores(cores)
        if swimlane is not None:
            timings = _with_events(timings, swimlane.timings)
    has_graph = graph is not None or (swimlane is not None and swimlane.has_edges)
    graph_file = files.get(DYNAMIC_GRAPH) or files.get(STATIC_GRAPH)
    if graph is None and swimlane is not None:
        graph, graph_file = swimlane.topology, files[SWIMLANE]
        what = N_("an arrow's task is a guess, as fake slices coincide; the topology file would settle it")
        notes.add(NoteKind.ASSUMED, files[SWIMLANE], what, swimlane.guessed_edges)
    topology = _with_all_that_is_known(graph, timings, swimlane, notes)
    program = join_program(functions, topology, files[PROGRAM], notes) if functions else None
    kernels = compiled_kernels(functions, program, files[PROGRAM], notes) if functions and program else None
    if kernels:
        chip = ASCEND_950 if timings and timings.has_clock_of_950 else A2_OR_A3
        kernels = _with_capacities(kernels, reports, chip, attempts, notes)
    dump = read_dump(files, topology, attempts, notes)

    roots, labels = naming.root_names(topology, program, dump), naming.task_labels(topology, program)
    kinds = naming.task_kinds(topology, program)
    types = naming.subgraph_types(topology, program, labels, roots, kinds)
    is_hub = kinds.where(lambda kind: kind.startswith(HUB))
    names = naming.task_names(topology, labels, types, kinds)
    slices = _slices(timings, topology, names)
    role = np.where(is_hub, Role.HUB, Role.COMPUTE)
    tasks = timed_tasks(slices, KeyStyle.BATCH, topology.batch, topology.ident, names, types, kinds, role)

    if timings is None:
        notes.add(NoteKind.MISSING, asked_for, N_("the run has no timings; runtime_debug_mode=1 records them"))
    else:
        notes.add(NoteKind.MISSING, timings.path, N_("a task has no timing"), int((~tasks.is_timed & ~is_hub).sum()))
    if not has_graph:
        what = Message("the run has no task graph ({one} or {other})", one=DYNAMIC_GRAPH, other=STATIC_GRAPH)
        notes.add(NoteKind.MISSING, asked_for, what)
    if program is not None:
        unjoined = int(((program.call_of_task < 0) & ~is_hub & topology.listed).sum())
        notes.add(NoteKind.MISSING, files[PROGRAM], N_("a task could not be matched to a call in it"), unjoined)
    part = Part(
        name="main",
        lanes=tuple(core.lane for core in timings.cores) if timings else (),
        slices=slices,
        tasks=tasks,
        counters=swimlane.counters if swimlane else (),
        events=swimlane.events if swimlane else None,
        edges=_edges(topology, notes.is_damaged(graph_file)) if has_graph else None,
        calls=_calls(topology, roots, is_whole=not notes.incomplete(files.get(DYNAMIC_GRAPH))),
        program=program,
        components=attempts.read(files.get(PMU), lambda path, notes: read_pmu(path, tasks, notes)),
        tables=ExtraTables(kernels, dump),
        capture=replace(
            _ADVICE if program is None else _ADVICE_WITH_PROGRAM,
            focus_ns=focus_of(slices, asked_for, notes),
            incomplete=notes.incomplete(*map(files.get, _EVIDENCE)),
            assumed_ticks_per_us=assumed_rate,
            assumed_cube_cores=assumed_cube_cores,
            is_simulated=timings is not None and timings.simulated,
        ),
    )
    return Contents("pypto", [part])


def _without_a_run(
    asked_for: Path,
    files: Mapping[str, Path],
    functions: list[Function],
    reports: Sequence[Path],
    attempts: Attempts,
    notes: NoteLog,
) -> Part | None:
    """A program's kernels, if it has any with addresses."""
    path = files[PROGRAM]
    program = join_program(functions, Topology.bare(no_rows(), no_rows(), infer_op_bits(no_rows())), path, notes)
    kernels = compiled_kernels(functions, program, path, notes)
    if not (kernels and kernels.has_addresses):
        return None
    kernels = _with_capacities(kernels, reports, A2_OR_A3, attempts, notes)
    lacking = len(kernels.kernels) - len(program.leaves)
    kinds = [*map(naming.core_type_of, program.leaves), *[""] * lacking]
    titles = [kernel.name or kernel.key for kernel in kernels.kernels]
    part = kernels_as_tasks("main", kernels, titles, kinds, asked_for, notes)
    first_calls = {call.leaf: place for place, call in reversed(list(enumerate(program.calls)))}
    call_of_task = np.array([first_calls.get(leaf, NONE) for leaf in range(len(kinds))], np.int64)
    capture = replace(_ADVICE_WITH_PROGRAM, incomplete=notes.incomplete(*map(files.get, _EVIDENCE)))
    return replace(part, program=replace(program, call_of_task=call_of_task), capture=capture)


def _with_capacities(
    compiled: CompiledKernels, reports: Sequence[Path], likely_chip: str, attempts: Attempts, notes: NoteLog
) -> CompiledKernels:
    stated = reported_capacities(reports, compiled.kernels, attempts, notes)
    return replace(compiled, kernels=with_capacities(compiled.kernels, stated, likely_chip=likely_chip))


def _timings(
    raw: Timings | None, swimlane: Swimlane | None, options: ReadOptions, notes: NoteLog
) -> tuple[Timings | None, float | None]:
    """The timings in nanoseconds, and their tick rate if no file revealed it. Raw records win."""
    if raw is None or (swimlane is not None and not len(raw.ident)):
        if swimlane is None:
            return None, None
        what = N_("a slice on the fake core was skipped, as its time is invented")
        notes.add(NoteKind.SKIPPED, swimlane.timings.path, what, swimlane.fake_count)
        return swimlane.timings, None
    if options.ticks_per_us:
        return raw.in_nanoseconds(options.ticks_per_us), options.ticks_per_us
    if swimlane and (rate := revealed_ticks_per_us(raw, swimlane.timings)):
        return raw.in_nanoseconds(rate), None
    rate = raw.usual_ticks_per_us
    what = Message(
        "no file gives the clock rate, so {rate} ticks per µs were assumed (A2 and A3 have 50, "
        "Ascend 950 has 1000, the simulator 1800); set it with --ticks-per-us or File > Clock Rate",
        rate=rate,
    )
    notes.add(NoteKind.ASSUMED, raw.path, what)
    return raw.in_nanoseconds(rate), rate


def _with_events(timings: Timings, drawn: Timings) -> Timings:
    """Raw records have no args, so each borrows those of its slice in the swimlane."""
    borrowed = gather(drawn.event, find(drawn.keys, timings.keys), NONE)
    return replace(timings, event=np.where(timings.event >= 0, timings.event, borrowed))


def _with_all_that_is_known(
    graph: Topology | None, timings: Timings | None, swimlane: Swimlane | None, notes: NoteLog
) -> Topology:
    """The graph's tasks and any that only the timings know, with the gaps in each filled from the others."""
    topology = graph or Topology.bare(no_rows(), no_rows(), infer_op_bits(timings.ident if timings else no_rows()))
    if timings is None:
        return topology
    strays = distinct(timings.keys[find_sorted(topology.keys, timings.keys) < 0])
    if len(strays):
        added = Topology.bare(strays >> 32, strays & 0xFFFFFFFF, topology.op_bits)
        topology = concat_rows([topology, replace(added, listed=np.zeros(len(strays), np.bool_))])
        topology = take_rows(topology, np.argsort(topology.keys))
        if graph is not None:
            what = N_("a timed task is not in the task graph, so its dependencies are unknown")
            notes.add(NoteKind.DAMAGED, timings.path, what, len(strays))

    record = np.full(len(topology.ident), len(timings.ident))
    record[find_sorted(topology.keys, timings.keys)] = np.arange(len(timings.ident))
    ran_on = Text.of([*(core.type for core in timings.cores), ""]).take(np.append(timings.core, -1)[record])
    leaf_index = np.where(topology.leaf_index >= 0, topology.leaf_index, np.append(timings.leaf_index, -1)[record])
    topology = replace(topology, core_type=topology.core_type.or_else(ran_on), leaf_index=leaf_index)
    if swimlane is None:
        return topology
    drawn, rows = swimlane.topology, find_sorted(swimlane.topology.keys, topology.keys)
    return replace(
        topology, label=topology.label.or_else(drawn.label.gather(rows)), merge_hint=drawn.merge_hint.gather(rows)
    )


def _slices(timings: Timings | None, topology: Topology, names: Text) -> Slices:
    if timings is None:
        return no_slices()
    task = find_sorted(topology.keys, timings.keys)
    draft = draft_slices(timings.core, timings.start, timings.end, names.take(task), task=task, event=timings.event)
    return arrange([core.lane for core in timings.cores], draft)[0]


def _edges(topology: Topology, is_damaged: bool) -> Edges:
    source, named = topology.successors.owners, topology.successors.values
    target = np.where(named >> 32 == 0, find_sorted(topology.keys, pair_keys(topology.batch[source], named)), -1)
    known = gather(topology.listed, target, False)
    dangling = dict.fromkeys(zip(source[~known].tolist(), named[~known].tolist(), strict=True))
    return replace(
        Edges.between(source[known], target[known], len(topology.ident)),
        dangling_task=np.array([task for task, _ in dangling], np.int64),
        dangling_key=tuple(label_of(int(topology.batch[task]), ident, topology.op_bits) for task, ident in dangling),
        is_damaged=is_damaged,
    )


def _calls(topology: Topology, root_names: Text, is_whole: bool) -> Calls:
    return Calls(
        op_bits=topology.op_bits,
        is_static=topology.is_static,
        is_whole=is_whole,
        listed=topology.listed,
        instance=np.cumsum(run_starts(topology.batch, topology.ident >> topology.op_bits)) - 1,
        root_name=root_names,
        root_index=topology.root_index,
        root_hash=topology.root_hash,
        opmagic=topology.opmagic,
        leaf_hash=topology.leaf_hash,
        leaf_index=topology.leaf_index,
        wrap_id=topology.wrap_id,
        static_count=topology.static_count,
        successor_ids=topology.successors,
        merge_set=topology.merge_hint.ids,
        merge_sets=tuple(map(_merge_groups, topology.merge_hint.values)),
    )


def _merge_groups(hint: str) -> tuple[MergeGroup, ...]:
    return tuple(
        MergeGroup(_MERGE_SETTINGS.get(kind, kind), order, int(count) if count else None)
        for kind, order, count in _MERGE_HINT.findall(hint)
    )
