"""The hook and the edits, on a stand-in for PyPTO."""

import ast
import os
import subprocess
from pathlib import Path

import pytest

from scripts.prove_search import paste
from viewer.core.autotune import hook
from viewer.core.autotune.hooking import install_hook, read_report
from viewer.core.autotune.pasting import edits_of
from viewer.core.autotune.trial import SettingKind

MERGE_FOUR = ((-2, 1), (-1, 4))


def hooked(command, choice=None, **variables):
    """What the hook reported, and the lines that the command printed."""
    folder = Path(f"hook-{len(list(Path().glob('hook-*')))}").absolute()
    install_hook(folder, choice or {})
    environment = os.environ | variables | {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}"}
    printed = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    assert printed.stderr == ""
    return read_report(folder), printed.stdout.splitlines()


def test_it_is_python_3_8():
    ast.parse(Path(hook.__file__).read_text(), feature_version=(3, 8))


def test_tiles_are_found_however_they_are_called(script):
    command = script("""
        import pypto as p
        from pypto import set_vec_tile_shapes as tile
        tile(4, 512)
        p.set_cube_tile_shapes([16, 16], n=[64, 64], k=(32, 32), enable_split_k=True)
        print(p.IN_FORCE)
    """)
    report, _ = hooked(command)
    vector, cube = report.tunable()
    assert (vector.file, vector.line, vector.given) == (str(Path("kernel.py").absolute()), 3, (4, 512))
    assert (cube.kind, cube.line, cube.given) == (SettingKind.CUBE_TILE, 4, ((16, 16), (32, 32), (64, 64)))
    assert report.pypto_version == "0.2.0"
    _, printed = hooked(command, {vector: (8, 256), cube: ((128, 128), (64, 256), (32, 32))})
    assert printed == [str({"vec": [8, 256], "cube": [[128, 128], [64, 256], [32, 32], True]})]


def test_a_line_is_told_apart_by_its_folder_and_its_value(script):
    for name in ("a/k.py", "b/k.py"):
        script("import pypto\ndef tile(n): pypto.set_vec_tile_shapes(n); print(pypto.IN_FORCE['vec'])", name)
    command = script("import a.k, b.k\nfor _ in range(2): a.k.tile(1), a.k.tile(2), b.k.tile(1)")
    settings = hooked(command)[0].tunable()
    assert [(Path(each.file).parent.name, each.given) for each in settings] == [("a", (1,)), ("a", (2,)), ("b", (1,))]
    assert hooked(command, {settings[0]: (8,)})[1] == ["[8]", "[2]", "[1]"] * 2


def test_a_line_that_a_variable_drives_is_not_pinned(script):
    command = script("""
        import os, pypto
        pypto.set_vec_tile_shapes(int(os.environ.get("ROWS", 1)))
        print(pypto.IN_FORCE["vec"])
    """)
    (tile,) = hooked(command)[0].tunable()
    report, printed = hooked(command, {tile: (8,)}, ROWS="2")
    assert printed == ["[2]"]
    assert report.lacks(tile)


def test_it_reaches_child_processes_and_runs_the_users_sitecustomize(script, monkeypatch):
    script("import builtins; builtins.MINE = 'mine'", "site/sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{Path('site').absolute()}")
    script("import pypto\npypto.set_vec_tile_shapes(1)\nprint(MINE, pypto.IN_FORCE['vec'])", "child.py")
    command = script("import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'])")
    (tile,) = hooked(command)[0].tunable()
    assert hooked(command, {tile: (8,)})[1] == ["mine [8]"]


def test_asking_whether_pypto_is_installed_does_not_lose_the_hook(script):
    command = script("""
        import importlib.util
        assert importlib.util.find_spec("pypto")
        import pypto
        pypto.set_vec_tile_shapes(1)
    """)
    assert len(hooked(command)[0].tunable()) == 1


def test_only_kernels_that_run_have_options_and_a_call_stands_for_its_decorator(script):
    command = script("""
        import pypto
        @pypto.frontend.jit
        def unused(): pass
        @pypto.frontend.jit(pass_options={"cube_nbuffer_setting": {-1: 2}})
        def used():
            pypto.set_pass_options(vec_nbuffer_setting={-1: 8})
        used()
    """)
    assert {(each.kernel, each.name, each.line, each.given) for each in hooked(command)[0].tunable()} == {
        ("used", "cube_nbuffer_setting", 4, ((-1, 2),)),
        ("used", "cube_l1_reuse_setting", 4, None),
        ("used", "stitch_function_max_num", 4, None),
        ("used", "vec_nbuffer_setting", 6, ((-1, 8),)),
    }


@pytest.mark.parametrize(("mode", "debug_mode"), [(0, "1"), (1, "None")])
def test_only_a_run_on_a_device_is_told_to_leave_a_capture(script, mode, debug_mode):
    command = script(f"""
        import pypto
        @pypto.frontend.jit(runtime_options={{"run_mode": {mode}}})
        def kernel(): print(pypto.IN_FORCE.get("runtime_debug_mode"))
        kernel()
    """)
    assert hooked(command)[1] == [debug_mode]


@pytest.mark.parametrize(
    "decorator",
    [
        "pypto.frontend.jit",
        'pypto.frontend.jit(runtime_options={"run_mode": 1})',
        'pypto.frontend.jit(\n    pass_options={"cube_nbuffer_setting": {-1: 2}},\n    debug_options={},\n)',
        "pypto.frontend.jit(pass_options=OPTIONS)",
    ],
)
def test_pasting_the_edits_does_what_the_hook_did(script, decorator):
    command = script(f"""
import pypto
ROWS, OPTIONS = 4, {{"cube_nbuffer_setting": {{-1: 2}}}}
@{decorator}
def kernel():
    '''Its docstring.'''
    pypto.set_pass_options(
        vec_nbuffer_setting={{-1: ROWS}},
    )
    pypto.set_vec_tile_shapes(ROWS, 2 * 256)
    pypto.set_cube_tile_shapes(
        [16, 16], [32, 32], [64, 64], True
    )
    print(sorted(pypto.IN_FORCE.items()))
kernel()
""")
    report, base = hooked(command)
    vector, cube, *options = report.tunable()
    choice = {vector: (8, 512), cube: ((128, 128), (32, 32), (64, 64))}
    choice |= {option: 64 if option.kind is SettingKind.RUNTIME_OPTION else MERGE_FOUR for option in options}
    overridden = hooked(command, choice)[1]
    assert len(choice) == 6
    assert overridden != base
    assert overridden[0].count("{-2: 1, -1: 4}") == 3
    edits = edits_of(choice, report.tunable())
    assert ("pypto.set_vec_tile_shapes(ROWS, 2 * 256)", "pypto.set_vec_tile_shapes(8, 2 * 256)") in [
        (edit.old, edit.new) for edit in edits
    ]
    paste(edit.as_json() for edit in edits)
    assert hooked(command)[1] == overridden


def test_an_option_is_added_inside_a_kernel_whose_decorator_is_made_elsewhere(script):
    command = script("""
        import pypto
        def simulated(): return pypto.frontend.jit(runtime_options={"run_mode": 1})
        @simulated()
        def kernel():
            '''Its docstring.'''
            print(pypto.IN_FORCE.get("vec_nbuffer_setting"))
        kernel()
    """)
    report, _ = hooked(command)
    (option,) = (setting for setting in report.tunable() if setting.name == "vec_nbuffer_setting")
    paste(edit.as_json() for edit in edits_of({option: MERGE_FOUR}, report.tunable()))
    assert hooked(command)[1] == ["{-2: 1, -1: 4}"]
