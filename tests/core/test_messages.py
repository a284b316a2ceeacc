import ast
from pathlib import Path
from string import Formatter

import viewer

_MESSAGES_TAKEN = {"_": 1, "N_": 1, "ngettext": 2}


def marked_messages():
    for path in Path(viewer.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _MESSAGES_TAKEN:
                yield path.name, node.args[: _MESSAGES_TAKEN[node.func.id]]


def test_no_marked_message_is_spliced_and_all_arguments_have_names():
    messages = [(name, message) for name, marked in marked_messages() for message in marked]
    assert len(messages) > 200
    assert [name for name, message in messages if isinstance(message, ast.JoinedStr | ast.BinOp)] == []
    texts = [message.value for _, message in messages if isinstance(message, ast.Constant)]
    fields = [field for text in texts for _, field, _, _ in Formatter().parse(text) if field is not None]
    assert [field for field in fields if not field.strip('"').isidentifier()] == []
