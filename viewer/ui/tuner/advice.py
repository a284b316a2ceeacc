"""What an open sweep says about a matmul of the trace, for its Details."""

from collections.abc import Callable

import numpy as np

from viewer.core import units
from viewer.core.analysis.matmuls import Matmul, matmul_of
from viewer.core.model.trace import Part
from viewer.core.tuner.lookup import Tuned, best_tuned, cases_of_size
from viewer.core.tuner.sweep import Sweep
from viewer.ui.tuner.details import configuration_name
from viewer.ui.widgets.page import Page, bold, coloured


def add_tuning_advice(page: Page, sweep: Sweep, part: Part, task: int, show_case: Callable[[int], object]) -> None:
    """Adds nothing for a task that is no matmul. `show_case` gets a row of the sweep."""
    matmul = matmul_of(part, task)
    if matmul is None or not part.tasks.is_work[task]:
        return
    page.heading("Tuning")
    if not matmul.m:
        page.paragraph(page.faint("Its shapes are missing, fractal or irregular, so no tuned case can be matched."))
    elif tuned := best_tuned(sweep, matmul, part, task):
        _add_saving(page, sweep, matmul, tuned, show_case)
    else:
        cases = np.flatnonzero(cases_of_size(sweep, matmul)).tolist()
        others = sorted({sweep.cells["A"][case].partition(":")[0] for case in cases} - {"", matmul.dtypes[0]})
        only = f" It has this size only in {units.listed(others)}." if others else ""
        page.paragraph(page.faint(f"The sweep has no measured case for {_problem_name(matmul)}.{only}"))


def _add_saving(page: Page, sweep: Sweep, matmul: Matmul, tuned: Tuned, show_case: Callable[[int], object]) -> None:
    share = units.percent(tuned.saving_ns / max(1, tuned.saving_ns + tuned.time_ns))
    saving = coloured(page.theme.good, bold(f"{units.duration(tuned.saving_ns)} ({share})"))
    in_all = f"{units.duration(tuned.alike_saving_ns)} over {tuned.alike_count:,} tasks of this shape"
    page.facts(
        [
            ("Problem", _problem_name(matmul)),
            ("Best tuned time", units.duration(tuned.time_ns)),
            ("Case", page.link(configuration_name(sweep, tuned.case), lambda: show_case(tuned.case))),
            ("Possible saving", saving if tuned.saving_ns > 0 else "none: this task is already as fast"),
            ("Saving in all", in_all if tuned.alike_count > 1 and tuned.alike_saving_ns else None),
        ]
    )
    layout = "That case has other operand layouts. " if tuned.has_other_layout else ""
    chip = "That case ran on a GPU." if sweep.tool[tuned.case] == "cutlass" else "This assumes the same chip."
    page.paragraph(page.faint(layout, chip))


def _problem_name(matmul: Matmul) -> str:
    batch = f", batch {matmul.batch_count}" if (matmul.batch_count or 1) > 1 else ""
    dtypes = " and ".join(dict.fromkeys(filter(None, matmul.dtypes[:2])))
    return f"{matmul.m}×{matmul.n}×{matmul.k}{batch}" + (f" in {dtypes}" if dtypes else "")
