"""Draws the pictures of a report, and gathers what else it needs from the window."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QScrollBar

from viewer.core.export.html_report import write_report
from viewer.core.export.writer import Inputs
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.pages.report import WIDTH_PX, RenderedPicture, ReportContents
from viewer.core.views.capturing import open_sources_of
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.privacy import Redactor, is_stack_frame
from viewer.ui.controllers.sources import Sources
from viewer.ui.graph.drawing import picture_for_a_page
from viewer.ui.graph.files import image_of
from viewer.ui.preferences.theme import LIGHT
from viewer.ui.state.colouring import Colouring
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.canvas import TimelineCanvas
from viewer.ui.timeline.frame import RULER_PX
from viewer.ui.widgets.saving import png_bytes
from viewer.ui.workbench.workbench import Workbench

_TALLEST_TIMELINE_PX, _GRAPH_ROOM_PX = 760, (WIDTH_PX, 420)


def report_writer(
    state: ViewState, workbench: Workbench, sources: Sources, *, quotes_source: bool = False
) -> Callable[[Path, Inputs], None]:
    """It takes a snapshot now, and returns the slow work. `quotes_source` asks for source code, but for no paths."""
    state.come_out()  # a report is about the run
    workspace, includes_private = state.workspace, state.saver.includes_private
    contents = ReportContents(title=workbench.title, cluster=workbench.summariser.cluster, sweep=workspace.sweep)
    contents.view_remarks, contents.job_advice = workspace.view_remarks, state.job_advice
    contents.redact = None if includes_private else Redactor([source.path for source in open_sources_of(workspace)])
    if state.is_open:
        contents.shown, contents.hints, contents.marks = state.shown, state.hints, state.viewport.marks
        contents.unread = state.workspace.unread.get(state.current.run.source, ())
        contents.legend = state.colouring.legend
        contents.draw_graph = partial(_graph, state.current, state.colouring, contents.redact or str)
        if includes_private or quotes_source:
            contents.quotes_source, contents.find_source = True, sources.finder()
        if state.selection.viewpoint.level is not Level.WITNESS:  # each finding brings its own
            contents.viewpoint = state.selection.viewpoint
        if workbench.trace_view.timeline.has_lanes:
            contents.timeline = _timeline(state, workbench, contents.redact)
    if answer := workbench.comparison_view.state.answer:
        contents.comparison = answer.comparison
    return partial(write_report, contents, LIGHT.palette)


def _timeline(state: ViewState, workbench: Workbench, redact: Callable[[str], str] | None) -> RenderedPicture:
    """What the user sees, at the page's width, and with more lanes than the window may have room for."""
    pane, scroll_bar = workbench.trace_view.timeline, QScrollBar()
    canvas = TimelineCanvas(state, scroll_bar)
    if redact:
        canvas.label_of = lambda name: "" if is_stack_frame(name) else redact(name)
    canvas.rows = rows = pane.canvas.rows
    canvas.resize(WIDTH_PX, min(_TALLEST_TIMELINE_PX, RULER_PX + rows.pinned.height_px + rows.scrolling.height_px + 1))
    canvas.fit_scroll_bar()
    scroll_bar.setValue(pane.scroll_bar.value())
    return RenderedPicture(png_bytes(canvas.grab().toImage()), WIDTH_PX)


def _graph(
    analysed: AnalysedPart, colouring: Colouring, label_of: Callable[[str], str], viewpoint: Viewpoint
) -> RenderedPicture | None:
    picture = picture_for_a_page(viewpoint, analysed, colouring, _GRAPH_ROOM_PX)
    nodes = picture.diagram.nodes
    nodes |= {key: replace(node, lines=tuple(map(label_of, node.lines))) for key, node in nodes.items()}
    if not picture.diagram.nodes:
        return None
    return RenderedPicture(
        png_bytes(image_of(picture, selected=None)), round(picture.bounds.width()), picture.diagram.caption
    )
