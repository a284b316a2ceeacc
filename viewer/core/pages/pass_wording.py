"""Passes and their counts, in words."""

from dataclasses import replace

from viewer.core.messages import _, in_a_row
from viewer.core.model.pass_dumps import WHOLE_PROGRAM, CompilerPass, DumpedFunction, GraphLevel, PassDumps
from viewer.core.units import with_commas
from viewer.core.workspace.pass_history import PassCounts, history_of


def function_title(function: DumpedFunction) -> str:
    return _("the whole program") if function.name == WHOLE_PROGRAM else function.title


def pass_title(compiler_pass: CompilerPass) -> str:
    return compiler_pass.name if compiler_pass.number is None else f"{compiler_pass.number} {compiler_pass.name}"


def position_text(dumps: PassDumps, function: DumpedFunction, after: str) -> str:
    """Such as `after pass 34 of 36, InsertSync`."""
    files = function.files_of(after)
    if files is None:
        return _("before {name}").format(name=function.passes[0].compiler_pass.name)
    name, number = files.compiler_pass.name, files.compiler_pass.number
    if files.compiler_pass == function.failed_pass:
        return _("before {name}, which failed").format(name=name)
    if number is None:
        return _("after {name}").format(name=name)
    return _("after pass {number} of {last}, {name}").format(number=number, last=dumps.last_number, name=name)


def counts_text(counts: PassCounts) -> str:
    """Such as `6 added, 14 removed`. Empty where they are unknown."""
    if counts.changes_nothing:
        return _("no change")
    pieces = (
        (counts.added, _("{count:,} added")),
        (counts.removed, _("{count:,} removed")),
        (counts.changed, _("{count:,} changed")),
        (counts.is_reordered, _("reordered")),
    )
    words = [message.format(count=count) for count, message in pieces if count]
    return _(with_commas(words)) if words else ""


def pass_caption(dumps: PassDumps, function: DumpedFunction, after: str) -> str:
    """What is drawn after a pass, in a line. It reads that pass's dumps."""
    files = function.files_of(after)
    counts = history_of(dumps).counts(function.name, files or function.passes[0])
    if why := why_unknown(dumps, function, after):
        return why
    if dumps.is_text:
        return _("Lines: {changes}").format(changes=counts_text(counts)) if files else ""
    scene = history_of(dumps).scene(function, after)
    graph = _((scene.graph.level if scene else GraphLevel.OTHER).value)
    return f"{graph} · {counts_text(counts)}" if files else graph


def why_unknown(dumps: PassDumps, function: DumpedFunction, after: str) -> str:
    """Why what a pass did cannot be shown, if it cannot. It reads that pass's dumps."""
    history, files = history_of(dumps), function.files_of(after)
    shown = files or replace(function.passes[0], after="")
    if history.counts(function.name, files or function.passes[0]).is_known:
        return ""
    if (damage := history.notes_on([shown])) or files is None:
        return in_a_row(*(_("{note}.").format(note=_(note.message)) for note in damage))
    if files.compiler_pass == function.failed_pass:
        message = _("{name} left no After dump, so compiling seems to have failed in it. This is what it was given.")
        return message.format(name=files.compiler_pass.name)
    if not files.after:
        return _("This pass left no After dump of this function, so this is what it was given.")
    return _("There is no dump from before this pass, so what it changed is unknown.")
