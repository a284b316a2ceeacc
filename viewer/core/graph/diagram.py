"""A diagram: a graph small enough to read, with no positions yet."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto

from viewer.core.model.arrays import Ints, no_rows


class Level(Enum):
    RUN = auto()
    ROOT = auto()
    """The instances of one root. The subject is the id of its name."""
    INSTANCE = auto()
    TYPE = auto()
    """The tasks of one type. The subject is its id."""
    GROUP = auto()
    """A step, a phase, a layer or a module. The subject is its first task, and the other number its depth."""
    TASK = auto()
    """A task among its neighbours."""
    SLICE = auto()
    """A slice that is no task, with what it launched."""
    PATHS = auto()
    """All paths between the subject and the other task."""
    CHAIN = auto()
    WITNESS = auto()
    """The subject is a finding's place in the report."""


@dataclass(frozen=True)
class Viewpoint:
    """Where in the run the graph pane stands."""

    level: Level = Level.RUN
    subject: int = 0
    other: int = 0


ALL = 1_000_000
"""A depth that stands for no limit."""


@dataclass(frozen=True)
class DiagramOptions:
    upstream: int = 2
    downstream: int = 2
    by_type: bool = False
    hide_hubs: bool = False
    hide_redundant: bool = False
    hide_redundant_bundles: bool = True
    """The same for diagrams of groups, where an arrow stands for many edges."""
    folds: bool = True
    """Whether siblings and small steps may be folded."""
    expanded: tuple[str, ...] = ()
    """The id of each fold that was opened, and that of a "more" node once for each time that it was clicked."""

    def room(self, more_id: str, usual: int) -> int:
        """How many nodes may stand before that "more" node."""
        return usual << min(self.expanded.count(more_id), 16)


class NodeKind(Enum):
    TASK = auto()
    HUB = auto()
    GROUP = auto()
    FOLD = auto()
    """Stands for several nodes, and opens in place."""
    MORE = auto()
    HOST = auto()
    OPERATOR = auto()
    TENSOR = auto()
    STUB = auto()
    """Stands for tasks outside the view, at the end of an edge that leaves it."""


class EdgeKind(Enum):
    RECORDED = auto()
    INDIRECT = auto()
    """A recorded path whose inner tasks are not shown."""
    INFERRED = auto()
    """No evidence of a dependency: stream order, a launch, or waiting for a core."""
    ABSENT = auto()
    ILLEGAL = auto()


@dataclass(frozen=True, eq=False)
class Node:
    id: Hashable
    kind: NodeKind
    lines: tuple[str, ...]
    """A title, then details."""
    tasks: Ints = field(default_factory=no_rows)
    inside: Viewpoint | None = None
    """Where going into it leads."""
    slice: int | None = None
    tooltip: str = ""
    time: int = 0
    """What its size shows: nanoseconds on all cores."""
    members: tuple[Node, ...] = ()
    """Those of a fold, or the longest of a set of kernels."""
    groups: Ints = field(default_factory=no_rows)
    """The steps, phases, layers or modules that it stands for."""
    phase: int | None = None
    """The `Phase` or NONE, if it is a phase or a large part of one. It then has that phase's colour."""
    has_kernel: bool = False
    """It is a task whose code is known, so that going into it leads to its pipes."""

    @property
    def leads_inside(self) -> bool:
        return self.has_kernel or self.inside is not None

    @property
    def title(self) -> str:
        """What its tasks are called when they are selected."""
        return " ".join(self.lines[: 2 if self.members else 1])


@dataclass(frozen=True)
class Edge:
    source: Hashable
    target: Hashable
    kind: EdgeKind = EdgeKind.RECORDED
    label: str = ""
    pairs: tuple[tuple[int, int], ...] = ()
    """The recorded edges that it stands for, or the first of very many."""
    count: int = 0
    tooltip: str = ""


@dataclass(eq=False)
class Diagram:
    caption: str = ""
    """What it shows, in whole sentences."""
    nodes: dict[Hashable, Node] = field(default_factory=dict)
    edges: dict[tuple[Hashable, Hashable], Edge] = field(default_factory=dict)
    focus: tuple[Hashable, ...] = ()
    """The nodes to centre on."""
    frames: dict[str, list[Hashable]] = field(default_factory=dict)
    """Nodes that are drawn together under a title, one frame after another. No edge leaves a frame."""
    frames_are_in_turn: bool = True
    needs_caption: bool = False
    """Whether it would mislead, or say nothing, without its caption."""
    note: str = ""
    """What its nodes or arrows are, in a few words, where that is not plain."""
    may_fold: bool = True
    is_of_the_model: bool = False
    """Whether it shows a profile's structure, where arrows are only the order in time."""
    opened: dict[str, Hashable] = field(default_factory=dict)
    """The id of each fold that is open, with the largest node that came out of it."""
    critical: set[Hashable] = field(default_factory=set)
    """The ids of the nodes on the critical path, and the keys of its edges."""
    hides_edges: bool = False
    """Whether an arrow was left out because a longer path joins the same nodes."""

    def add(self, node: Node) -> None:
        self.nodes.setdefault(node.id, node)

    def holder_of(self, is_wanted: Callable[[Node], bool]) -> Hashable:
        """The id of the first node that is wanted, or that has such a node folded into it. None if there is none."""
        return next((node.id for node in self.nodes.values() if any(map(is_wanted, (node, *node.members)))), None)

    def connect(self, source: Hashable, target: Hashable, kind: EdgeKind = EdgeKind.RECORDED, label: str = "") -> None:
        """Add an edge, or replace the one that is there. It is ignored unless both nodes are shown."""
        is_recorded = kind in (EdgeKind.RECORDED, EdgeKind.ILLEGAL)
        pairs = ((source, target),) if is_recorded and isinstance(source, int) and isinstance(target, int) else ()
        self.add_edge(Edge(source, target, kind, label, pairs, len(pairs)))

    def add_edge(self, edge: Edge) -> None:
        if edge.source in self.nodes and edge.target in self.nodes:
            self.edges[edge.source, edge.target] = edge
