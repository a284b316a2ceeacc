"""Takes what is private out of text that is made to be sent: folders, user names and call stacks."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

import msgspec

from viewer.core.storage.paths import absolute, real

_CODE = "py|pyx|pyi|ipynb|c|cc|cpp|cxx|cce|cu|cuh|h|hh|hpp|js|ts|rs|go|java|sh"
_DATA = "so|o|om|json|csv|db|txt|log|gz|zip|tar|bin|pt|pth|ckpt|onnx|safetensors|yaml|yml|ini|npy|npuscope"
_NAME = r"""[^\s/\\"'`<>|;,:=()\[\]{}*]{1,255}"""
_NAME_WITH_SPACES = r"""(?!\s)[^\n/\\"`<>|;:=*]{1,255}(?<!\s)"""
_ROOT = r"(?<![\w./\\)\]>*-])(?:file://|~\w*|\.\.?|[A-Za-z]:|\\)?[/\\](?!/)"
# Where nothing else shows a path to be one, a space ends it.
_PATH = re.compile(
    rf"(?P<file>{_ROOT}(?:{_NAME_WITH_SPACES}[/\\]+){{0,40}}?{_NAME}\.(?:{_CODE}|{_DATA})(?![\w/\\]))"
    rf"|(?P<code>(?<![^\s\"'`<(\[=;,])(?:{_NAME}[/\\]){{1,40}}{_NAME}\.(?:{_CODE})(?![\w/\\]))"
    rf"|(?P<home>(?<![\w./\\])(?:[A-Za-z]:\\|/home/|/Users/)(?:{_NAME_WITH_SPACES}[/\\]+){{1,40}}(?:{_NAME})?)"
    rf"|(?P<other>{_ROOT}(?:{_NAME}[/\\]+){{1,40}}(?:{_NAME})?)"
)
_ONNX_OPERATOR = re.compile(
    r"(Add|Sub|Mul|Div|Pow|Sqrt|Exp|Erf|Neg|Cast|Clip|Where|Equal|Conv|ConvTranspose|Gemm|MatMul|Einsum|Relu|LeakyRelu"
    r"|Gelu|Sigmoid|Tanh|(Log)?Softmax|(Batch|Layer|Instance)Normalization|(Global)?(Average|Max)Pool|Reduce(Mean|Sum|Max)"
    r"|Concat|Split|Slice|Gather|Reshape|Transpose|Flatten|Squeeze|Unsqueeze|Expand|Resize|Pad|Shape|Constant)(_\w+)?"
)
_HOMES = ("home", "Users")
_FRAME = re.compile(r"(\.pyx?|>)\(\d+\): |^<built-in (function|method) |\.py:\d+\)$")
_PRIVATE_KEY = re.compile(
    r"stack|backtrace|traceback|^(code|source|cwd|argv|cmd(line)?|(src_?)?file(_?name)?|user(_?name)?|host_?name)$",
    re.IGNORECASE,
)
_PRIVATE_VALUE = re.compile(rf"\w\.(?:{_CODE})(?:[:(]\d|$)|\w://")


def is_stack_frame(name: str) -> bool:
    """Whether a slice so named is one level of a Python call stack."""
    return bool(_FRAME.search(name))


def without_folders(text: str) -> str:
    """The text with each absolute path, and each path of a source file, cut down to its last name."""
    return _PATH.sub(_last_name, text) if "/" in text or "\\" in text else text


def _last_name(match: re.Match[str]) -> str:
    *folders, last = re.split(r"[/\\]+", match[0].rstrip("/\\"))
    if match["other"] and _ONNX_OPERATOR.fullmatch(last) and not set(folders) & set(_HOMES):
        return match[0]  # a node of an ONNX model, such as /layer1/conv1/Conv
    return "~" if folders and folders[-1] in _HOMES else last


def user_names_in(path: PurePath) -> set[str]:
    """The names in an absolute path that stand for a user: a home folder's, and this user's wherever it occurs."""
    homes = {name for above, name in zip(path.parts, path.parts[1:], strict=False) if above in _HOMES}
    return homes | {Path("~").expanduser().name}.intersection(path.parts)


def without_private_args(args: bytes) -> bytes:
    """A JSON object without the members that hold a call stack, a path or a user. Empty if none is left."""
    try:
        members = msgspec.json.decode(args, type=dict[str, msgspec.Raw])
        kept = {key: raw for key, raw in members.items() if not (_is_private_key(key) or _is_private_json(raw))}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # what cannot be looked into is not sent
        return b""
    return args if len(kept) == len(members) else msgspec.json.encode(kept) if kept else b""


def _is_private_key(key: str) -> bool:
    return bool(_PRIVATE_KEY.search(key)) or _is_private(key)


def _is_private_json(raw: msgspec.Raw) -> bool:
    return bytes(raw)[:1] in b'"[{' and _is_private(msgspec.json.decode(raw))


def _is_private(value: object) -> bool:
    if isinstance(value, dict):
        return any(_is_private_key(key) or _is_private(member) for key, member in value.items())
    if isinstance(value, list):
        return any(map(_is_private, value))
    return isinstance(value, str) and (bool(_PRIVATE_VALUE.search(value)) or without_folders(value) != value)


class Redactor:
    """Rewrites text about the runs at these paths: a path in a run begins at the run, and any other is cut down."""

    def __init__(self, paths: Sequence[Path]) -> None:
        places = list(dict.fromkeys(place for path in paths for place in (real(path), absolute(path))))
        labels = [name for place in places for name in user_names_in(place) if _may_be_a_label(name, place, places)]
        self._aliases = {name: f"user{number}" for number, name in enumerate(dict.fromkeys(labels), 1)}
        ways = [(f"{place.parent}{os.sep}", place.name) for place in (*places, *paths) if place.parent.name]
        folders = (f"{re.escape(above)}(?={re.escape(name)})" for above, name in ways)
        self._above_runs = re.compile(rf"(?<![\w./\\-])(?:{'|'.join(folders)})")

    def __call__(self, text: str) -> str:
        text = self._above_runs.sub("", text)
        text = without_folders(text)
        for name, alias in self._aliases.items():
            text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", alias, text)
        return text


def _may_be_a_label(name: str, place: Path, places: list[Path]) -> bool:
    """A run is called by its folder, or by what tells its path from those of its namesakes."""
    return name == place.name or any(other.name == place.name and name not in other.parts for other in places)
