"""What a prediction takes for granted."""

from collections.abc import Iterator, Sequence

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.device_time import main_peer
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.replay.schedulers import Schedulers
from viewer.core.messages import N_, _
from viewer.core.model.arrays import mask_of
from viewer.core.model.communication import Communication
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.whatif.changes import ScaleCommunication, ScaleHost
from viewer.core.whatif.machine import changed_schedulers
from viewer.core.whatif.predicting import Prediction
from viewer.core.whatif.scenario import Scenario

SAME_DURATIONS = N_("Each task takes as long as it did, unless it is scaled, whatever runs beside it.")
NO_HOST = N_("It records no host work, so scaling the host changes nothing.")
NO_COLLECTIVES = N_("It has no collectives, so scaling communication changes nothing.")
SIMULATED = N_("The run's own times are simulated, not measured.")
_FEW_ROUNDS = 12


def assumptions_of(analyses: Analyses, prediction: Prediction) -> list[str]:
    part, scenario = analyses.part, prediction.scenario
    of_kind = _of_graph if part.kernels is None else _of_profile
    found = [
        *_warnings(analyses, prediction),
        _(SAME_DURATIONS),
        *of_kind(analyses, prediction),
    ]
    if scenario.has(ScaleHost) and not (prediction.replay.network.events.thread >= 0).any():
        found.append(_(NO_HOST))
    if scenario.has(ScaleCommunication) and not (part.tasks.role == Role.COMMUNICATION).any():
        found.append(_(NO_COLLECTIVES))
    if part.capture.is_simulated:
        found.append(_(SIMULATED))
    if part.capture.incomplete:
        found.append(_("Some of the run could not be read, and is not replayed."))
    return found


def _warnings(analyses: Analyses, prediction: Prediction) -> Iterator[str]:
    """Where the headline alone would mislead."""
    replay, span = prediction.replay, analyses.part.tasks.span_ns
    if (peer := main_peer(analyses.part)) is not None and not _removes_waits(prediction.scenario):
        message = _(
            "Most of the time in this rank's collectives is a wait for rank {peer} of the "
            "group. A faster link would not shorten that, and a gain on this rank alone would only lengthen it."
        )
        yield message.format(peer=peer)
    end_ns = int((replay.start_ns + replay.duration_ns)[work_of_events(analyses.part, replay.network) >= 0].max())
    if span and end_ns <= span[1] and prediction.predicted_ns > prediction.replayed_ns:
        yield _("The last task ends no later. The span grows only because the first one starts sooner.")


def _removes_waits(scenario: Scenario) -> bool:
    """Only advice shortens collectives without keeping their waits for other ranks."""
    is_collective = scenario.part.tasks.role == Role.COMMUNICATION
    return scenario.waits_ns is None and bool((scenario.task_factors[is_collective] != 1).any())


def _of_graph(analyses: Analyses, prediction: Prediction) -> Iterator[str]:
    part, scenario = analyses.part, prediction.scenario
    if analyses.graph_network is None:
        yield _("Each pipe keeps its order. A stalled instruction is taken to wait for the last to end on its core.")
    elif scenario.changes_machine:
        yield from _of_machine(analyses, prediction)
    else:
        yield _("Each task stays on its core and keeps its turn there, where the scheduler might choose otherwise.")
    if part.edges is None:
        yield _("No dependencies are recorded, so each task keeps its wait after the one before it on its lane.")
    if len(analyses.batches) > 1:
        yield _("A batch begins once those before it have ended.")
    if scenario.added_edges and not (scenario.changes_machine and analyses.schedulers):
        yield _("An added edge costs the median delay of the recorded ones.")
    replayed = work_of_events(part, prediction.replay.network)
    if mask_of(replayed[replayed >= 0], len(part.tasks)).sum() < part.tasks.is_work.sum():
        yield _("Nested slices only stretch with the outermost one, so scaling them alone changes nothing.")


