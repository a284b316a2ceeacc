"""The Passes tab: what each pass did to the function in the graph pane."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, _, in_a_row, ngettext
from viewer.core.model.pass_dumps import DumpedFunction, PassDumps, PassFiles
from viewer.core.pages.pass_wording import function_title
from viewer.core.tables.passes import PASSES, rows_of_passes
from viewer.core.tables.spec import Rows
from viewer.core.workspace.pass_history import history_of
from viewer.ui.controllers.pass_moves import current_dumps, go_to_pass, shown_place, wanted_place
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.state.view_state import ViewState

_EVERY_PASS = "all"


def _listing(
    dumps: PassDumps, function: DumpedFunction, shows_all: bool, _scope: Scope
) -> tuple[Rows, list[PassFiles], str]:
    """The rows, the pass of each, and a line about them."""
    history = history_of(dumps)
    passes = [each for each in function.passes if shows_all or not history.counts(function.name, each).changes_nothing]
    rows = rows_of_passes(dumps, ((function.name, files) for files in passes))
    hidden, title = len(function.passes) - len(passes), function_title(function)
    left_out = ngettext(
        "Not listed: {count:,} pass that changes nothing in {function}.",
        "Not listed: {count:,} passes that change nothing in {function}.",
        hidden,
    )
    about = left_out if hidden else _("Every pass of {function}.")
    damage = (_("{note}.").format(note=_(note.message)) for note in rows.notes[:1])
    remark = in_a_row(about.format(count=hidden, function=title), *damage)
    return rows, passes, remark


class PassesTab(TableTab):
    is_limited_to_groups = False

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, PASSES)
        self._function: str | None = None
        self._passes: list[PassFiles] = []
        self.offer_groupings({"": N_("Passes that change it"), _EVERY_PASS: N_("Every pass")})
        state.selection_changed.connect(self._follow_function)

    def prepare(self) -> Callable[[Scope], Any]:
        dumps, place = current_dumps(self.state), wanted_place(self.state)
        function = dumps.function(place.function) if dumps and place else None
        self._function = function.name if function else None
        if dumps is None or function is None:
            return lambda _scope: (NO_ROWS, [], "")
        return partial(_listing, dumps, function, self.grouping.value == _EVERY_PASS)

    def present(self, result: Any) -> None:
        rows, self._passes, remark = result
        self.say(remark)
        super().present(rows)

    def forget(self) -> None:
        self._function, self._passes = None, []
        self.say("")
        super().forget()

    def choose(self, table_row: int) -> None:
        place = wanted_place(self.state)
        if place and place.function == self._function and table_row < len(self._passes):
            go_to_pass(self.state, replace(place, after=self._passes[table_row].compiler_pass.key))

    def follow_selection(self) -> None:
        place, keys = shown_place(self.state), [files.compiler_pass.key for files in self._passes]
        self.table.follow(keys.index(place.after) if place and place.after in keys else None)

    def _follow_function(self) -> None:
        place = wanted_place(self.state)
        if place and place.function != self._function:
            self.forget()
            self.invalidate()
