"""Remembers where a block of events lies, so that a worker or a later question can read its text again."""

import os
from pathlib import Path

import numpy as np
from isal import isal_zlib

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.timeline import EventBlock
from viewer.core.readers.files import TextFile, opened, version_of
from viewer.core.storage.paths import real


def block_at(file: TextFile, offset: int, text: bytes, *, is_mended: bool = False) -> EventBlock:
    """The block of events at an offset. Its events are not yet numbered."""
    is_in_file = file.verbatim and not is_mended
    packed = None if is_in_file else np.frombuffer(isal_zlib.compress(text), np.uint8)
    return EventBlock(os.fsencode(real(file.path)), file.version, offset, len(text), first_event=0, packed=packed)


def text_of(block: EventBlock, copy: Path | None = None) -> bytes:
    """A worker process is given the `copy` of a file that lies in an archive or on a server. That never changes."""
    if block.packed is not None:
        text: bytes = isal_zlib.decompress(block.packed.data, bufsize=block.size)
        return text
    path = Path(os.fsdecode(block.path))
    with opened(copy or path) as file:
        file.seek(block.offset)
        text = file.read(block.size)
        if (
            not copy and version_of(path, file) != block.version
        ):  # asked last, so that a write during the read counts too
            raise InputError(path, N_("it has changed since it was opened; reload it to see args"))
    return text
