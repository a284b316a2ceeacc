"""Reads the kernels of one generated file."""

import re
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.kernel_code import KernelCode
from viewer.core.model.kernel_draft import KernelDraft
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.readers.files import head, read_text
from viewer.core.readers.pypto3.ptoas.functions import (
    CUT_SHORT,
    CppFunction,
    code_lines,
    first_stray_line,
    functions_in,
    parse_body,
)
from viewer.core.readers.pypto3.ptoas.refusal import UNKNOWN_STATEMENT, NotUnderstoodError
from viewer.core.readers.pypto3.ptoas.unrolling import unroll

_LONGEST_SHORT_CHAIN_BYTES = 15 * 256
"""From 16 repeats of 256 bytes, ptoas leaves out the barrier between a vector operation and the next that reads it."""
_ASCEND_950 = re.compile(r'target_arch\s*=\s*"a5"')
_LONGEST_QUOTE = 80


def unchecked_kernel(name: str, why: str, culprit: str = "") -> KernelCode:
    return KernelDraft().finished(name, name, not_understood=why, culprit=culprit)


def read_generated(path: Path, notes: NoteLog) -> list[KernelCode]:
    """One that holds anything unknown has no statements, and says why."""
    lines = code_lines(read_text(path, notes).decode(errors="replace"))
    functions = functions_in(lines)
    if not functions:
        raise InputError(path, N_("it holds no kernel") if any(lines) else N_("it is empty"))
    stray = first_stray_line(lines[: functions[0].lines.start])
    is_for_950 = bool(_ASCEND_950.search(head(path.with_suffix(".pto"))))

    def kernel_of(function: CppFunction) -> KernelCode:
        if stray:
            raise NotUnderstoodError(UNKNOWN_STATEMENT, stray)
        unrolled = unroll(parse_body(function, lines), function.parameters, str(path))
        if line := unrolled.first_unchecked_line:
            what = N_("a branch that only some inputs or late turns of a loop take was not checked for races")
            notes.add(NoteKind.ASSUMED, path, what, where=at_line(line))
        return unrolled.draft.finished(
            function.name,
            function.name,
            needs_vector_barriers=not is_for_950,
            longest_short_chain_bytes=_LONGEST_SHORT_CHAIN_BYTES,
        )

    kernels = []
    for function in functions:
        try:
            kernels.append(kernel_of(function))
        except NotUnderstoodError as refusal:
            text = lines[refusal.line]
            quote = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
            kernels.append(unchecked_kernel(function.name, refusal.why, f"{path.name}:{refusal.line}: {quote}"))
            what = Message("{kernel} was skipped, because {cause}", kernel=function.name, cause=Message(refusal.why))
            kind = NoteKind.CUT_SHORT if refusal.why == CUT_SHORT else NoteKind.SKIPPED
            notes.add(kind, path, what, where=at_line(refusal.line))
    return kernels
