"""Turns a trial's changes into edits to the script. They quote it as it is written, where that can be found."""

import ast
import shlex
import tokenize
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from viewer.core.analysis.tiling.kernel_source import KernelSource, place_of
from viewer.core.analysis.tiling.syntax import Function, ParsedFile
from viewer.core.analysis.tiling.tile_calls import TileCall
from viewer.core.autotune.trial import Choice, Setting, SettingKind, Value
from viewer.core.model.edits import Edit, OptionChange, tile_edit
from viewer.core.model.program import Tile


def edits_of(changes: Choice, settings: Sequence[Setting]) -> list[Edit]:
    """From the top of each file down, and then the variables. `settings` are all of the base run's."""
    edits, by_decorator = [], defaultdict[tuple[str, int], dict[Setting, Value]](dict)
    for setting, value in changes.items():
        if setting.is_in_decorator:
            by_decorator[setting.file, setting.line][setting] = value
        elif setting.kind is SettingKind.VARIABLE:
            edits.append(_variable_edit(setting, value))
        else:
            text = "" if shares_its_line(setting, settings) else _text_of(setting.file)
            edits.append((_tile_edit if setting.is_tile else _call_edit)(setting, value, text))
    for (file, line), options in by_decorator.items():
        edits += _decorator_edits(file, line, options)
    return sorted(edits, key=lambda edit: (not place_of(edit.source)[0], place_of(edit.source), edit.new))


def shares_its_line(setting: Setting, settings: Sequence[Setting]) -> bool:
    """Whether its line is also called with other values."""
    place = setting.file, setting.line, setting.kind, setting.name
    return sum((other.file, other.line, other.kind, other.name) == place for other in settings) > 1


def literal(setting: Setting, value: Value) -> str:
    """A value as Python spells it, or a variable's own text."""
    if setting.is_tile:
        return str(_tile(setting, value))
    option = _option(value)
    return repr(option).replace("'", '"') if isinstance(option, dict) else str(option)


def _variable_edit(setting: Setting, value: Value) -> Edit:
    old = "" if setting.given is None else f"{setting.name}={shlex.quote(str(setting.given))}"
    return Edit(setting.kind.value, old, f"{setting.name}={shlex.quote(str(value))}", _change(setting, value))


def _tile_edit(setting: Setting, value: Value, text: str) -> Edit:
    before, after = _tile(setting, setting.given), _tile(setting, value)
    edit = tile_edit(f"{setting.file}:{setting.line}", before, after)
    if found := _call_of(setting, text):
        call = TileCall(*found)
        return replace(edit, source=call.source, old=call.text, new=call.rewritten(after, before))
    return replace(edit, old=f"{edit.old[:-1]}{setting.flags})", new=f"{edit.new[:-1]}{setting.flags})")


def _call_edit(setting: Setting, value: Value, text: str) -> Edit:
    """For an option in a call such as `set_pass_options`."""
    if found := _call_of(setting, text):
        _file, call = found
        edit = _option_edit(setting, value, text, call.end_lineno or call.lineno)
        if edit and place_of(edit.source)[1] >= call.lineno:
            return edit
    return _in_numbers(setting, value)


def _decorator_edits(file: str, line: int, options: Choice) -> Iterator[Edit]:
    """Options that the decorator itself gets are one edit, as each would replace the same text."""
    original = text = _text_of(file)
    change = None
    for setting, value in options.items():
        kernel = _kernel_at(file, text, line)
        edit = _option_edit(setting, value, text, kernel.body[0].lineno) if kernel else None
        if not (kernel and edit):
            yield _without_the_decorator(setting, value, _kernel_at(file, original, line))
        elif line <= (first := place_of(edit.source)[1]) < kernel.lineno:
            lines = text.split("\n")
            text = "\n".join([*lines[: first - 1], "\n".join(lines[first - 1 :]).replace(edit.old, edit.new, 1)])
            change = change or edit.change
        else:
            yield edit
    if change:
        before, after = _decorators(file, original, line), _decorators(file, text, line)
        for (source, old), (_source, new) in zip(before, after, strict=True):
            if old != new:
                yield Edit(source, old, new, change)


def _without_the_decorator(setting: Setting, value: Value, kernel: Function | None) -> Edit:
    """For a decorator that another function makes. PyPTO heeds a pass option inside a kernel, but no runtime option."""
    new, change = literal(setting, value), _change(setting, value)
    if kernel and setting.kind is SettingKind.PASS_OPTION:
        first = kernel.body[ast.get_docstring(kernel) is not None and len(kernel.body) > 1]
        return Edit(f"{setting.file}:{first.lineno}", "", f"pypto.set_pass_options({setting.name}={new})", change)
    if setting.given is None:
        call = f'pypto.set_options({setting.kind.value}={{"{setting.name}": {new}}})'
        return Edit(f"{setting.file}:{setting.line}", "", call, change)
    return _in_numbers(setting, value)


def _in_numbers(setting: Setting, value: Value) -> Edit:
    key = f"{setting.name}=" if setting.call == "set_pass_options" else f'"{setting.name}": '
    old, new = (key + literal(setting, each) for each in (setting.given, value))
    return Edit(f"{setting.file}:{setting.line}", old, new, _change(setting, value))


def _option_edit(setting: Setting, value: Value, text: str, near_line: int) -> Edit | None:
    source = KernelSource({setting.file: text}.get)
    return source.option_edit(f"{setting.file}:{near_line}", setting.name, _option(value), setting.kind.value)


def _change(setting: Setting, value: Value) -> OptionChange:
    return OptionChange(setting.name, _option(setting.given), _option(value))


def _tile(setting: Setting, value: Any) -> Tile:
    is_cube = setting.kind is SettingKind.CUBE_TILE
    return Tile(is_cube, value if is_cube else (value,))


def _option(value: Any) -> Any:
    return dict(value) if isinstance(value, tuple) else value


def _call_of(setting: Setting, text: str) -> tuple[ParsedFile, ast.Call] | None:
    file = _parsed(setting.file, text)
    calls = [call for call in file.calls.get(setting.call, ()) if call.lineno <= setting.line <= (call.end_lineno or 0)]
    return (file, calls[0]) if len(calls) == 1 else None


def _kernel_at(file: str, text: str, line: int) -> Function | None:
    """The function whose first decorator, or else whose `def`, is on that line."""
    functions = (function for named in _parsed(file, text).functions.values() for function in named)
    return next((each for each in functions if min(node.lineno for node in (each, *each.decorator_list)) == line), None)


def _decorators(file: str, text: str, line: int) -> list[tuple[str, str]]:
    """The place and the text of each of a kernel's."""
    parsed, kernel = _parsed(file, text), _kernel_at(file, text, line)
    return [(parsed.source_of(node), parsed.text_of(node)) for node in (kernel.decorator_list if kernel else ())]


def _text_of(file: str) -> str:
    try:
        with tokenize.open(file) as stream:
            return stream.read()
    except (OSError, SyntaxError, ValueError):
        return ""


@lru_cache(maxsize=16)
def _parsed(file: str, text: str) -> ParsedFile:
    """Empty if the user's Python is newer than this one, and has syntax that it lacks."""
    try:
        return ParsedFile(file, text)
    except (SyntaxError, ValueError, RecursionError):
        return ParsedFile(file, "")
