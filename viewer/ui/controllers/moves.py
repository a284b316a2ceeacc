"""Moves of the selection within the current part, which several panes and the menus offer."""

import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.graph.nodes import neighbours
from viewer.core.graph.viewpoints import breadcrumb
from viewer.core.workspace.selection import Selection
from viewer.ui.state.view_state import ViewState


def selected_time(state: ViewState) -> TimeRange | None:
    """The selection's time range, on the shared axis."""
    return state.shown.on_axis(state.selection.time_in(state.current.part))


def zoom_to_selection(state: ViewState) -> None:
    if stretch := state.time_range or selected_time(state):
        state.viewport.frame(*stretch)


def step_slice(state: ViewState, step: int) -> None:
    row, slices = state.selection.slice, state.current.part.slices
    if row is not None and row + step in slices.tracks(int(slices.lane[row]))[int(slices.depth[row])]:
        state.select_slice(row + step)


def follow_edge(state: ViewState, upstream: bool) -> None:
    """Go to the producer that finished last or the consumer that started first; with no graph, along a launch."""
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
    """Go to the next or previous of the findings that are listed."""
    if shown:
        finding = state.selection.finding
        place = shown.index(finding) + step if finding in shown else min(step, 0)
        state.select_finding(shown[place % len(shown)])


def go_to(state: ViewState, viewpoint: Viewpoint) -> None:
    """Stand at a viewpoint in the graph, and select what it is about."""
    if selection := Selection.at(state.current.part, viewpoint):
        state.select(selection)
    elif viewpoint.level is Level.RUN:
        state.clear_selection()
    else:
        state.look_from(viewpoint)


def go_in(state: ViewState) -> None:
    task, program = state.selection.task, state.current.part.program
    if task is not None and program and program.leaf(task):
        go_to(state, Viewpoint(Level.OPERATORS, task))


def go_out(state: ViewState) -> None:
    trail = breadcrumb(state.current.part, state.selection.viewpoint)
    if len(trail) > 1:
        go_to(state, trail[-2][1])


def clear(state: ViewState) -> None:
    """One layer at a time: the range, the selection, the filters by legend and by bound, the critical path."""
    if state.time_range:
        state.set_time_range(None)
    elif state.selection:
        state.clear_selection()
    elif state.filter.legend:
        state.filter_by_legend(())
    elif state.filter.bound is not None:
        state.set_filter(None, state.filter.matches)
    else:
        state.show_chain(False)
