"""The worked examples of the Query view. docs/querying.md has the same."""

from dataclasses import dataclass

from viewer.core.messages import N_


@dataclass(frozen=True)
class Example:
    title: str
    table: str
    """It is offered for an input that has this table."""
    sql: str


EXAMPLES = (
    Example(
        N_("The longest tasks"),
        "tasks",
        """SELECT run, part, key, name, duration_ns
FROM tasks
ORDER BY duration_ns DESC
LIMIT 20""",
    ),
    Example(
        N_("How much each type's duration varies"),
        "tasks",
        """SELECT type, count(*) AS count, sum(duration_ns) AS total_ns,
    median(duration_ns) AS median_ns, quantile_cont(duration_ns, 0.99) AS p99_ns
FROM tasks
GROUP BY type
ORDER BY total_ns DESC""",
    ),
    Example(
        N_("The longest gaps on a lane"),
        "tasks",
        """SELECT run, part, lane, name AS next_task,
    start_ns - stream_gap_ns AS start_ns, stream_gap_ns AS duration_ns
FROM tasks
WHERE stream_gap_ns > 0
ORDER BY stream_gap_ns DESC
LIMIT 20""",
    ),
    Example(
        N_("What the critical path is made of"),
        "critical_path",
        """SELECT run, part, kind, name, count(*) AS count, sum(duration_ns) AS total_ns
FROM critical_path
GROUP BY ALL
ORDER BY total_ns DESC""",
    ),
    Example(
        N_("The tasks that most others wait for"),
        "edges",
        """SELECT t.run, t.part, t.key, t.name, count(*) AS consumers
FROM tasks t
JOIN edges e ON (e.run, e.part, e.source) = (t.run, t.part, t.key)
GROUP BY ALL
ORDER BY consumers DESC
LIMIT 20""",
    ),
    Example(
        N_("The ranks that the others wait for"),
        "collectives",
        """SELECT run, last_arriver, count(*) AS waits, sum(wait_ns) AS waited_ns
FROM collectives
WHERE wait_ns > 0 AND last_arriver IS NOT NULL
GROUP BY ALL
ORDER BY waited_ns DESC""",
    ),
)
