"""The pages about pass dumps: of a compilation, of one pass, and of an operation or a line through all of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import msgspec

from viewer.core.analysis.pass_changes.graphs import FieldChange, PassScene, field_changes
from viewer.core.graph.pass_graph import dumped_tensor_name, dumped_tensor_text
from viewer.core.messages import Term, _, ngettext
from viewer.core.model.pass_dumps import (
    START,
    WHOLE_PROGRAM,
    DumpedFunction,
    DumpedOperation,
    DumpedTensor,
    PassDumps,
    PassFiles,
    PassPlace,
)
from viewer.core.pages.evidence import and_more
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.pass_wording import counts_text, function_title, pass_title, position_text, why_unknown
from viewer.core.pages.text import RichText, bold, faint, join, link, sentence, shortened
from viewer.core.workspace.pass_history import history_of
from viewer.core.workspace.pass_trails import OperationEvent, trail_of_line, trail_of_operation
from viewer.core.workspace.source_files import SourceLine
from viewer.core.workspace.target import Target

_MOST_LISTED, _MOST_FIELDS, _MOST_OPCODES, _LONGEST_VALUE = 40, 12, 6, 60


def dumps_headline(dumps: PassDumps) -> Headline:
    """For dumps that no run lies beside. It reads none of them."""
    passes = ngettext("{count:,} pass dumped", "{count:,} passes dumped", len(dumps.passes))
    passes = passes.format(count=len(dumps.passes))
    if not dumps.failures:
        why = _("These are the compiler's dumps alone, with no timings. The last is from after {name}.")
        return Headline(passes, why=join(why.format(name=dumps.passes[-1].name)))
    function, failed = dumps.failures[0]
    why = _("**{function}** was dumped before {name} but not after it, so compiling seems to have failed there.")
    figure = _("Failed in {name}").format(name=failed.name)
    return Headline(figure, passes, why=sentence(why, name=failed.name, function=function.title))


def write_functions(page: Page, dumps: PassDumps, here: Target) -> None:
    """The functions that have dumps, each with a link. It reads none."""
    page.heading(_("Compiler passes"))
    page.values(
        (
            link(shortened(function_title(function), 32), replace(here, passes=function.start)),
            ngettext("{count:,} pass", "{count:,} passes", len(function.passes)).format(count=len(function.passes)),
        )
        for function in dumps.functions[:_MOST_LISTED]
    )
    _write_rest(page, len(dumps.functions))


def _write_rest(page: Page, count: int, most: int = _MOST_LISTED) -> None:
    if count > most:
        page.paragraph(faint(and_more(count - most)))


def passes_page(dumps: PassDumps, here: Target) -> Page:
    """About the place that the target names. It reads dumps. Its links keep whatever else is selected."""
    return _PassPage(dumps, here).written()


class _PassPage:
    def __init__(self, dumps: PassDumps, here: Target) -> None:
        assert here.passes is not None
        function = dumps.function(here.passes.function)
        assert function is not None
        self._dumps, self._here, self._place, self._function = dumps, here, here.passes, function
        self._history, self._files, self._page = history_of(dumps), function.files_of(here.passes.after), Page()

    def written(self) -> Page:
        scene = None if self._dumps.is_text else self._history.scene(self._function, self._place.after)
        if scene and self._place.operation is not None and self._write_operation(scene, self._place.operation):
            return self._page
        if scene and self._place.line:
            self._write_line(self._place.line)
        else:
            self._write_pass(scene)
        return self._page

    def _link(self, text: object, place: PassPlace) -> RichText:
        return link(text, replace(self._here, passes=place))

    def _pass_link(self, function: DumpedFunction, files: PassFiles | None) -> RichText:
        key = files.compiler_pass.key if files else START
        text = pass_title(files.compiler_pass) if files else _("At the start")
        is_here = (function.name, key) == (self._function.name, self._place.after)
        return bold(text) if is_here else self._link(text, replace(self._place, function=function.name, after=key))

    def _line_link(self, source: str) -> RichText:
        place = replace(self._place, operation=None, line=source)
        return self._link(PureWindowsPath(source).name, place) if source else RichText()

    def _where(self) -> RichText:
        position = position_text(self._dumps, self._function, self._place.after)
        return faint(function_title(self._function), " · ", position)

    def _write_pass(self, scene: PassScene | None) -> None:
        page, files, function = self._page, self._files, self._function
        page.title(files.compiler_pass.name if files else _("At the start"))
        page.paragraph(self._where())
        counts = self._history.counts(function.name, files or function.passes[0])
        sizes = [f"{count:,}" for count in (counts.before, counts.after if files else None) if count is not None]
        page.values(
            [
                (_(Term("Graph", "of a compiler")), _(scene.graph.level.value) if scene else None),
                (_("Statements") if self._dumps.is_text else _("Operations"), " → ".join(sizes)),
                (_("Lines") if self._dumps.is_text else _("This pass"), counts_text(counts) if files else None),
            ]
        )
        if why := why_unknown(self._dumps, function, self._place.after):
            page.paragraph(why)
        if scene:
            self._write_operations(scene)
        elif self._dumps.is_text:
            self._write_texts()
        path = (files.after or files.before) if files else function.passes[0].before
        if path:
            page.heading(_("Dump"))
            page.paragraph(faint(shortened(Path(path).name, 60)))

    def _write_operations(self, scene: PassScene) -> None:
        page, difference = self._page, scene.difference
        if difference.is_lowered and scene.before:
            message = _("It replaced the whole {before} with a {after}. Only source lines lead from one to the other.")
            page.paragraph(message.format(before=_(scene.before.level.value), after=_(scene.graph.level.value)))
        changed = list(difference.changed.values())
        if changed:
            page.heading(_("Changed"))
            page.values((self._operation_link(new), _in_brief(old, new)) for old, new in changed[:_MOST_LISTED])
            _write_rest(page, len(changed))
        for title, operations in ((_("Added"), difference.added), (_("Removed"), difference.removed)):
            if operations:
                page.heading(title)
                listed = list(operations.values())[:_MOST_LISTED]
                page.values((self._operation_link(each), self._origin(each)) for each in listed)
                _write_rest(page, len(operations))
        lines = Counter(each.source for each in scene.graph.operations.values() if each.source)
        if lines:
            page.heading(_("Operations by source line"))
            page.values((self._line_link(line), f"{count:,}") for line, count in lines.most_common(_MOST_LISTED))
            _write_rest(page, len(lines))

    def _operation_link(self, operation: DumpedOperation) -> RichText:
        place = replace(self._place, operation=operation.magic, line="")
        return self._link(f"{shortened(operation.opcode, 24)} {operation.magic}", place)

    def _origin(self, operation: DumpedOperation) -> str:
        operands = (*operation.outputs, *operation.inputs)
        piece = dumped_tensor_text(operands[0]) if operands else ""
        return operation.pipes or PureWindowsPath(operation.source).name or piece or " "

    def _write_texts(self) -> None:
        page, files = self._page, self._files
        if self._function.name != WHOLE_PROGRAM:
            page.paragraph(self._link(_("Show the whole program"), PassPlace(WHOLE_PROGRAM, self._place.after)))
            return
        rows: list[tuple[RichText, str]] = []
        for name in self._history.names_around(files) if files else self._history.names_at_start(self._function):
            counts = self._history.counts(name, files) if files else None
            if counts is None or not counts.changes_nothing:
                place = PassPlace(name, self._place.after)
                rows.append((self._link(shortened(name, 24), place), (counts and counts_text(counts)) or " "))
        if rows:
            page.heading(_("Functions that it changed") if files else _("Functions"))
            page.values(rows)

    def _write_operation(self, scene: PassScene, magic: int) -> bool:
        """False if the function never has it."""
        page, events = self._page, trail_of_operation(self._dumps, self._function, magic)
        known = [operation for event in events for operation in (event.before, event.after) if operation]
        operation = scene.operation(magic) or next(iter(known), None)
        if operation is None:
            return False
        page.title(f"{operation.opcode} {magic}")
        page.paragraph(self._where())
        if events:
            page.sentences(*self._provenance(events, operation))
        if magic not in scene.graph.operations:
            page.paragraph(faint(_("It is not in the graph after this pass.")))
        line = SourceLine.of(operation.source)
        callee = self._dumps.leaf(operation.callee)
        page.values(
            [
                (_("Source"), link(PureWindowsPath(operation.source).name, line) if line else operation.source),
                (_("Pipes"), operation.pipes),
                (_("Reads"), _tensors_text(operation.inputs)),
                (_("Writes"), _tensors_text(operation.outputs)),
                (_("Calls"), callee and self._link(callee.title, callee.place_like(self._place))),
            ]
        )
        if operation.source:
            place = replace(self._place, operation=None, line=operation.source)
            page.paragraph(self._link(_("Follow its source line through the passes"), place))
        if magic in scene.difference.changed:
            changes = field_changes(*scene.difference.changed[magic])
            page.heading(_("What this pass changed"))
            for change in changes[:_MOST_FIELDS]:
                page.paragraph(_field_text(change))
            _write_rest(page, len(changes), _MOST_FIELDS)
        page.heading(_("Through the passes"))
        for event in events:
            page.paragraph(self._pass_link(event.function, event.files), faint(" · "), _event_text(event))
        return True

    def _provenance(self, events: Sequence[OperationEvent], operation: DumpedOperation) -> Iterable[RichText]:
        """Which pass made it, which made it what it is now, and which removed it."""

        def said(message: str, event: OperationEvent) -> RichText:
            name = event.files.compiler_pass.name if event.files else ""
            place = replace(self._place, function=event.function.name, after=event.key)
            old, new = (each.opcode if each else "" for each in (event.before, event.after))
            return sentence(message, name=self._link(name, place), old=old, new=new)

        first, last = events[0], events[-1]
        if first.files is None:
            yield join(_("It was there before the first dumped pass."))
        elif not first.is_certain or first.after is None:
            yield said(_("**{name}** or an earlier pass made it; a dump that would tell is missing."), first)
        elif first.after.opcode == operation.opcode:
            yield said(_("**{name}** made it."), first)
        else:
            yield said(_("**{name}** made it, as {new}."), first)
        for event in events:
            if event.before and event.after and event.before.opcode != event.after.opcode and event.is_certain:
                yield said(_("**{name}** turned it from {old} into {new}."), event)
        if last.after is None and last.is_certain:
            yield said(_("**{name}** removed it."), last)

    def _write_line(self, line: str) -> None:
        page, source = self._page, SourceLine.of(line)
        page.title(PureWindowsPath(line).name)
        page.paragraph(self._where())
        page.paragraph(_("Its operations have a bold outline. Those that a pass makes often have no source line."))
        if source:
            page.paragraph(link(_("Open {line}").format(line=PureWindowsPath(line).name), source))
        page.heading(_("Through the passes"))
        for event in trail_of_line(self._dumps, self._function, line):
            opcodes = [f"{count:,} {opcode}" for opcode, count in event.opcodes.most_common(_MOST_OPCODES)]
            opcodes += ["…"] * (len(event.opcodes) > _MOST_OPCODES)
            text = ", ".join(opcodes) or _("no operations")
            page.paragraph(self._pass_link(self._function, event.files), faint(" · "), text)


def _tensors_text(tensors: Sequence[DumpedTensor]) -> str:
    named = tensors[:_MOST_OPCODES]
    lines = [f"{shortened(dumped_tensor_name(tensor), 28)}, {dumped_tensor_text(tensor)}" for tensor in named]
    return "\n".join([*lines, and_more(len(tensors) - len(lines))] if len(tensors) > len(lines) else lines)


def _event_text(event: OperationEvent) -> str:
    if event.after is None:
        text = _("removed")
    elif event.before is None:
        text = event.after.opcode if event.files is None else _("made as {opcode}").format(opcode=event.after.opcode)
    elif event.files and event.files.makes_function:
        text = _("cut out into {function}").format(function=event.function.title)
    else:
        text = _in_brief(event.before, event.after)
    return text if event.is_certain else _("{change}, here or earlier").format(change=text)


def _in_brief(before: DumpedOperation, after: DumpedOperation) -> str:
    if before.opcode != after.opcode:
        return f"{before.opcode} → {after.opcode}"
    names = list(dict.fromkeys(change.name for change in field_changes(before, after)))
    return ", ".join(names[:_MOST_OPCODES] + ["…"] * (len(names) > _MOST_OPCODES))


def _field_text(change: FieldChange) -> RichText:
    old, new = (_value_text(value) for value in (change.before, change.after))
    name = change.name
    if change.operand:
        name = _("{field} of {tensor}").format(field=name, tensor=shortened(dumped_tensor_name(change.operand), 28))
    return join(faint(name), "\n", old, faint(" → "), new)


def _value_text(value: object) -> str:
    if value is None:
        return _("none")
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode().replace(",", ", ")
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
