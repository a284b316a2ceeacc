"""Where the demos are written."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from viewer.core.demo.files import write_demo
from viewer.core.demo.kinds import Demo
from viewer.core.demo.training import write_comparison, write_slow_rank

_NAMES_AND_WRITERS = {
    Demo.RACE: ("synthetic-demo", write_demo),
    Demo.COMPARISON: ("synthetic-comparison", write_comparison),
    Demo.SLOW_RANK: ("synthetic-job", write_slow_rank),
}


@cache
def temporary_demo(demo: Demo) -> Path:
    """A folder that lasts as long as the process."""
    scratch = tempfile.mkdtemp(prefix="npuscope-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    name, write = _NAMES_AND_WRITERS[demo]
    return write(Path(scratch) / name)
