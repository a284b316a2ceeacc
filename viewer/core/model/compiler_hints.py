"""What the compiler itself said may be slow. Nothing here was measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CompilerHint:
    code: str
    name: str
    text: str
    source: str
    """`file:line`, or empty."""
    occurrences: int


@dataclass(frozen=True)
class CompilerHints:
    hints: tuple[CompilerHint, ...]
