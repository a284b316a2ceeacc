"""The columns of bounds, pipes and rates, which several tables have."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.efficiency.rates import Rates
from viewer.core.analysis.efficiency.wording import device_sentence
from viewer.core.analysis.kernels.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.kernels.limiters import WITHOUT_ONE_PIPE, Limiters
from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import (
    Floats,
    Ints,
    run_starts,
    sum_by,
)
from viewer.core.model.columns import Readings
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
LIMITER_COLUMNS = (
    Column(
        "limiter",
        Message("Limiter"),
        text_with(WITHOUT_ONE_PIPE),
        Message("The pipe that is near full; balanced if two are, and latency if none is"),
    ),
    Column("busiest_pipe", Message("Busiest pipe"), TEXT, Message("The pipe that works for most of the time")),
    Column("busiest_pipe_ratio", Term("Busy", "as a share"), BUSY_SHARE, Message("How busy the busiest pipe is")),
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


def limiter_cells(limiters: Limiters, tasks: Ints, group: Ints, time_ns: Ints) -> dict[str, pa.Array]:
    """For each group, the limiter and busiest pipe that most of its time has, and how busy that pipe was then."""
    name = limiters.name.take(tasks)
    alike, firsts = arrow.number_by_first_use(group, name.ids, limiters.busiest.ids[tasks])
    order = np.lexsort((-sum_by(alike, time_ns, len(firsts)), group[firsts]))
    main = order[run_starts(group[firsts][order])]
    return {
        "limiter": arrow.text(name.take(firsts[main])),
        "busiest_pipe": arrow.text(limiters.busiest.take(tasks[firsts[main]])),
        "busiest_pipe_ratio": arrow.floats(
            time_weighted_means(limiters.ratio[tasks], alike, time_ns, len(firsts))[main].round(3)
        ),
    }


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
