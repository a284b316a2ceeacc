"""Writes synthetic PyTorch traces by running a model in outline."""

import itertools
from contextlib import contextmanager

from tests.builders import analyses_of, span
from tests.core.readers.profiles import kernel, write_trace
from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.markers.labelling import marked_labels

MAIN, AUTOGRAD = 1, 2
_DEVICE_LAG_US = 100_000
"""No kernel runs within the ranges that launched it."""


class Recording:
    """Autograd's links are written as `flows`, as `numbers` or not at all."""

    def __init__(self, links="flows"):
        self.events, self._links, self._clock = [], links, itertools.count(1000, 10)
        self._thread, self._instances = MAIN, {}
        self._sequences = {MAIN: itertools.count(), AUTOGRAD: itertools.count()}

    @contextmanager
    def range(self, name, cat="user_annotation", **args):
        start = next(self._clock)
        yield start
        self.events.append(span(name, start, next(self._clock) - start, self._thread, 100, cat=cat, args=args))

    def launch(self, *names):
        for name in names:
            now = next(self._clock)
            call = span("cudaLaunchKernel", now, 1, self._thread, 100, cat="cuda_runtime", args={"correlation": now})
            self.events += [call, kernel(now, now + _DEVICE_LAG_US, 5, name)]

    def operator(self, name):
        """Launches one kernel. Returns what its backward needs."""
        sequence = next(self._sequences[self._thread])
        with self.range(f"aten::{name}", "cpu_op", **self._numbers(sequence, 0)) as start:
            self.launch(name)
        return name, self._thread, sequence, start

    def forward(self, module, place=()):
        """A module is its class, and then a list of the modules in it. A class alone launches one kernel."""
        kind, children = (module, None) if isinstance(module, str) else module
        of_kind = self._instances.setdefault(kind, {})
        with self.range(f"nn.Module: {kind}_{of_kind.setdefault(place, len(of_kind))}", "python_function"):
            if children is None:
                return [self.operator(kind.lower())]
            return [made for at, child in enumerate(children) for made in self.forward(child, (*place, at))]

    def backward(self, operators):
        for made in reversed(operators):
            with self.node(made):
                self.launch(f"{made[0]}_grad")

    @contextmanager
    def on_autograds_thread(self, name):
        outer, self._thread = self._thread, AUTOGRAD
        with self.range(name, "cpu_op"):
            yield
        self._thread = outer

    @contextmanager
    def node(self, made):
        name, thread, sequence, start = made
        function = f"{name.title()}Backward0"
        with (
            self.on_autograds_thread(f"autograd::engine::evaluate_function: {function}"),
            self.range(function, "cpu_op", **self._numbers(sequence, thread)) as end,
        ):
            yield
        flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": end, "pid": 100, "bp": "e"}
        if self._links == "flows":
            self.events += [
                flow | {"ph": "s", "tid": thread, "ts": start},
                flow | {"ph": "f", "tid": AUTOGRAD, "ts": end},
            ]

    def update(self):
        with self.range("Optimizer.step#AdamW.step"):
            self.launch("adam")

    def labels(self, folder):
        return labels_of(write_trace(folder / "trace.json", self.events))

    def _numbers(self, sequence, thread):
        return {"Sequence number": sequence, "Fwd thread id": thread} if self._links == "numbers" else {}


def labels_of(path):
    analyses = analyses_of(path)
    return marked_labels(analyses.part, analyses.host_calls)


def phases_of(labels):
    """A letter for each task, and `-` where the phase is unknown."""
    return "".join(Phase(phase).name[0] if phase >= 0 else "-" for phase in labels.phase.tolist())
