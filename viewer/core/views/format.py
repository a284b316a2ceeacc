"""The `.npuscope` file. Users keep these, so a field may be added with a default, but never changed or removed.

Any other change needs a higher VERSION, a step in `read_view` that upgrades the one before, and a fixture.
The same holds for the kinds of `NamedChange` and for `FollowAdvice`, which are saved as they are.
Every time is on the clock of the part that the user stood on. A view holds no command and no address.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

from viewer.core.errors import InputError
from viewer.core.export.writer import Inputs, write_bytes
from viewer.core.messages import N_, Message
from viewer.core.storage.paths import local
from viewer.core.whatif.changes import Cores, Factor, FollowAdvice, FollowJobAdvice, NamedChange, parse_changes
from viewer.core.workspace.recognising import VIEW_SUFFIX

SUFFIX, VERSION = VIEW_SUFFIX, 3
_TAGS_IN_FORMAT_1 = {
    "types": "scale",
    "added_edges": "add_edges",
    "removed_edges": "remove_edges",
    "adds_missing_edges": "add_missing_edges",
}
_METRICS_TABS_IN_FORMAT_2: dict[str, "TabName"] = {"advice": "advice", "what_if": "what_if", "roofline": "roofline"}
"""Those that have since become views of their own."""

Time = Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]
Count = Annotated[int, Meta(ge=0, lt=1 << 31)]
Rate = Annotated[float, Meta(gt=0, le=1e9)]
FileName = Annotated[str, Meta(pattern="^[^\0]*$")]
Stretch = tuple[Time, Time]
TabName = Literal["trace", "sweep", "comparison", "cluster", "advice", "what_if", "roofline"]
LevelName = Literal["run", "root", "instance", "type", "task", "operators", "paths", "chain"]
Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]
ColourName = Literal["name", "kind", "bound", "duration", "slack", "family"]
TaskName = str
"""Its producer's key, such as `0:65537`; or where it has none, its name and start, such as `Add@1200`."""


class _Record(msgspec.Struct, omit_defaults=True):
    pass


class SavedLane(_Record):
    group: str
    lane: str | None = None
    """None stands for the group's heading."""
    twin: Count = 0
    """Which of the lanes that have this group and name."""


class SavedSlice(_Record):
    lane: SavedLane
    depth: Count
    start_ns: Time
    twin: Count = 0


class SavedSelection(_Record):
    slice: SavedSlice | None = None
    gap_ns: Stretch | None = None
    task: TaskName | None = None
    is_inside_task: bool = False
    """Only older views set it. `read_view` turns it into a `SavedInside`."""
    tasks: list[TaskName] = []
    title: str = ""
    finding_rule: str | None = None
    groups: list[tuple[TaskName, Count]] = []
    """Iterations, phases, layers or modules, each by its first task and its depth in the structure."""


class SavedScaling(_Record, tag="selection", tag_field="kind"):
    title: str
    tasks: list[TaskName]
    factor: Factor


SavedChange = NamedChange | FollowAdvice | FollowJobAdvice | SavedScaling


class SavedPart(_Record):
    """One that is on the timeline, or that has what-if settings."""

    name: str
    is_shown: bool = True
    pinned: list[SavedLane] = []
    hidden: list[SavedLane] = []
    collapsed: list[SavedLane] | None = None
    top_lane: SavedLane | None = None
    """Set in the part that the timeline is scrolled to."""
    what_if: list[SavedChange] = []
    what_if_ranks: list[str] | None = None
    """The ranks to change in a replay of the whole job, or none for all. With no list, it is replayed alone."""
    digest: str = ""
    """Of the files of its rank."""


class SavedDevice(_Record):
    """A device as a view saves it, with its figures, which the user may have edited."""

    name: str
    peak_tflops: Annotated[dict[str, Rate], Meta(min_length=1)]
    bandwidth_tib_s: Rate
    chip: str
    cube_cores: Count
    clock_mhz: Count


