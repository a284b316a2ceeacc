"""A device and shapes, as people name them on the command line or in the API."""

from collections.abc import Mapping

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.devices import device_named
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.errors import RefusalError
from viewer.core.messages import Message

_MOST_NAMED = 5


def hints_for(analyses: Analyses, device: str | None, shapes: Mapping[str, str]) -> UserHints:
    for name in shapes:
        unsized = [workload for workload in analyses.workloads.distinct if workload.takes_a_shape]
        if not any(name in (workload.op_type, workload.key) for workload in unsized):
            types = list(
                dict.fromkeys(
                    workload.op_type for workload in sorted(unsized, key=lambda workload: workload.matmul is None)
                )
            )
            if not types:
                raise RefusalError(Message("no task of the type {name!r} lacks a shape", name=name))
            others = units.listed(types[:_MOST_NAMED], len(types))
            raise RefusalError(
                Message("no task of the type {name!r} lacks a shape; these do: {types}", name=name, types=others)
            )
    return UserHints(device_named(device) if device else None, shapes)
