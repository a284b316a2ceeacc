"""What a profiler records about each kernel beyond its name and time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints
from viewer.core.model.columns import Text


@dataclass(frozen=True, eq=False)
class Kernels:
    """A profile's kernels, one row per task. Unknown is NONE for an id, NO_TIME for a time and empty for text."""

    device: Ints
    stream: Ints
    task_id: Ints
    batch_id: Ints
    """How often the stream's 16-bit task id had wrapped, where the file says."""
    subtask: Ints
    model: Ints
    step: Ints
    block_count: Ints
    wait_ns: Ints
    """The file's own wait column."""
    input_shapes: Text
    """Like `32,3;;64`: `;` between tensors and `,` between dimensions. The other lists use `;` too."""
    input_dtypes: Text
    input_formats: Text
    output_shapes: Text
    output_dtypes: Text
    output_formats: Text

    @staticmethod
    def unknown(count: int) -> Kernels:
        no_id, no_text = np.broadcast_to(np.int64(NONE), count), Text.repeat("", count)
        no_time = np.broadcast_to(np.int64(NO_TIME), count)
        return Kernels(
            device=no_id,
            stream=no_id,
            task_id=no_id,
            batch_id=no_id,
            subtask=no_id,
            model=no_id,
            step=no_id,
            block_count=no_id,
            wait_ns=no_time,
            input_shapes=no_text,
            input_dtypes=no_text,
            input_formats=no_text,
            output_shapes=no_text,
            output_dtypes=no_text,
            output_formats=no_text,
        )
