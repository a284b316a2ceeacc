"""What is selected."""

from dataclasses import dataclass, field

from viewer.core.analysis.scope import TimeRange
from viewer.core.graph.diagram import Place
from viewer.core.model.arrays import Ints, no_rows


@dataclass(frozen=True, eq=False)
class Selection:
    """A task, another slice, a set of tasks, a finding or a gap; and where the graph pane stands."""

    part: int = 0
    task: int | None = None
    slice: int | None = None
    tasks: Ints = field(default_factory=no_rows)
    """Lit in every pane, when a set or a finding is selected."""
    title: str = ""
    finding: int | None = None
    gap: TimeRange | None = None
    """The idle time before `slice`."""
    place: Place = field(default_factory=Place)

    def __bool__(self) -> bool:
        return not (self.task is self.slice is self.finding is None) or bool(len(self.tasks))

    def same_as(self, other: "Selection") -> bool:
        fields = ("part", "task", "slice", "title", "finding", "gap", "place")
        return all(getattr(self, name) == getattr(other, name) for name in fields)