def _of_machine(analyses: Analyses, prediction: Prediction) -> Iterator[str]:
    scenario, time = prediction.scenario, units.duration(prediction.replayed_ns)
    error = units.percent(abs(prediction.replayed_ns / max(1, prediction.measured_ns) - 1))
    if (measured := analyses.schedulers) is None:
        message = _(
            "Tasks take, in their measured order, the core of their type that is free first. "
            "With nothing changed that gives {time}, which is {error} from the measured run."
        )
        yield message.format(time=time, error=error)
        yield _("No schedulers are recorded or show in the timings, so each task keeps its dispatch delay.")
        return
    message = _(
        "Ready tasks queue for a free core and for its scheduler. "
        "With nothing changed that gives {time}, which is {error} from the measured run."
    )
    yield message.format(time=time, error=error)
    count = changed_schedulers(scenario, measured).count
    if scenario.schedulers:
        message = _("The number of schedulers goes from {before} to {after}, and they share the cores equally.")
    else:
        message = _("The number of schedulers stays at {after}, and they share the cores equally.")
    yield message.format(before=measured.count, after=count)
    yield _costs_in_words(measured)
    if not (measured.is_recorded or measured.poll_ns):
        yield _("The run is too short to show what polling costs, so tasks that now take turns may start later.")
    elif measured.round_ns * _FEW_ROUNDS > prediction.predicted_ns:
        message = _("So short a run may well be off by one poll of a scheduler's cores, which takes {time}.")
        yield message.format(time=units.duration(round(measured.round_ns)))


def _costs_in_words(schedulers: Schedulers) -> str:
    def of(cost_ns: float) -> str:
        return units.duration(round(cost_ns))

    if schedulers.is_recorded:
        message = _("As recorded, a scheduler spends on average {dispatch} to dispatch a task and {rest} to retire it.")
        return message.format(dispatch=of(schedulers.dispatch_ns), rest=of(schedulers.completion_ns))
    costs = [_("{time} to dispatch a task").format(time=of(schedulers.dispatch_ns))]
    if schedulers.poll_ns:
        costs.append(_("{time} to poll a core").format(time=of(schedulers.poll_ns)))
    if schedulers.resolve_ns:
        costs.append(_("{time} to resolve a successor").format(time=of(schedulers.resolve_ns)))
    message = _("The schedulers and their costs are inferred from when tasks started: {costs}.")
    return message.format(costs=_(units.with_commas(costs)))


def of_inferred_network(network: Network) -> Iterator[str]:
    """What holds for any replay of a profile. The texts are not yet translated."""
    yield N_(
        "A profile records no dependencies. They are inferred from launches, stream order, event waits and "
        "synchronising calls."
    )
    if not (network.edges.kind == Wait.LAUNCH).any():
        yield N_(
            "It records no launches, so the device's idle gaps keep their length, though the host may set their end."
        )
    if (network.edges.kind == Wait.QUEUE).any():
        yield N_("The task queue never fills.")


def _of_profile(analyses: Analyses, prediction: Prediction) -> Iterator[str]:
    part = analyses.part
    yield from map(_, of_inferred_network(prediction.replay.network))
    if (part.tasks.role == Role.COMMUNICATION).any() and not _removes_waits(prediction.scenario):
        yield _("Other ranks arrive as they did, relative to this one: a collective's time includes its wait for them.")
    yield from _of_transfers(part, prediction.scenario)


def _of_transfers(part: Part, scenario: Scenario) -> Iterator[str]:
    if scenario.waits_ns is not None:
        is_scaled, busy_ns, waits_ns = scenario.task_factors != 1, part.tasks.busy_ns, scenario.waits_ns
        if wait_ns := int(waits_ns[is_scaled].clip(min=0).sum()):
            yield _("Only transfers are scaled. The {time} of waiting for other ranks stays.").format(
                time=units.duration(wait_ns)
            )
        if undivided_ns := int(busy_ns[is_scaled & (waits_ns < 0)].sum()):
            message = _("{time} of collectives is not scaled, as its waits cannot be told from its transfers.")
            yield message.format(time=units.duration(undivided_ns))
    known = part.tables.get(Communication)
    if scenario.has(ScaleCommunication) and known and known.communicating_types:
        yield kernels_left_unscaled(known.communicating_types)


def kernels_left_unscaled(types: Sequence[str]) -> str:
    message = _("Kernels that communicate are not scaled with communication. Scale them by type: {types}.")
    return message.format(types=_(units.listed(types)))
