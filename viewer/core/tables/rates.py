"""The columns of bounds, pipes and rates, which several tables have."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.rates import Rates
from viewer.core.analysis.efficiency.wording import device_sentence
from viewer.core.analysis.kernels.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.kernels.limiters import WITHOUT_ONE_PIPE
from viewer.core.analysis.kernels.wording import limits_in_words
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    Floats,
    Ints,
    run_starts,
    sum_by,
)
from viewer.core.model.columns import Ragged, Readings, Text
from viewer.core.model.notes import Note, NoteKind
from viewer.core.tables.columns import (
    DURATION,
    RATE,
    SHARE,
    TEXT,
    Column,
    Unit,
    text_with,
)
from viewer.core.tables.spec import Request

BOUND = Unit(TEXT.name, lambda key: Bound(BOUND_KEYS.index(key)).label)
BUSY_SHARE = Unit(SHARE.name, "{:.0%}".format)
LIMITED_BY = Column(
    "limited_by",
    Message("Limited by"),
    TEXT,
    Message("The bound and the limiter in words, such as `Memory: loads (MTE2)`"),
    190,
    is_main=True,
    has_class=True,
)
LIMITER_COLUMNS = (
    Column(
        "limiter",
        Message("Limiter"),
        text_with(WITHOUT_ONE_PIPE),
        Message("The pipe that is near full; balanced if two are, and latency if none is"),
    ),
    Column("busiest_pipe", Message("Busiest pipe"), TEXT, Message("The pipe that works for most of the time")),
    Column("busiest_pipe_ratio", Message("Pipe busy"), BUSY_SHARE, Message("How busy the busiest pipe is")),
)
LOST = Column("lost_ns", Message("Time lost"), DURATION, Message("Against the roofline"))
TFLOPS = Column("tflops", "TFLOP/s", RATE, Message("Operations over time"))
RATE_COLUMNS = (
    TFLOPS,
    Column("gb_per_s", "GB/s", RATE, Message("With each operand moved once")),
    Column(
        "share_of_peak", Message("Of peak"), SHARE, Message("Of the cube's peak; without cube work, of the bandwidth")
    ),
    Column(
        "share_of_roofline",
        Message("Of roofline"),
        SHARE,
        Message("Of the rate that the device's peaks allow for this shape"),
    ),
    LOST,
)
PIPE_COLUMNS = N_("With pipe counters, each pipe has a column too, such as `aic_mac_ratio`.")


def rate_cells(rates: Rates, lost_ns: Floats) -> dict[str, pa.Array]:
    return {
        "tflops": arrow.floats(rates.tflops),
        "gb_per_s": arrow.floats(rates.gb_per_s),
        "share_of_peak": arrow.floats(rates.share_of_peak),
        "share_of_roofline": arrow.floats(rates.share_of_roof),
        "lost_ns": arrow.floats(lost_ns.round()).cast(pa.int64()),
    }


def pipe_column(pipe: str) -> Column:
    """Its key is as in a kernel table."""
    return Column(pipe.replace(" ", "_") + "_ratio", pipe, SHARE, Message("Busy, of this row's time"))


def pipe_cells(pipes: Readings, digits: int = 3) -> dict[str, pa.Array]:
    return {pipe_column(pipe).key: arrow.floats(pipes[pipe].astype(np.float64).round(digits)) for pipe in pipes.names}


def limited_by_column(words: Text) -> Column:
    return replace(LIMITED_BY, unit=text_with(words.values))


def limit_cells(analyses: Analyses, groups: Ragged) -> tuple[dict[str, pa.Array], list[Column]]:
    """For each group of tasks, what limits most of its time. Its limiter and pipe are those of the tasks so limited."""
    if analyses.bounds is None:
        return {}, []
    tasks, group, limiters = groups.values, groups.owners, analyses.limiters
    time_ns, words = analyses.part.tasks.busy_ns[tasks], limits_in_words(analyses.bounds, limiters, tasks)
    main_words = words.take(_with_most_time(group, time_ns, words.ids)[0])
    cells = {}
    if limiters:
        agrees = words.ids == main_words.ids[group]
        tasks, group, time_ns = tasks[agrees], group[agrees], time_ns[agrees]
        name = limiters.name.take(tasks)
        firsts, alike = _with_most_time(group, time_ns, name.ids, limiters.busiest.ids[tasks])
        ratios = time_weighted_means(limiters.ratio[tasks], alike, time_ns, int(alike.max(initial=-1)) + 1)
        cells = {
            "limiter": arrow.text(name.take(firsts)),
            "busiest_pipe": arrow.text(limiters.busiest.take(tasks[firsts])),
            "busiest_pipe_ratio": arrow.floats(ratios[alike[firsts]].round(3)),
        }
    return cells | {LIMITED_BY.key: arrow.text(main_words)}, [limited_by_column(words)]


def _with_most_time(group: Ints, time_ns: Ints, *keys: Ints) -> tuple[Ints, Ints]:
    """In each group, the first of the like rows that have the most time; and a number that like rows share."""
    alike, firsts = arrow.number_by_first_use(group, *keys)
    order = np.lexsort((-sum_by(alike, time_ns, len(firsts)), group[firsts]))
    return firsts[order[run_starts(group[firsts][order])]], alike


def time_weighted_means(values: Floats, group: Ints, time_ns: Ints, count: int) -> Floats:
    weights = np.where(np.isnan(values), 0, time_ns + 1e-9)
    totals = sum_by(group, weights, count)
    means: Floats = sum_by(group, np.nan_to_num(values) * weights, count) / np.where(totals > 0, totals, np.nan)
    return means


def notes_on_the_device(request: Request) -> list[Note]:
    """Unless the user chose it."""
    return (
        [] if request.hints.device else [Note(NoteKind.ASSUMED, request.part.name, device_sentence(request.efficiency))]
    )
