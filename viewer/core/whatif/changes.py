"""The kinds of change that a user can ask for, and that a saved view holds."""

from __future__ import annotations

import difflib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from msgspec import Meta

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.operators import types_by_time
from viewer.core.analysis.replay.network import DISPATCH_WAITS, HOST_WAITS
from viewer.core.analysis.replay.schedulers import MOST_SCHEDULERS
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.errors import NpuscopeError, RefusalError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, mask_of
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges, Role
from viewer.core.whatif.scenario import MOST_FACTOR, Change, Edge, Scaling, Scenario, checked_factor

USUAL_FACTOR, MOST_CORES = 0.5, 4096

Factor = Annotated[float, Meta(ge=0, le=MOST_FACTOR)]
"""It multiplies time, so 0.5 is twice as fast."""
Cores = Annotated[int, Meta(ge=1, le=MOST_CORES)]


class NoSuchTypeError(RefusalError):
    """A part runs no task of the type that is to be scaled. Its arguments are the message and that type."""

    @property
    def name(self) -> str:
        return str(self.args[1])

    def __str__(self) -> str:
        return str(self.message)


class _Scale(Change):
    name: str
    factor: Factor

    def describe(self) -> str:
        return _scaled(self.name, self.factor)


class ScaleType(_Scale, tag="scale"):
    """Scales the tasks of a type; or failing that of a name, such as a PyPTO label, a C++ function's or a half's."""

    def apply(self, scenario: Scenario) -> None:
        tasks, name, signatures = scenario.part.tasks, self.name, (f"{self.name}(", f"{self.name}<")
        by_name = tasks.name.where(lambda task: task == name or task.removeprefix("void ").startswith(signatures))
        slices = scenario.part.slices
        by_half = mask_of(slices.task[slices.name.equals(name) & (slices.task >= 0)], len(tasks))
        for fits in (tasks.op_type.equals(name), by_name, by_half):
            if len(found := np.flatnonzero(fits & tasks.is_work)):
                return Scaling(found, self.factor).apply(scenario)
        known = types_by_time(scenario.part)
        types = units.listed(difflib.get_close_matches(name, known, 5, 0.5) or known[:5], len(known))
        cause = Message("no timed task has the type {name}; it has {types}", name=repr(name), types=types)
        raise NoSuchTypeError(cause, name)


class ScaleSelection(_Scale):
    """Scales the tasks that have these `Tasks.key_numbers`, which outlast a reload."""

    keys: Ints

    def apply(self, scenario: Scenario) -> None:
        Scaling(scenario.part.tasks.with_key_numbers(self.keys), self.factor).apply(scenario)


class _ScaleAll(Change):
    what: ClassVar[str]
    factor: Factor

    @classmethod
    def parse(cls, argument: float) -> list[Change]:
        return [] if argument == 1 else [cls(argument)]

    def describe(self) -> str:
        return _scaled(Message(self.what), self.factor)


class ScaleHost(_ScaleAll, tag="host"):
    title, what = N_("Host"), N_("host")

    @classmethod
    def offers(cls, analyses: Analyses) -> list[tuple[str, Change]]:
        return [(N_("Scale the Host"), cls(USUAL_FACTOR))] if len(analyses.host_calls) else []

    def apply(self, scenario: Scenario) -> None:
        scenario.wait_factors[list(HOST_WAITS)] *= checked_factor(self.factor)


class ScaleCommunication(_ScaleAll, tag="communication"):
    title, what = N_("Communication"), N_("communication")

    @classmethod
    def offers(cls, analyses: Analyses) -> list[tuple[str, Change]]:
        has_collectives = (analyses.part.tasks.role == Role.COMMUNICATION).any()
        return [(N_("Scale Communication"), cls(USUAL_FACTOR))] if has_collectives else []

    def apply(self, scenario: Scenario) -> None:
        scenario.task_factors[scenario.part.tasks.role == Role.COMMUNICATION] *= checked_factor(self.factor)


class ScaleDispatch(_ScaleAll, tag="dispatch"):
    title, what = N_("Dispatch"), N_("dispatch")

    @classmethod
    def offers(cls, _analyses: Analyses) -> list[tuple[str, Change]]:
        return [(N_("Scale Dispatch"), cls(USUAL_FACTOR))]

    def apply(self, scenario: Scenario) -> None:
        scenario.wait_factors[list(DISPATCH_WAITS)] *= checked_factor(self.factor)


class SetCores(Change, tag="cores"):
    """Sets the number of cores of a type. Of two for one type, the later holds."""

    title = N_("{type} cores")
    type: str
    count: Cores

    @classmethod
    def offers(cls, analyses: Analyses) -> list[tuple[str, Change]]:
        text = N_("Change the {type} Cores")
        return [(Message(text, type=load.core_type), cls(load.core_type, load.cores)) for load in analyses.core_loads]

    def apply(self, scenario: Scenario) -> None:
        if self.count not in range(1, MOST_CORES + 1):
            cause = N_("{count} is not a number of cores from 1 to {most}")
            raise NpuscopeError(Message(cause, count=self.count, most=MOST_CORES))
        scenario.cores[self.type] = int(self.count)


