"""Changes to a kernel's source: which setting, where, and the Python to paste."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from viewer.core.messages import _
from viewer.core.model.program import Tile

OptionValue = int | Mapping[int | str, int]
"""A number, or a merge option's count for each key."""


@dataclass(frozen=True)
class TileChange:
    before: Tile
    after: Tile


@dataclass(frozen=True)
class OptionChange:
    name: str
    """Such as `cube_l1_reuse_setting`."""
    before: OptionValue | None
    """None if the kernel does not set it."""
    after: OptionValue
    """All of the new value, with whichever of the old keys stay."""


@dataclass(frozen=True)
class Edit:
    source: str
    """`file:line` of `old`."""
    old: str
    """The text to replace. Empty if `new` is a line to add above `source`."""
    new: str
    change: TileChange | OptionChange
    is_located: bool = True
    """If not, `source` is the first operator that the setting governs, and `old` is rebuilt from the run."""

    def as_json(self) -> dict[str, str]:
        return {"source": self.source, "old": self.old, "new": self.new}


def tile_call(tile: Tile) -> str:
    if tile.is_cube:
        return f"pypto.set_cube_tile_shapes({tile})"
    return f"pypto.set_vec_tile_shapes({', '.join(map(str, tile.shapes[0]))})"


def tile_edit(source: str, before: Tile, after: Tile) -> Edit:
    return Edit(source, tile_call(before), tile_call(after), TileChange(before, after))


def option_edit(source: str, name: str, before: OptionValue | None, after: OptionValue) -> Edit:
    """`source` is the line that sets the option or, if none does, a line of the kernel above which to set it."""
    change = OptionChange(name, before, after)
    if before is None:
        return Edit(source, "", f"pypto.set_pass_options({name}={literal(after)})", change)
    return Edit(source, f"{name}={literal(before)}", f"{name}={literal(after)}", change)


def literal(value: OptionValue) -> str:
    return str(value) if isinstance(value, int) else repr(dict(value)).replace("'", '"')


def edits_text(edits: Sequence[Edit]) -> str:
    """Python to paste: each new text, below a comment that says where it goes and what it replaces."""
    files = {PureWindowsPath(edit.source.rpartition(":")[0]) for edit in edits}  # it splits at either slash
    names_differ = len({file.name for file in files}) == len(files)
    sources = (PureWindowsPath(edit.source).name if names_differ else edit.source for edit in edits)
    return "\n".join(f"# {_where(source, edit)}\n{edit.new}" for source, edit in zip(sources, edits, strict=True))


def _where(source: str, edit: Edit) -> str:
    if not edit.old:
        return _("to add above {source}").format(source=source) if source else _("to add")
    old = str(edit.change.before) if isinstance(edit.change, TileChange) else " ".join(edit.old.split())
    if isinstance(edit.change, OptionChange) and edit.change.before is None and edit.change.name not in edit.old:
        return _("{source}, with {option} added").format(source=source, option=edit.change.name)
    if source and not edit.is_located:
        source = _("the setting that governs {source}").format(source=source)
    return (_("{source}, in place of {old}") if source else _("in place of {old}")).format(source=source, old=old)
