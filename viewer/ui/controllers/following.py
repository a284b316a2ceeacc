"""Follows a wait to the rank and the kernel behind it."""

from viewer.core.messages import _
from viewer.core.pages.collectives import row_of_task
from viewer.core.pages.following import follow_wait
from viewer.ui.state.view_state import ViewState


def follow_selected_wait(state: ViewState) -> None:
    cluster, task = state.cluster, state.selection.task
    row = row_of_task(cluster, state.current.part, task) if cluster and task is not None else None
    if cluster is None or row is None:
        state.runner.announced.emit(_("The other ranks are not summarised, so this wait cannot be followed."))
    elif (followed := follow_wait(cluster, row, state.current.run)).target:
        state.link_followed.emit(followed.target)
    else:
        state.runner.announced.emit(followed.words)