class SetSchedulers(Change, tag="schedulers"):
    """Sets the number of schedulers, which share the cores of each type equally. Of two, the later holds."""

    title = N_("Schedulers")
    count: Annotated[int, Meta(ge=1, le=MOST_CORES)]
    """The window's editor of a count goes as high, and a view must hold what it shows."""

    @classmethod
    def parse(cls, argument: int) -> list[Change]:
        return [cls(argument)]

    @classmethod
    def offers(cls, analyses: Analyses) -> list[tuple[str, Change]]:
        return [(N_("Change the Schedulers"), cls(analyses.schedulers.count))] if analyses.schedulers else []

    def apply(self, scenario: Scenario) -> None:
        if self.count not in range(1, MOST_SCHEDULERS + 1):
            cause = N_("{count} is not a number of schedulers from 1 to {most}")
            raise NpuscopeError(Message(cause, count=self.count, most=MOST_SCHEDULERS))
        scenario.schedulers = int(self.count)


class _ChangeEdge(Change):
    source: str
    target: str

    def edge_in(self, part: Part) -> Edge:
        def task(text: str) -> int:
            if (found := part.find_task(text.strip())) is None:
                raise RefusalError(Message("no task has the key {key}, nor that label", key=repr(text)))
            return found

        return task(self.source), task(self.target)


class AddEdge(_ChangeEdge, tag="add_edges"):
    title = N_("Add edge")

    def apply(self, scenario: Scenario) -> None:
        scenario.added_edges.append(self.edge_in(scenario.part))


class RemoveEdge(_ChangeEdge, tag="remove_edges"):
    title = N_("Remove edge")

    def apply(self, scenario: Scenario) -> None:
        scenario.removed_edges.append(self.edge_in(scenario.part))


class AddMissingEdges(Change, tag="add_missing_edges"):
    """Fixes every finding. If two ask for opposite orders, every edge follows the order in which the tasks ran."""

    title = N_("Add the missing edges")

    @classmethod
    def parse(cls, argument: bool) -> list[Change]:
        return [cls()] if argument else []

    def apply(self, scenario: Scenario) -> None:
        analyses = scenario.analyses
        missing = [edge for finding in scenario.check(analyses).findings for edge in finding.absent_edges]
        if missing and (graph := analyses.graph_network) and _closes_a_cycle(analyses, missing):
            turn = graph.turn_of_task
            missing = [(one, other) if turn[one] < turn[other] else (other, one) for one, other in missing]
        scenario.added_edges += missing


class StageChange(Change):
    """Shifts work between a pipeline's stages, which only the replay of a whole job can follow."""

    def apply(self, _scenario: Scenario) -> None:
        raise RefusalError(Message("work can be moved between stages only in a whole job, not in one rank"))


class MoveLayers(StageChange, tag="move_layers"):
    title = N_("Layers from stage {from_stage} to {to_stage}")
    from_stage: int
    to_stage: int
    count: int = 1

    def describe(self) -> str:
        return Message(
            "{count:,} layer moved from stage {source} to stage {target}",
            "{count:,} layers moved from stage {source} to stage {target}",
            count=self.count,
            source=self.from_stage,
            target=self.to_stage,
        )


class EvenStages(StageChange, tag="even_stages"):
    title = N_("Even out the stages")

    @classmethod
    def parse(cls, argument: bool) -> list[Change]:
        return [cls()] if argument else []

    def describe(self) -> str:
        return Message("the stages evened out")


NamedChange = (
    ScaleType | ScaleHost | ScaleCommunication | ScaleDispatch | SetCores | SetSchedulers | AddEdge | RemoveEdge
    | AddMissingEdges | MoveLayers | EvenStages
)  # fmt: skip
"""The kinds that go by names alone. Each one's tag is its argument of `viewer.whatif`."""
KINDS: tuple[type[Change], ...] = get_args(NamedChange)


def parse_changes(arguments: Mapping[str, Any]) -> list[Change]:
    """The changes that arguments ask for, where each is under the tag of its kind."""
    given = ((kind, arguments.get(str(kind.__struct_config__.tag))) for kind in KINDS)
    return [change for kind, argument in given if argument is not None for change in kind.parse(argument)]


class FollowAdvice(Change, tag="advice"):
    """Removes the cause that a piece of advice names. Its rule and its first task's key say which piece that is."""

    name: str
    rule: str
    task: str

    def describe(self) -> str:
        return Message("the advice “{action}”", action=self.name)

    def apply(self, scenario: Scenario) -> None:
        for change in scenario.remedies[self.rule, self.task]:
            change.apply(scenario)


class FollowJobAdvice(Change, tag="job_advice"):
    """Removes the cause that a piece of advice on a job names. Its rule and its action say which piece that is."""

    name: str
    rule: str
    parts: tuple[str, ...]

    def describe(self) -> str:
        return Message("the advice “{action}”", action=self.name)

    def apply(self, scenario: Scenario) -> None:
        raise RefusalError(Message("the advice “{action}” needs a replay of the whole job", action=self.name))


def _scaled(what: str, factor: float) -> str:
    return "" if factor == 1 else Message("{what} ×{factor:g}", what=what, factor=factor)


def _closes_a_cycle(analyses: Analyses, added: Sequence[Edge]) -> bool:
    (source, target), dag = np.array(added).T, analyses.dag
    edges = Edges.between(np.append(dag.source, source), np.append(dag.target, target), len(analyses.part.tasks))
    rank = Dag.of(edges).rank
    return bool((rank[source] == rank[target]).any())
