"""Between the user's place in one part, or inside one of its kernels, and what a saved view says of that."""

from dataclasses import asdict, replace

import msgspec

from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import _
from viewer.core.model.pass_dumps import PassDumps, PassPlace
from viewer.core.views import naming
from viewer.core.views.format import SavedInside, SavedPasses, SavedView
from viewer.core.views.graph_place import graph_choices, saved_graph, viewpoint_of
from viewer.core.views.view_position import ViewPosition
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import AnalysedKernel, open_kernel
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import KernelKey


def save_place(saved: SavedView | SavedInside, here: ViewPosition) -> None:
    assert here.current is not None
    saved.in_view_ns, saved.time_range_ns = here.in_view_ns, here.time_range_ns
    saved.shows_chain, saved.metrics_tab = here.shows_chain, here.metrics_tab
    saved.selection = naming.saved_selection(here.current, here.selection)
    saved.graph = saved_graph(here.current.analyses, here.selection.viewpoint, here.graph)
    saved.passes = SavedPasses(**asdict(here.selection.passes)) if here.selection.passes else None


def saved_inside(here: ViewPosition) -> SavedInside:
    assert isinstance(here.current, AnalysedKernel)
    key = here.current.whole.kernel
    assert key is not None
    saved = SavedInside(key.kernel, key.task)
    save_place(saved, here)
    return saved


def restore_place(
    here: ViewPosition, current: AnalysedPart, saved: SavedView | SavedInside, remarks: list[str]
) -> None:
    here.current, here.selection = current, naming.selection_of(current, saved.selection)
    here.in_view_ns, here.time_range_ns = _forwards(saved.in_view_ns), _forwards(saved.time_range_ns)
    here.shows_chain, here.metrics_tab = saved.shows_chain, saved.metrics_tab
    if viewpoint := viewpoint_of(current.part, saved.graph):
        about = here.selection or Selection.at(current.analyses, viewpoint)  # a large set of tasks is not saved
        here.selection = replace(about, viewpoint=viewpoint)
    if viewpoint or saved.graph.level is None:
        here.graph = graph_choices(saved.graph)
    if saved.passes:
        dumps, place = current.part.tables.get(PassDumps), PassPlace(**msgspec.structs.asdict(saved.passes))
        if dumps and dumps.has(place):
            here.selection = replace(here.selection, passes=place)
        else:
            remarks.append(_("The pass dump that the view showed is missing."))


def position_inside(outer: AnalysedPart, saved: SavedInside, remarks: list[str]) -> ViewPosition | None:
    kernel = open_kernel(outer, KernelKey(saved.kernel, saved.task))
    if kernel is None:
        remarks.append(_("The kernel that the view showed is missing."))
        return None
    restore_place(here := ViewPosition(), kernel, saved, remarks)
    return here


def _forwards(stretch: TimeRange | None) -> TimeRange | None:
    return stretch if stretch and stretch[0] < stretch[1] else None
