"""Draws the pictures of a report, and gathers what else it needs from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QScrollBar

from viewer.core.export.html_report import write_report
from viewer.core.export.writer import Inputs
from viewer.core.graph.diagram import DiagramOptions, Level, Viewpoint
from viewer.core.pages.report import WIDTH_PX, Drawn, ReportContents
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.colouring import Colouring
from viewer.ui.compare.waterfall import Waterfall
from viewer.ui.graph.drawing import picture_at
from viewer.ui.graph.files import image_of
from viewer.ui.sources import Sources
from viewer.ui.state import ViewState
from viewer.ui.theme import LIGHT
from viewer.ui.timeline.canvas import TimelineCanvas
from viewer.ui.timeline.frame import RULER_PX
from viewer.ui.widgets.saving import png_bytes
from viewer.ui.workbench import Workbench

_TALLEST_TIMELINE_PX, _GRAPH_ROOM_PX, _WATERFALL_ROWS = 760, (WIDTH_PX, 420), 14


def report_writer(state: ViewState, workbench: Workbench, sources: Sources) -> Callable[[Path, Inputs], None]:
    """It takes a snapshot now, and returns the slow work."""
    contents = ReportContents(title=workbench.title, cluster=workbench.summariser.cluster, sweep=state.workspace.sweep)
    if state.is_open:
        contents.shown, contents.givens, contents.marks = state.shown, state.givens, state.viewport.marks
        contents.unread = state.workspace.unread.get(state.current.run.source, ())
        contents.find_source, contents.legend = sources.finder(), state.colouring.legend
        contents.draw_graph = partial(_graph, state.current, state.colouring)
        if state.selection.viewpoint.level is not Level.WITNESS:  # each finding brings its own
            contents.viewpoint = state.selection.viewpoint
        if workbench.trace_view.timeline.has_lanes:
            contents.timeline = _timeline(state, workbench)
    if answer := workbench.comparison_view.state.answer:
        contents.comparison, waterfall = answer.comparison, Waterfall()
        waterfall.show_comparison(answer.comparison)
        waterfall.resize(WIDTH_PX * 3 // 4, waterfall.height_for(_WATERFALL_ROWS))
        if not answer.comparison.change.obstacles:
            contents.waterfall = Drawn(png_bytes(waterfall.grab().toImage()), waterfall.width())
    return partial(write_report, contents, LIGHT.palette)


def _timeline(state: ViewState, workbench: Workbench) -> Drawn:
    """What the user sees, at the page's width, and with more lanes than the window may have room for."""
    pane, scroll_bar = workbench.trace_view.timeline, QScrollBar()
    canvas = TimelineCanvas(state, scroll_bar)
    canvas.rows = rows = pane.canvas.rows
    canvas.resize(WIDTH_PX, min(_TALLEST_TIMELINE_PX, RULER_PX + rows.pinned.height_px + rows.scrolling.height_px + 1))
    canvas.fit_scroll_bar()
    scroll_bar.setValue(pane.scroll_bar.value())
    return Drawn(png_bytes(canvas.grab().toImage()), WIDTH_PX)


def _graph(analysed: AnalysedPart, colouring: Colouring, viewpoint: Viewpoint) -> Drawn | None:
    picture = picture_at(viewpoint, analysed, DiagramOptions(), colouring, False, _GRAPH_ROOM_PX)
    if not picture.diagram.nodes:
        return None
    return Drawn(png_bytes(image_of(picture, selected=None)), round(picture.bounds.width()), picture.diagram.caption)
