"""Reads the kernels of one generated file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.kernel_code import KernelCode
from viewer.core.model.kernel_draft import unchecked_kernel
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.readers.files import head, read_text
from viewer.core.readers.pypto3.ptoas.functions import (
    CUT_SHORT,
    CppFunction,
    CppNode,
    code_lines,
    first_stray_line,
    functions_in,
    parse_body,
)
from viewer.core.readers.pypto3.ptoas.refusal import UNKNOWN_STATEMENT, NotUnderstoodError
from viewer.core.readers.pypto3.ptoas.unrolling import Unrolled, unroll

_LONGEST_SHORT_CHAIN_BYTES = 15 * 256
"""From 16 repeats of 256 bytes, ptoas leaves out the barrier between a vector operation and the next that reads it."""
_ASCEND_950 = re.compile(r'target_arch\s*=\s*"a5"')
_LONGEST_QUOTE = 80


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
        return _kernel(function, parse_body(function, lines), path, is_for_950)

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


def _kernel(function: CppFunction, body: Sequence[CppNode], path: Path, is_for_950: bool) -> KernelCode:
    """It takes the first branch wherever only a run can decide. If that leaves operations out, it has an else path."""

    def finished(unrolled: Unrolled, key: str) -> KernelCode:
        return unrolled.draft.finished(
            key,
            function.name,
            needs_vector_barriers=not is_for_950,
            longest_short_chain_bytes=_LONGEST_SHORT_CHAIN_BYTES,
        )

    first = unroll(body, function.parameters, str(path), guess=True)
    kernel, missed = finished(first, function.name), first.left_to_a_run
    if missed:
        second = unroll(body, function.parameters, str(path), guess=False)
        if not missed <= second.unreached:
            kernel = replace(kernel, else_path=finished(second, f"{function.name} (else)"))
            missed = missed & second.unreached
    return replace(kernel, unreached_line=min(missed, default=0))
