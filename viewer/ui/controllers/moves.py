"""Moves of the selection within the current part, which several panes and the menus offer."""

import numpy as np

from viewer.core.analysis.scope import TimeRange, shifted
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.graph.groups import median_of, viewpoint_in
from viewer.core.graph.nodes import neighbours
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, distinct
from viewer.core.workspace.inside import kernel_run_by, target_inside, target_of_fault
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import Target
from viewer.ui.controllers.pass_moves import leave_passes
from viewer.ui.state.view_state import ViewState


def selected_time(state: ViewState) -> TimeRange | None:
    """The selection's time range, on the shared axis."""
    return state.shown.on_axis(state.selection.time_in(state.current.part))


def zoom_to_selection(state: ViewState) -> None:
    if stretch := state.time_range or selected_time(state):
        state.viewport.frame(*stretch)


def step_slice(state: ViewState, step: int) -> None:
    """From a group, to the next of its peers."""
    row, slices, peers = state.selection.slice, state.current.part.slices, state.current.analyses.peers
    if peers and len(state.selection.groups) == 1:
        alike = peers.of_group(int(state.selection.groups[0]))
        place = int(np.flatnonzero(alike == state.selection.groups[0])[0]) + step
        if 0 <= place < len(alike):
            state.select_groups(alike[place : place + 1])
    elif row is not None and row + step in slices.tracks(int(slices.lane[row]))[int(slices.depth[row])]:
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
    """Stand at a viewpoint in the graph, and select what it is about. The timeline zooms to a group."""
    was_in_group = state.within is not None
    if selection := Selection.at(state.current.analyses, viewpoint):
        state.select(selection, reveal=viewpoint.level is not Level.GROUP)
        if viewpoint.level is Level.GROUP:
            zoom_to_groups(state)
    elif viewpoint.level is Level.RUN:
        state.clear_selection()
        if was_in_group:
            state.viewport.go_home()
    else:
        state.look_from(viewpoint)


def way_inside(state: ViewState) -> Target | None:
    """What leads into the kernel of the selected task or finding, if the files hold its code."""
    analysed, selection = state.current, state.selection
    if not state.kernel and selection.finding is not None and analysed.report.findings[selection.finding].in_kernel:
        return target_of_fault(analysed, selection.finding)
    place = None if selection.task is None else kernel_run_by(analysed.part, selection.task, selection.slice)
    return None if place is None else target_inside(analysed, place, selection.task)


def go_inside(state: ViewState, task: int) -> None:
    """Select a task, unless it or a finding in its kernel is selected, and go into its kernel."""
    number, analysed = state.selection.finding, state.current
    finding = None if number is None or state.kernel else analysed.report.findings[number]
    if number is not None and finding and finding.in_kernel and task in finding.tasks:
        state.link_followed.emit(target_of_fault(analysed, number, task))
        return
    if state.selection.task != task:
        state.select(Selection.of_task(analysed.part, task, state.selection.viewpoint), reveal=False)
    go_in(state)


def go_in(state: ViewState) -> None:
    """Into a task's kernel; or zoom to a group, and from there on to the first group in it."""
    selection, part, structure = state.selection, state.current.part, state.current.analyses.structure
    if target := way_inside(state):
        state.link_followed.emit(target)
    elif selection.task is not None and part.edges and not part.inside:
        state.runner.announced.emit(_("The files hold no code for this task. It is in program.json, or in ptoas."))
    elif structure and len(selection.groups):
        group, before = median_of(state.current.analyses, selection.groups), state.viewport.in_view_ns
        go_to(state, viewpoint_in(structure, group))
        is_as_before = len(selection.groups) == 1 and state.viewport.in_view_ns == before
        if is_as_before and len(children := structure.children(group)):
            go_to(state, viewpoint_in(structure, int(children[0])))


def go_out(state: ViewState) -> None:
    trail = state.selection.trail(state.current.analyses)
    if len(trail) > 1:
        go_to(state, trail[-2][1])
    elif state.selection and state.kernel:
        state.clear_selection()
    else:
        state.come_out()


def leave_group(state: ViewState) -> None:
    """Select the group around the selected one, or else nothing."""
    structure, groups = state.current.analyses.structure, state.selection.groups
    assert structure is not None
    parents = distinct(structure.parent[groups])
    go_to(state, viewpoint_in(structure, int(parents[0]) if len(parents) == 1 else NONE))


def zoom_to_groups(state: ViewState) -> None:
    times, groups = state.current.analyses.group_times, state.selection.groups
    if times and len(groups):
        stretch = int(times.counted_from_ns(groups).min()), int(times.structure.end_ns[groups].max())
        state.viewport.frame(*shifted(stretch, -state.shown.origin_ns), margin_parts=25)


def clear(state: ViewState) -> None:
    """One layer at a time: range, passes, selection, each group around it, filters, critical path, kernel."""
    if state.time_range:
        state.set_time_range(None)
    elif state.selection.passes:
        leave_passes(state)
    elif len(state.selection.groups):
        leave_group(state)
    elif state.within:
        state.select(state.within, reveal=False)
    elif state.selection:
        state.clear_selection()
    elif state.filter.legend:
        state.filter_by_legend(())
    elif state.filter.bound is not None:
        state.set_filter(None, state.filter.matches)
    elif state.kernel and not state.shows_chain:
        state.come_out()
    else:
        state.show_chain(False)
