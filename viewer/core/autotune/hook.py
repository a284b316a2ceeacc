"""Lists and overrides a script's PyPTO settings from inside its own Python, which may be 3.8 and has no npuscope.

Each run gets a copy, as `sitecustomize.py` in a folder at the front of PYTHONPATH. It reads `overrides.json` from that
folder, and each process adds a JSON line to `reports.jsonl` there for everything that it learns. See `hooking.py`.
"""

from __future__ import annotations

import atexit
import functools
import importlib.machinery
import importlib.util
import json
import operator
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from inspect import BoundArguments

OVERRIDES_FILE, REPORTS_FILE = "overrides.json", "reports.jsonl"
_OPTIONS = {
    "pass_options": ("vec_nbuffer_setting", "cube_nbuffer_setting", "cube_l1_reuse_setting"),
    "runtime_options": ("stitch_function_max_num",),
}
_KERNEL_CLASSES = (("pypto.frontend.parser.entry", "JitCallableWrapper"), ("pypto.runtime", "_JIT"))
_SIMULATOR = 1
"""PyPTO's `RunMode.SIM`."""


def _plain(value: Any) -> Any:
    """A tile or an option as lists of numbers. Raises TypeError for anything else, such as a symbolic size."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return sorted(map(_plain, value.items()), key=lambda item: (isinstance(item[0], str), item[0]))
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if hasattr(value, "is_concrete") and value.is_concrete():
        return value.concrete()
    return operator.index(value)


class Hook:
    """One process's overrides and reports. It waits in `sys.meta_path` until PyPTO is imported."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start = Path.cwd()  # a script's name may be relative to it
        self._overrides: dict[str, Any] = dict(json.loads((folder / OVERRIDES_FILE).read_text("utf-8")))
        self._reported: set[str] = set()
        self._kernel = ""
        self._pypto: Any = None
        self._is_finding = False

    def report(self, **fields: Any) -> None:
        line = json.dumps(fields) + "\n"
        if line not in self._reported:
            self._reported.add(line)
            with suppress(OSError), (self._folder / REPORTS_FILE).open("ab", buffering=0) as reports:
                reports.write(line.encode())

    def report_modules(self) -> None:
        """The files of the user's own code, so that a change to any of them is noticed."""
        others = (sys.prefix + "/lib", sys.base_prefix + "/lib", str(self._folder))
        modules = (module for module in list(sys.modules.values()) if type(module) is type(sys))
        files = (vars(module).get("__file__") for module in modules)
        own = [file for file in files if isinstance(file, str) and not file.startswith(others)]
        self.report(modules=[self._absolute(file) for file in own if "-packages/" not in file])

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name != "pypto" or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec is not None and spec.origin is not None:
            load = spec.loader.exec_module

            def load_and_patch(module: Any) -> None:
                load(module)
                if module.__name__ == name:  # a loader may serve other modules too
                    self._patch(module)

            spec.loader.exec_module = load_and_patch
        return spec

    def _patch(self, pypto: Any) -> None:
        self._pypto = pypto
        self.report(version=_version_of(pypto))
        self._wrap("set_vec_tile_shapes", self._change_vector_tile)
        self._wrap("set_cube_tile_shapes", self._change_cube_tile)
        self._wrap("set_pass_options", self._change_pass_options)
        self._wrap("set_options", self._change_option_groups)
        self._wrap("options", self._change_option_groups)
        for module, name in _KERNEL_CLASSES:
            if hasattr(sys.modules.get(module), name):
                self._wrap_kernels(getattr(sys.modules[module], name))

    def _wrap(self, name: str, change: Callable[[BoundArguments, dict[str, Any]], None]) -> None:
        import inspect

        function: Any = getattr(self._pypto, name, None)
        if not callable(function):
            return
        own_files = self._absolute(self._pypto.__file__).replace("__init__.py", "")

        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            caller = sys._getframe(1)
            file = self._absolute(caller.f_code.co_filename)
            if not file.startswith(own_files):
                with suppress(TypeError, ValueError, KeyError):  # PyPTO has its own words for a wrong call
                    call = inspect.signature(function).bind(*arguments, **keywords)
                    change(call, {"call": name, "file": file, "line": caller.f_lineno})
                    arguments, keywords = call.args, call.kwargs
            return function(*arguments, **keywords)

        for module_name, module in list(sys.modules.items()):
            if module_name.partition(".")[0] == "pypto" and vars(module).get(name) is function:
                setattr(module, name, wrapper)

    def _absolute(self, file: str) -> str:
        return os.path.normpath(self._start / file)

    def _override(self, kind: str, name: str, given: Any, site: dict[str, Any]) -> Any:
        """The value to use instead, if there is one for this line when it is given this value."""
        return self._overrides.get(key_of(kind, name, site["file"], site["line"], given))

    def _seen(self, kind: str, name: str, given: Any, site: dict[str, Any]) -> Any:
        """Reports a setting, and gives its override."""
        self.report(setting=dict(site, kind=kind, name=name, given=given, kernel=self._kernel))
        return self._override(kind, name, given, site)

    def _change_vector_tile(self, call: BoundArguments, site: dict[str, Any]) -> None:
        sides = self._seen(site["call"], "", [operator.index(side) for side in _plain(call.args)], site)
        if sides:
            call.arguments.update(call.signature.bind(*sides, **call.kwargs).arguments)

    def _change_cube_tile(self, call: BoundArguments, site: dict[str, Any]) -> None:
        m, k, n, *others = call.arguments
        flags = "".join(f", {name}={call.arguments[name]!r}" for name in others)
        given = [list(_plain(call.arguments[axis])) for axis in (m, k, n)]
        sides = self._seen(site["call"], "", given, dict(site, flags=flags))
        if sides:
            call.arguments.update({m: sides[0], k: sides[1], n: sides[2]})

    def _change_pass_options(self, call: BoundArguments, site: dict[str, Any]) -> None:
        call.arguments.update(call.signature.bind(*call.args, **self._with_overrides(call.kwargs, site)).arguments)

    def _change_option_groups(self, call: BoundArguments, site: dict[str, Any]) -> None:
        for group in _OPTIONS:
            if call.arguments.get(group):
                call.arguments[group] = self._with_overrides(call.arguments[group], site, group)

    def _with_overrides(self, options: dict[str, Any], site: dict[str, Any], group: str = "pass_options") -> Any:
        changed = dict(options)
        for name in _OPTIONS[group]:
            if options.get(name) is not None:
                value = self._seen(group, name, _plain(options[name]), site)
                if value is not None:
                    changed[name] = _as_option(value)
        return changed

    def _wrap_kernels(self, kernel_class: Any) -> None:
        """`jit` itself is left alone, as it reads its caller's variables."""
        import inspect

        initialise, run = kernel_class.__init__, kernel_class.__call__

        @functools.wraps(initialise)
        def initialise_changed(kernel: Any, *arguments: Any, **keywords: Any) -> None:
            call = inspect.signature(initialise).bind(kernel, *arguments, **keywords)
            function = next(filter(inspect.isfunction, call.arguments.values()), None)
            settings = list(self._change_kernel(call, inspect.unwrap(function))) if function else []
            initialise(*call.args, **call.kwargs)
            kernel.npuscope_name, kernel.npuscope_settings = getattr(function, "__name__", ""), settings

        @functools.wraps(run)
        def run_reported(kernel: Any, *arguments: Any, **keywords: Any) -> Any:
            outer, self._kernel = self._kernel, getattr(kernel, "npuscope_name", "")
            if getattr(kernel, "npuscope_settings", None):  # only at first, as later calls may be timed
                while kernel.npuscope_settings:
                    self._seen(*kernel.npuscope_settings.pop(0))
                with suppress(Exception):  # a kernel from the cache on disk would ignore its options
                    self._pypto.set_global_config("pass.enable_binary_cache", False)
            try:
                return run(kernel, *arguments, **keywords)
            finally:
                self._kernel = outer

        kernel_class.__init__, kernel_class.__call__ = initialise_changed, run_reported

    def _change_kernel(self, call: BoundArguments, function: Any) -> Iterator[tuple[str, str, Any, dict[str, Any]]]:
        """Overrides the decorator's options, and yields each one to report if the kernel runs."""
        code, arguments = function.__code__, call.arguments
        site = {"call": "jit", "file": self._absolute(code.co_filename), "line": code.co_firstlineno}
        for group, names in _OPTIONS.items():
            for name in names:
                if group in call.signature.parameters and self._has_option(group, name):
                    with suppress(TypeError):
                        options = arguments.get(group) or {}
                        given = _plain(options.get(name))
                        value = self._override(group, name, given, site)
                        if value is not None:
                            arguments[group] = {**options, name: _as_option(value)}
                        yield group, name, given, site
        debug = arguments.get("debug_options") or {}
        is_silent = not (_is_simulated(arguments.get("runtime_options") or {}) or debug.get("runtime_debug_mode"))
        if is_silent and "debug_options" in call.signature.parameters:
            arguments["debug_options"] = {**debug, "runtime_debug_mode": 1}

    def _has_option(self, group: str, name: str) -> bool:
        """Each version of PyPTO has other options. One that does not say is taken to have them all."""
        try:
            return name in self._pypto.get_current_scope().get_options(group.partition("_")[0])
        except Exception:
            return True


def key_of(kind: str, name: str, file: str, line: int, given: object) -> str:
    return json.dumps([kind, name, file, line, given])


def _as_option(value: Any) -> Any:
    return dict(value) if isinstance(value, list) else value


def _is_simulated(runtime_options: dict[str, Any]) -> bool:
    mode = runtime_options.get("run_mode")
    return not os.environ.get("ASCEND_HOME_PATH") if mode is None else getattr(mode, "value", mode) == _SIMULATOR


def _version_of(pypto: Any) -> str:
    installed = (path.name.split("-")[1] for path in Path(pypto.__file__).parents[1].glob("pypto-*.dist-info"))
    return str(getattr(pypto, "__version__", "") or next(installed, "").replace(".dist", ""))


def _run_hidden_sitecustomize(folder: Path) -> None:
    """Python imports only the first that it finds, which is this one."""
    others = [entry for entry in sys.path if Path(entry) != folder]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    _hook = Hook(Path(__file__).parent)
    _hook.report(loaded=True)
    sys.meta_path.insert(0, _hook)
    atexit.register(_hook.report_modules)
    _run_hidden_sitecustomize(Path(__file__).parent)
