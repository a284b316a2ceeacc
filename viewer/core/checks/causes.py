"""Findings that have one cause, and whose code that cause is likely to be in."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from strenum import StrEnum

from viewer.core.checks.findings import Category, Finding
from viewer.core.model.part import Part
from viewer.core.model.tasks import KeyStyle

_MOST_TASKS_LOOKED_AT = 16


class Culprit(StrEnum):
    KERNEL = "kernel"
    FRAMEWORK = "framework"


@dataclass(frozen=True, eq=False)
class FindingGroup:
    """One rule's findings on one tensor, among tasks from the same source lines."""

    first: Finding
    sources: tuple[str, ...]
    culprit: Culprit | None
    places: list[int]
    """In the report."""


def groups_of(part: Part, findings: Sequence[Finding]) -> list[FindingGroup]:
    groups: dict[object, FindingGroup] = {}
    for place, finding in enumerate(findings):
        sources = sources_of(part, finding)
        key = finding.rule, finding.category, finding.severity, finding.tensor, _origin(part, finding, sources)
        if key not in groups:
            groups[key] = FindingGroup(finding, sources, _culprit(part, finding), [])
        groups[key].places.append(place)
    return list(groups.values())


def _origin(part: Part, finding: Finding, sources: tuple[str, ...]) -> Hashable:
    if fault := finding.in_kernel:  # one line is often compiled into many kernels
        return fault.hazard, fault.pipes, fault.opcodes, sources or fault.key
    code = frozenset(sources or (part.tasks.name[task] for task in finding.tasks[:_MOST_TASKS_LOOKED_AT]))
    return finding.slot, finding.func, code


def sources_of(part: Part, finding: Finding) -> tuple[str, ...]:
    if finding.in_kernel and any(finding.in_kernel.sources):
        return tuple(dict.fromkeys(filter(None, finding.in_kernel.sources)))
    if part.program is None:
        return ()
    edges = finding.absent_edges + finding.illegal_edges
    calls = map(part.program.call, [*finding.tasks, *(task for edge in edges for task in edge)])
    return tuple(dict.fromkeys(call.source for call in calls if call and call.source))


def _culprit(part: Part, finding: Finding) -> Culprit | None:
    """The kernel decides who writes where. The framework draws the edges, places tensors and inserts flags.

    PyPTO 3 orders a task only after earlier writers, and leaves any other order to the code that submits the tasks.
    """
    if finding.in_kernel:
        return Culprit.FRAMEWORK
    if part.tasks.key_style is KeyStyle.ORDINAL:
        return None
    is_left_to_the_kernel = part.tasks.key_style is KeyStyle.RING and finding.conflict is not None
    return Culprit.KERNEL if finding.category is Category.OVERLAP or is_left_to_the_kernel else Culprit.FRAMEWORK
