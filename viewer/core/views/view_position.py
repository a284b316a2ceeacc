"""Where the user is in a workspace. The window gives one when it saves a view, and is given one to restore it."""

from dataclasses import dataclass, field

from viewer.core.analysis.scope import TimeRange
from viewer.core.graph.diagram import DiagramOptions
from viewer.core.graph.walking import Camera
from viewer.core.views.format import ColourName, TabName
from viewer.core.whatif.scenario import Change
from viewer.core.workspace.analysed import AnalysedPart, PartKey
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.outline import RowKey
from viewer.core.workspace.picks import ComparisonRequest
from viewer.core.workspace.selection import Selection

LONE_JOB: PartKey = "", ""
"""The key of the what-if on a job that left only summaries, and so has no part."""


@dataclass
class LaneChoices:
    pinned: set[RowKey] = field(default_factory=set)
    hidden: set[RowKey] = field(default_factory=set)
    collapsed: dict[PartKey, set[RowKey]] = field(default_factory=dict)
    """A part that is not listed is collapsed as usual."""
    top: RowKey | None = None
    top_cut_px: int = 0
    """How much of that row is scrolled out of view. It is not saved."""


@dataclass(frozen=True)
class GraphChoices:
    options: DiagramOptions = field(default_factory=DiagramOptions)
    camera: Camera | None = None
    """None unless the user has panned or zoomed."""


@dataclass
class ViewPosition:
    """Where the user is in the open runs, and what they have chosen. Times are on the current part's own clock."""

    current: AnalysedPart | None = None
    selection: Selection = field(default_factory=Selection)
    within: Selection | None = None
    """The groups that the tables are limited to."""
    in_view_ns: TimeRange | None = None
    time_range_ns: TimeRange | None = None
    marks: list[Mark] = field(default_factory=list)
    lanes: LaneChoices = field(default_factory=LaneChoices)
    graph: GraphChoices = field(default_factory=GraphChoices)
    search: str = ""
    search_is_regex: bool = False
    what_ifs: dict[PartKey, list[Change]] = field(default_factory=dict)
    what_if_ranks: dict[PartKey, list[str]] = field(default_factory=dict)
    """For those that are replayed with the whole job: the ranks to change, or none for all."""
    question: ComparisonRequest | None = None
    tab: TabName = "trace"
    metrics_tab: str = ""
    shows_chain: bool = False
    colour_by: ColourName | None = None
    """None until the user chooses."""
    inside: "ViewPosition | None" = None
    """The user's place in a kernel of the current part, if they are inside one."""
