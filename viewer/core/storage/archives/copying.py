"""Copies members out of an archive."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import BinaryIO

from viewer.core.storage.tree import Member, Piece, Tree

BLOCK_BYTES = 1 << 20


def copy_pieces(read: Callable[[int], bytes], member: Member, pieces: Sequence[Piece], tree: Tree, at: int = 0) -> None:
    """`read` gives the member's bytes from `at` on. Raises `EOFError` if they end early."""
    stop = max(member.bytes_of(piece).stop for piece in pieces)
    with ExitStack() as stack:
        files: list[tuple[range, BinaryIO]] = [
            (member.bytes_of(piece), stack.enter_context(tree.writing(member, piece))) for piece in pieces
        ]
        while at < stop and (block := read(min(BLOCK_BYTES, stop - at))):
            for wanted, file in files:
                file.write(memoryview(block)[max(0, wanted.start - at) : max(0, wanted.stop - at)])
            at += len(block)
