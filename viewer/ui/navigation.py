"""Moves of the selection that several panes and the menus offer."""

import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.graph.diagram import Level, Place
from viewer.core.graph.nodes import neighbours
from viewer.core.graph.places import breadcrumb
from viewer.ui.selection import Selection
from viewer.ui.state import ViewState


def selected_time(state: ViewState) -> TimeRange | None:
    selection, part = state.selection, state.current.part
    if selection.slice is not None:
        start_ns, end_ns = (int(part.slices.start_ns[selection.slice]), int(part.slices.end_ns[selection.slice]))
        return selection.gap[0] if selection.gap else start_ns, end_ns
    timed = selection.tasks[part.tasks.is_timed[selection.tasks]]
    return (int(part.tasks.start_ns[timed].min()), int(part.tasks.end_ns[timed].max())) if len(timed) else None


def zoom_to_selection(state: ViewState) -> None:
    if stretch := state.time_range or selected_time(state):
        state.viewport.frame(*stretch)


def step_slice(state: ViewState, step: int) -> None:
    row, slices = state.selection.slice, state.current.part.slices
    if row is not None and row + step in slices.tracks(int(slices.lane[row]))[int(slices.depth[row])]:
        state.select_slice(row + step)


def follow_edge(state: ViewState, upstream: bool) -> None:
    """To the producer that finished last or the consumer that started first; with no graph, along a launch."""
    task, row, part = state.selection.task, state.selection.slice, state.current.part
    if task is not None and part.edges:
        adjacency = part.edges.predecessors if upstream else part.edges.successors
        found = neighbours(part, adjacency, np.array([task]), hide_hubs=True)
        found = found if len(found) else adjacency[task]
        found = found[part.tasks.is_timed[found]] if part.tasks.is_timed[found].any() else found
        if len(found):
            place = part.tasks.end_ns[found].argmax() if upstream else part.tasks.start_ns[found].argmin()
            state.select_task(int(found[place]))
    elif row is not None:
        links = part.links
        found = links.source[links.target == row] if upstream else links.target[links.source == row]
        if len(found):
            starts_ns = part.slices.start_ns[found]
            state.select_slice(int(found[starts_ns.argmax() if upstream else starts_ns.argmin()]))


def step_finding(state: ViewState, shown: list[int], step: int) -> None:
    """To the next or previous of the findings that are listed."""
    if shown:
        finding = state.selection.finding
        place = shown.index(finding) + step if finding in shown else min(step, 0)
        state.select_finding(shown[place % len(shown)])


def go_to(state: ViewState, place: Place) -> None:
    """Stand at a place in the graph, and select what it is about."""
    part = state.current.part
    title = breadcrumb(part, place)[-1][0]
    if place.level in (Level.TASK, Level.OPERATORS):
        first = int(part.tasks.first_slice[place.subject])
        state.select(Selection(state.selection.part, place.subject, first if first >= 0 else None, place=place))
    elif place.level is Level.INSTANCE and part.calls:
        state.select_tasks(part.calls.tasks_of(place.subject), title, place)
    elif place.level is Level.ROOT and part.calls:
        state.select_tasks(np.flatnonzero(part.calls.root_name.ids == place.subject), title, place)
    elif place.level is Level.TYPE:
        state.select_tasks(np.flatnonzero(part.tasks.op_type.ids == place.subject), title, place)
    elif place.level is Level.RUN:
        state.clear_selection()
    else:
        state.look_at(place)


def go_in(state: ViewState) -> None:
    task, program = state.selection.task, state.current.part.program
    if task is not None and program and program.leaf(task):
        go_to(state, Place(Level.OPERATORS, task))


def go_out(state: ViewState) -> None:
    trail = breadcrumb(state.current.part, state.selection.place)
    if len(trail) > 1:
        go_to(state, trail[-2][1])


def clear(state: ViewState) -> None:
    """One layer at a time: the range, the selection, the filter by bound, the critical chain."""
    if state.time_range:
        state.set_time_range(None)
    elif state.selection:
        state.clear_selection()
    elif state.bound_filter is not None:
        state.set_filter(None, state.matches)
    else:
        state.show_chain(False)