class PartRef(_Record):
    run: Count
    """A `SavedRun.id`."""
    part: str


class Measured(_Record, tag="measured", tag_field="kind"):
    input: Count
    """A `SavedInput.id`."""
    producer: str
    path: FileName
    """Below the input. Empty for a run that is not below it, as when one of its files was opened."""
    fingerprint: str = ""
    """Of a sample of its files. Views that have a `digest`, here or in their parts, have none."""
    ticks_per_us: Annotated[float, Meta(ge=0.01, le=100_000)] | None = None
    cube_cores: Cores | None = None
    digest: str = ""
    """Of all its files. A remembered view has none."""
    first_rank: FileName = ""
    """Its path below the input, which stays the same when other runs come or go."""
    iteration_start: str = ""
    layer_start: str = ""


class Predicted(_Record, tag="predicted", tag_field="kind"):
    origin: PartRef
    changes: list[SavedChange]


class SavedRun(_Record):
    id: Count
    source: Measured | Predicted
    label: str = ""
    """Only if the user gave it."""
    device: SavedDevice | None = None
    shapes: dict[str, str] = {}
    parts: list[SavedPart] = []


class SavedInput(_Record):
    """A path that was opened, or a demo."""

    id: Count
    path: FileName = ""
    """From the folder of the view, with forward slashes."""
    absolute_path: FileName = ""
    demo: Literal["race", "comparison", "slow-rank"] | None = None
    name: FileName = ""
    """In a view that holds no absolute path: that path's last name."""
    place: Annotated[str, Meta(pattern="^[0-9a-f]{0,64}$")] = ""
    """In such a view: the key under which the user who saved it has that path stored."""


class SavedAlignment(_Record):
    anchor: Literal["start", "first_task", "step", "slice"] = "start"
    step: Count = 0
    part: str = ""
    name: str = ""
    is_task: bool = False
    position: Count = 0
    """Which of the steps, or of the slices of that name."""
    moves_parts_apart: bool = False


class SavedSide(_Record):
    of: PartRef
    step: Count | None = None
    left_out: list[Count] = []
    counts_warm_up: bool = False


class SavedComparison(_Record):
    base: SavedSide
    new: SavedSide
    by: Literal["type", "name", "shape", "family", "phase", "layer", "module"]
    per: Literal["step", "run"]


class SavedMark(_Record):
    stretch_ns: Stretch
    text: str = ""


class SavedGraph(_Record):
    level: LevelName | None = None
    """None where the selection implies it, as a finding does."""
    tasks: list[TaskName] = []
    """The task, or the two, that the level is about. A root, an instance or a type goes by its first task."""
    group_depth: Count = 0
    """Unless 0, the level is the step, phase, layer or module that holds the task at this depth."""
    upstream: Count = 2
    downstream: Count = 2
    by_type: bool = False
    hide_hubs: bool = False
    hide_redundant: bool = False
    hide_redundant_bundles: bool = True
    folds: bool = True
    expanded: list[str] = []
    camera: tuple[Coordinate, Coordinate, Rate] | None = None
    """The point in the middle of the pane, and the zoom."""


class SavedPasses(_Record):
    """A place in the compiler's pass dumps."""

    function: str
    after: str = ""
    """A pass's name, or nothing for the function as it was before its first."""
    operation: int | None = None
    line: str = ""


class SavedInside(_Record):
    """The kernel that the user is inside, and their place in it. Its times count cycles, or else operations."""

    kernel: str
    """A leaf's hash or a kernel's name. If the task no longer runs it, the task's own kernel is shown."""
    task: TaskName | None = None
    in_view_ns: Stretch | None = None
    time_range_ns: Stretch | None = None
    selection: SavedSelection = msgspec.field(default_factory=SavedSelection)
    shows_chain: bool = False
    metrics_tab: str = ""
    graph: SavedGraph = msgspec.field(default_factory=SavedGraph)
    passes: SavedPasses | None = None


