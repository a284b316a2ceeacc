"""The AI Core's clock falls while kernels run."""

import re
from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.kernels.engines import ascend_kernels
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.traits import Engine
from viewer.core.whatif.scenario import Scaling

_DROPPED = 0.95
_NO_TIMELINE = N_("it needs the AI Core Freq counter, which a JSON timeline or a database may have")
_NO_CLOCK = N_("this capture has no samples of the AI Core Freq counter")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    ascend_kernels(context)
    columns, traits, names = context.part.tasks, context.part.traits, context.part.capture.runtime
    clocks = [
        counter for counter in context.part.counters if re.search(names.clock, f"{counter.group}\n{counter.name}")
    ]
    clock = needed(clocks, _NO_CLOCK if len(context.analyses.host_calls) else _NO_TIMELINE)[0]
    time_ns, mhz = (column[clock.value > 0] for column in (clock.time_ns, clock.value))
    needed(len(mhz), _NO_CLOCK)
    tasks = np.flatnonzero(columns.is_work & traits.runs_on(Engine.CUBE, Engine.VECTOR) & (columns.busy_ns > 0))

    def cycles_by(moments_ns: Ints) -> Floats:
        sample = (np.searchsorted(time_ns, moments_ns, "right") - 1).clip(min=0)
        before = np.append(0, np.cumsum(np.diff(time_ns) * mhz[:-1]))[sample]
        cycles: Floats = before + (moments_ns - time_ns[sample]) * mhz[sample]
        return cycles

    mean_mhz = (cycles_by(columns.end_ns[tasks]) - cycles_by(columns.start_ns[tasks])) / columns.duration_ns[tasks]
    if (is_slowed := mean_mhz < _DROPPED * mhz.max()).any():
        slowed, (begin_ns, _end_ns) = tasks[is_slowed], columns.span_ns or (0, 0)
        cause = N_(
            "The clock falls from {most:,.0f} to {least:,.0f} MHz, first at {when}, and slows {time} of kernels."
        )
        when = units.duration(int(columns.start_ns[slowed].min()) - begin_ns)
        how = Message(
            "Look at the chip's temperature and power with npu-smi info. It also slows down after a long idle time."
        )
        yield Suggestion(
            Message(cause, most=mhz.max(), least=mean_mhz.min(), when=when, time=context.time_of(slowed)),
            Fix(Message("Check the chip's cooling and power"), how, "npu-smi info"),
            [Scaling(slowed, mean_mhz[is_slowed] / mhz.max())],
            Message("those kernels speed up with the clock"),
            slowed,
            is_estimated=True,
        )
