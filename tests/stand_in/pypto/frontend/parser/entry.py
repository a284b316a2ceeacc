import json
import os
from pathlib import Path

IN_FORCE = {}
_spent_us = []


def spend(us):
    _spent_us.append(us)


class JitCallableWrapper:
    def __init__(self, function, *, pass_options=None, runtime_options=None, debug_options=None):
        self._function = function
        self._options = {**(pass_options or {}), **(runtime_options or {}), **(debug_options or {})}

    def __call__(self):
        IN_FORCE.update(self._options)
        self._function()
        is_simulated = self._options.get("run_mode") == 1
        if is_simulated or self._options.get("runtime_debug_mode") == 1:
            run = Path(os.environ.get("TILE_FWK_OUTPUT_DIR", "output"), f"output_{self._function.__name__}")
            _write_run(run, is_simulated, sum(_spent_us))
        _spent_us.clear()


def _write_run(run, is_simulated, us):
    """One task, on a clock of 1,800 ticks a microsecond in the simulator and 50 on a device."""
    name = "CostModelSimulationOutput/_simulate.swim.json" if is_simulated else "tilefwk_L1_prof_data.json"
    task = {"taskId": 0, "execStart": 0, "execEnd": round(us * (1800 if is_simulated else 50))}
    (run / name).parent.mkdir(parents=True, exist_ok=True)
    (run / name).write_text(json.dumps([{"blockIdx": 0, "coreType": "AIV", "tasks": [task]}]))


def jit(function=None, **options):
    return JitCallableWrapper(function) if function else lambda function: JitCallableWrapper(function, **options)