class SavedView(_Record):
    npuscope_view: int
    inputs: Annotated[list[SavedInput], Meta(min_length=1)]
    runs: list[SavedRun] = []
    sweep_fingerprint: str = ""
    job_fingerprint: str = ""
    """Of a job that left only summaries."""
    sweep_digest: str = ""
    job_digest: str = ""
    """These two take the place of the fingerprints."""
    job_what_if: list[SavedChange] = []
    job_what_if_ranks: list[str] = []
    """Both are for a job that left only summaries."""
    alignment: SavedAlignment = msgspec.field(default_factory=SavedAlignment)
    comparison: SavedComparison | None = None
    tab: TabName = "trace"
    current: PartRef | None = None
    in_view_ns: Stretch | None = None
    time_range_ns: Stretch | None = None
    marks: list[SavedMark] = []
    selection: SavedSelection = msgspec.field(default_factory=SavedSelection)
    within: SavedSelection | None = None
    """The groups that the tables stay limited to, while something inside them is selected."""
    shows_chain: bool = False
    colour_by: ColourName | None = None
    metrics_tab: str = ""
    """If it was in front. One that this version does not know is passed over."""
    graph: SavedGraph = msgspec.field(default_factory=SavedGraph)
    search: str = ""
    search_is_regex: bool = False
    passes: SavedPasses | None = None
    inside: SavedInside | None = None
    """With one, the fields above say where leaving that kernel leads."""


class _Versioned(msgspec.Struct):
    npuscope_view: Annotated[int, Meta(ge=1)]


def read_view(path: Path) -> SavedView:
    try:
        text = local(path).read_bytes()
        version = msgspec.convert(json.loads(text), _Versioned).npuscope_view
        if version <= VERSION:
            view = msgspec.convert(json.loads(text, object_hook=_from_format_1 if version == 1 else None), SavedView)
            return _from_operator_graph(_from_format_2(view) if version <= 2 else view)
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(path, Message("it is not a saved view, or it is damaged ({error})", error=error)) from error
    cause = N_("a newer npuscope saved this view, in format {version}; this one reads up to {known}, so upgrade it")
    raise InputError(path, Message(cause, version=version, known=VERSION))


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a what-if as an object with a field for each kind of change."""
    for key in ("what_if", "changes"):
        if isinstance(record.get(key), dict):
            fields: dict[str, Any] = record[key]
            changes = parse_changes({_TAGS_IN_FORMAT_1.get(name, name): value for name, value in fields.items()})
            selections = [{"kind": "selection", **saved} for saved in fields.get("selections", ())]
            record[key] = selections + msgspec.to_builtins(changes)
    return record


def _from_format_2(view: SavedView) -> SavedView:
    """Until format 3, Advice, What-if and Roofline were tabs of the metrics, which are part of the trace view."""
    if tab := _METRICS_TABS_IN_FORMAT_2.get(view.metrics_tab):
        view.tab, view.metrics_tab = tab if view.tab == "trace" else view.tab, ""
    return view


def _from_operator_graph(view: SavedView) -> SavedView:
    """The graph once had a level for a task's operators. Such a view opens inside that task."""
    if view.selection.is_inside_task or view.graph.level == "operators":
        task = next(iter(view.graph.tasks), view.selection.task)
        view.inside = SavedInside("", task)
        view.graph = msgspec.structs.replace(view.graph, level="task", tasks=[task or ""], expanded=[], camera=None)
    return view


def write_view(path: Path, view: SavedView, inputs: Inputs) -> None:
    write_bytes(path, encoded(view), inputs)


def encoded(record: object) -> bytes:
    text = json.dumps(msgspec.to_builtins(record, enc_hook=_plain), indent=1, ensure_ascii=False) + "\n"
    # The stray bytes of a file name that is not UTF-8 come out as JSON's own escapes.
    return text.encode(errors="backslashreplace")


def _plain(value: np.generic | Message) -> object:
    return str(value) if isinstance(value, Message) else value.item()
