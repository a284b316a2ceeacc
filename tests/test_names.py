"""A class's name is enough to find it."""

import ast
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "viewer"


def test_no_two_classes_share_a_name():
    modules = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                modules[node.name].append(str(path.relative_to(SOURCE)))
    assert "MainWindow" in modules
    assert {name: paths for name, paths in modules.items() if len(paths) > 1} == {}
