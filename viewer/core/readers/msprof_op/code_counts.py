"""The hot lines and the instructions in `visualize_data.bin`."""

import math

import msgspec
import numpy as np

from viewer.core.model.columns import Text
from viewer.core.model.kernel_insides import CodeCounts
from viewer.core.readers.msprof_op.container import Container, Figure, SectionType, as_number

_ByCore = list[Figure] | Figure


class _CodeEntry(msgspec.Struct):
    """A line or an instruction."""

    line: int = msgspec.field(name="Line", default=0)
    address: str = msgspec.field(name="Address", default="")
    text: str = msgspec.field(name="Source", default="")
    source: str | None = msgspec.field(name="AscendC Inner Code", default=None)
    pipe: str = msgspec.field(name="Pipe", default="")
    executed: _ByCore = msgspec.field(name="Instructions Executed", default=None)
    cycles: _ByCore = msgspec.field(name="Cycles", default=None)


class _CodeFile(msgspec.Struct, rename="pascal"):
    source: str
    lines: list[_CodeEntry] | None = None


class _CodeSection(msgspec.Struct, rename="pascal"):
    files: list[_CodeFile] | None = None
    instructions: list[_CodeEntry] | None = None


def read_code_counts(container: Container, task: int) -> CodeCounts | None:
    lines, instructions = (
        container.document(section, _CodeSection) or _CodeSection()
        for section in (SectionType.LINES, SectionType.INSTRUCTIONS)
    )
    texts, entries = container.source_files() if lines.files else {}, []
    for file in lines.files or ():
        text = texts.get(file.source, [])
        for entry in file.lines or ():
            entry.source, entry.address = f"{file.source}:{entry.line}", ""
            entry.text = text[entry.line - 1].strip() if 0 < entry.line <= len(text) else ""
            entries.append(entry)
    entries += [entry for entry in instructions.instructions or () if entry.address]
    if not entries:
        return None
    return CodeCounts(
        task=np.full(len(entries), task),
        source=Text.of(entry.source or "" for entry in entries),
        text=Text.of(entry.text for entry in entries),
        address=Text.of(entry.address for entry in entries),
        pipe=Text.of(entry.pipe for entry in entries),
        executed=np.array([_total(entry.executed) for entry in entries]),
        cycles=np.array([_total(entry.cycles) for entry in entries]),
    )


def _total(by_core: _ByCore) -> float:
    counts = map(as_number, by_core if isinstance(by_core, list) else [by_core])
    known = [count for count in counts if not math.isnan(count)]
    return sum(known) if known else math.nan
