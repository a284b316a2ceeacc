"""How the metrics' tables show their columns."""

import pyarrow as pa
import pyarrow.compute as pc

from viewer.core import units
from viewer.core.analysis.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.efficiency_tables import RATIO_SUFFIX
from viewer.core.analysis.host_time import REST_ROWS
from viewer.core.analysis.limiters import WITHOUT_ONE_PIPE
from viewer.core.messages import Message, Term
from viewer.core.whatif.savings import SAVING_COLUMN
from viewer.ui.widgets.cells import Column, translating


def _bound(key: str) -> str:
    return Bound(BOUND_KEYS.index(key)).label


_LIMITER_COLUMNS = (
    Column(
        "limiter",
        Message("Limiter"),
        translating(WITHOUT_ONE_PIPE),
        Message("The pipe that is near full; balanced if two are, and latency if none is"),
    ),
    Column("busiest_pipe_ratio", Term("Busy", "as a share"), "{:.0%}".format, Message("How busy the busiest pipe is")),
)
_RATE_COLUMNS = (
    Column("lost_ns", Message("Time lost"), units.duration, Message("Against the roofline")),
    Column("tflops", "TFLOP/s", units.rate),
    Column("gb_per_s", "GB/s", units.rate, Message("With each operand moved once")),
    Column(
        "share_of_peak",
        Message("Of peak"),
        units.percent,
        Message("Of the cube's peak; without cube work, of the bandwidth"),
    ),
)
SHAPE_COLUMNS = (
    Column("type", Message("Operator"), widest_px=170),
    Column("shape", Message("Shape"), tip=Message("M×N×K for a matmul; otherwise the inputs"), widest_px=190),
    Column("count", Message("Count"), "{:,}".format),
    Column("total_ns", Message("Total"), units.duration),
    *_RATE_COLUMNS,
    *_LIMITER_COLUMNS,
    Column("mean_ns", Message("Mean"), units.duration),
    Column("dtype", Message("Type")),
)
HOT_SPOT_COLUMNS = (
    Column("name", Message("Instruction"), widest_px=220),
    Column("source", Message("Source"), widest_px=360),
    Column("pipe", Message("Pipe")),
    Column("address", Message("Address")),
    Column("count", Message("Count"), "{:,}".format),
    Column(
        "total_ns",
        Message("Total"),
        units.duration,
        Message("Over all cores. Instructions overlap, so this may exceed the span"),
    ),
    Column("mean_ns", Message("Mean"), units.duration),
    Column("on_chain_ns", Message("On the chain"), units.duration, Message("Its time on the critical chain")),
)
OPERATOR_COLUMNS = (
    Column("name", Message("Operator"), widest_px=260),
    Column("count", Message("Count"), "{:,}".format),
    Column(
        "spread_over",
        Message("Executions"),
        "{:,}".format,
        Message("A task that is spread over many cores runs once on each"),
    ),
    Column("total_ns", Message("Total"), units.duration, Message("Time within the selected range")),
    Column("compute_share", Message("Share"), units.percent, Message("Of compute time")),
    Column(SAVING_COLUMN, Message("If 2× as fast"), units.duration, Message("The predicted saving of the whole run")),
    Column("mean_ns", Message("Mean"), units.duration, Message("Of one execution")),
    Column("max_ns", Message("Max"), units.duration),
    *_LIMITER_COLUMNS,
    Column("bound", Message("Bound"), _bound, Message("The bound that most of its time has")),
    Column("input_shapes", Message("Input shapes"), widest_px=240),
    Column(
        "main_shapes",
        Message("Main shapes"),
        tip=Message("The input shapes with the most time, + how many others"),
        widest_px=240,
    ),
    Column(
        "collective_share", Message("Of comm."), units.percent, Message("A collective's share of communication time")
    ),
    Column("kind", Message("Kind")),
    Column("self_ns", Message("Self"), units.duration, Message("Total, less the time of nested tasks")),
    Column("p50_ns", "p50", units.duration),
    Column("p99_ns", "p99", units.duration),
    *(
        Column(f"{name}_share", title, units.percent, Message("Its share of the four components, not of the duration"))
        for name, title in (
            ("memory", Term("Memory", "as a bound")),
            ("communication", Message("Comm")),
            ("mma", "MMA"),
            ("gp", "GP"),
        )
    ),
)


HOST_COLUMNS = (
    Column("name", Message("Name"), translating(REST_ROWS.values()), widest_px=240),
    Column(
        "idle_ns",
        Message("Device idle"),
        units.duration,
        Message("The device ran nothing, and waited for this self time"),
    ),
    Column("self_ns", Message("Self"), units.duration, Message("Total, less the time that other rows have")),
    Column("total_ns", Message("Total"), units.duration, Message("With the calls inside")),
    Column("count", Message("Count"), "{:,}".format),
)


def with_shares_apart(operators: pa.Table) -> pa.Table:
    """Shares of two different wholes would look wrong in one column. Executions show only where they are not tasks."""
    is_compute = pc.equal(operators["share_of"], "compute")
    operators = operators.append_column("compute_share", pc.if_else(is_compute, operators["share"], None))
    if operators["executions"] != operators["count"]:
        operators = operators.append_column("spread_over", operators["executions"])
    return operators.append_column("collective_share", pc.if_else(is_compute, None, operators["share"]))


def pipe_columns(table: pa.Table) -> list[Column]:
    names = [name for name in table.column_names if name.endswith(RATIO_SUFFIX) and name != "busiest_pipe_ratio"]
    return [Column(name, name.removesuffix(RATIO_SUFFIX).replace("_", " "), units.percent) for name in names]


def task_columns(origin_ns: int) -> tuple[Column, ...]:
    ids = {
        "stream": Message("Stream"),
        "task": Message("Task id"),
        "batch": Message("Batch"),
        "subtask": Message("Sub-task"),
        "model": Message("Model"),
        "step": Message("Step"),
    }
    return (
        Column("key", Message("Key")),
        Column("name", Message("Name"), widest_px=260),
        Column("duration_ns", Message("Duration"), units.duration),
        Column("start_ns", Message("Start"), lambda start_ns: units.instant(start_ns - origin_ns)),
        Column("kind", Message("Kind")),
        Column("lane", Message("Lane")),
        Column(
            "replay_slack_ns",
            Message("Slack"),
            units.duration,
            Message("How much longer it could run before the run ends later"),
        ),
        *_LIMITER_COLUMNS,
        Column("bound", Message("Bound"), _bound),
        *_RATE_COLUMNS,
        Column(
            "wait_ns",
            Message("Wait"),
            units.duration,
            Message("Since the end of the previous task anywhere on the device"),
        ),
        Column(
            "stream_gap_ns",
            Message("Stream gap"),
            units.duration,
            Message("Since the end of the previous task on its lane"),
        ),
        Column("type", Message("Type")),
        *(Column(f"{name}_id", title) for name, title in ids.items()),
        Column("input_shapes", Message("Input shapes")),
        Column("output_shapes", Message("Output shapes")),
    )
