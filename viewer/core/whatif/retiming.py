"""A prediction as a part of its own, which can be shown and compared like any other."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.model.arrays import NONE, Ints, gather, groups
from viewer.core.model.builder import retimed
from viewer.core.model.part import Part
from viewer.core.whatif.machine import kept_core_types
from viewer.core.whatif.predicting import Prediction, Replay


def predicted_part(analyses: Analyses, prediction: Prediction) -> Part:
    """What was not replayed stretches with its thread or its lane. A lane with nothing to go by is left out."""
    part, replay = analyses.part, prediction.replay
    slices, events = part.slices, replay.network.events
    start_ns, end_ns, lane = slices.start_ns.copy(), slices.end_ns.copy(), slices.lane.astype(np.int64)
    for number, rows in groups(slices.lane):
        if len(anchors := _events_of_lane(analyses, replay, number)):
            start_ns[rows], end_ns[rows] = (_moved(replay, anchors, time_ns[rows]) for time_ns in (start_ns, end_ns))
        else:
            lane[rows] = NONE
    drawn = np.flatnonzero(events.slice >= 0)
    rows, last = events.slice[drawn], replay.network.end_event[drawn]
    start_ns[rows], end_ns[rows] = replay.start_ns[drawn], (replay.start_ns + replay.duration_ns)[last]
    if replay.lane is not None:
        lane[rows] = np.where(replay.lane[drawn] >= 0, replay.lane[drawn], lane[rows])
    lanes = [number for number, core_type in enumerate(kept_core_types(prediction.scenario)) if core_type]
    changed = retimed(replace(part, lanes=replay.lanes, edges=prediction.edges), lane, start_ns, end_ns, lanes)
    error_ns = prediction.replayed_ns - prediction.measured_ns
    capture = replace(changed.capture, is_predicted=True, is_simulated=True, replay_error_ns=error_ns)
    return replace(changed, capture=capture)


def _events_of_lane(analyses: Analyses, replay: Replay, lane: int) -> Ints:
    events, thread = replay.network.events, analyses.part.lanes[lane].thread
    if not thread:
        return np.flatnonzero(gather(analyses.part.slices.lane, events.slice, NONE) == lane)
    on_thread = np.flatnonzero(events.thread == analyses.host_calls.threads.index(thread))
    busiest = np.bincount(events.thread[events.thread >= 0], minlength=1).argmax()
    return on_thread if len(on_thread) else np.flatnonzero(events.thread == busiest)


def _moved(replay: Replay, anchors: Ints, times_ns: Ints) -> Ints:
    """Between two anchors time stretches evenly. Beyond them it only shifts."""
    events, ends = replay.network.events, replay.network.end_event[anchors]
    before_ns = np.append(events.time_ns[anchors], events.end_ns[ends])
    after_ns = np.append(replay.start_ns[anchors], (replay.start_ns + replay.duration_ns)[ends])
    order = np.argsort(before_ns, kind="stable")
    before_ns, after_ns = before_ns[order], np.maximum.accumulate(after_ns[order])
    shift_ns = np.interp(times_ns - before_ns[0], before_ns - before_ns[0], after_ns - before_ns)
    moved_ns: Ints = times_ns + np.rint(shift_ns).astype(np.int64)
    return moved_ns
