"""Rebuilds a damaged JSON document from those of its records that are sound.

Damage upsets every quote and bracket after it, so they cannot say where to go on. The schema can: an object goes on at
its next known key, and a list at the next item that opens as its sound items do, such as `{"task_id"`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import msgspec
import numpy as np

from viewer.core.progress import checkpoint
from viewer.core.readers.json_scan import UnfinishedError, brackets, mended, value_end

_NOT_SPACE = re.compile(rb"\S|\Z")
_NOT_SEPARATOR = re.compile(rb"[^,\s]|\Z")
_NO_COMMA = re.compile(rb'[^,\s]\s*["\[{]')
_KEY = re.compile(rb'"([^"]*)"\s*:\s*')
_FIRST_KEY = re.compile(rb'\{\s*("[^"]*")')
_AFTER_A_VALUE = re.compile(rb'\s*([,{}\[\]"\0\x1a]|\Z)')
_END_OF_A_MEMBER = re.compile(rb'\]\s*(\}|,\s*"|\Z)')
_END_OF_AN_ITEM = re.compile(rb"\]\s*(\]|,\s*\[|\Z)")
_END_OF_THE_ROOT = re.compile(rb"[\]}][\s\0\x1a]*\Z")


class _Found(NamedTuple):
    text: bytes | None
    """None if nothing of it can be used."""
    end: int | None
    """None if the damage hides it."""


class DocumentSalvage:
    """Recovers a damaged document. `depth` is what is still to go: 0 at a record, which is kept whole or not at all."""

    def __init__(self, text: bytes) -> None:
        self.lost: list[int] = []
        """An offset for each record that was left out."""
        self.gaps: list[int] = []
        self.mended: list[int] = []
        self.is_cut_short = False
        self._text = text

    def document(self, schema: Any, depth: int) -> bytes | None:
        """Text that fits the schema. None if damage has left no record."""
        sound, end = self._value(self._next(_NOT_SPACE, 0), schema, depth, _END_OF_THE_ROOT)
        if end is not None and self._text[end:].strip(b" \t\r\n\x1a"):
            self.gaps.append(end)
        is_all_there = not (self.lost or self.gaps or self.is_cut_short)
        return sound if sound and (is_all_there or _count_records(sound, depth)) else None

    def _value(self, start: int, schema: Any, depth: int, list_end: re.Pattern[bytes]) -> _Found:
        checkpoint()
        end = None
        with suppress(UnfinishedError):
            end = value_end(self._text, start)
        end = end if end and _AFTER_A_VALUE.match(self._text, end) else None  # or a stray byte ended it early
        if end and any(self._is_stray_bracket(end - 1, item_type, list_end) for item_type in _item_types(schema)):
            end = None
        if end:
            if _fits(text := self._text[start:end], schema):
                return _Found(text, end)
            if _fits(text := mended(text), schema):
                self.mended.append(start)
                return _Found(text, end)

        opener = self._text[start : start + 1]
        if not depth and _is_list_of_records(schema):  # such as one thread's, which lie deeper than the others
            depth = 1
        for option in _options(schema) if depth else ():
            if opener == b"[" and get_origin(option) is list:
                return self._list(start, get_args(option)[0], depth - 1, list_end)
            if opener == b"{" and (fields := _fields(option)):
                text, end = self._object(start, fields, depth - 1, is_root=list_end is _END_OF_THE_ROOT)
                if _fits(text, schema):
                    return _Found(text, end)
                self.lost += [start] * _count_records(text, depth)
        return _Found(None, end)

    def _list(self, start: int, item_type: Any, depth: int, list_end: re.Pattern[bytes]) -> _Found:
        items: list[bytes] = []
        at, item_start = start + 1, None
        while (at := self._past_separators(at, needs_comma=bool(items))) < len(self._text):
            if list_end.match(self._text, at):
                return _Found(b"[%b]" % b",".join(items), at + 1)
            if self._is_stray_bracket(at, item_type, list_end):
                self.mended.append(at)
                at += 1
                continue
            item, end = self._value(at, item_type, depth, _END_OF_AN_ITEM)
            if item is not None:
                items.append(item)
            elif not self._breaks_off_in(at):
                (self.gaps if depth else self.lost).append(at)
            if end is None or (item is None and self._text.startswith(b"[", at)):  # unclosed, it takes in its siblings
                item_start = item_start or self._item_start(start, item_type)
                found = item_start.search(self._text, at + 1)
                if found is None or found["another_list"]:
                    break
                end = found.start("item")
            at = end
        self.is_cut_short |= at == len(self._text)
        return _Found(b"[%b]" % b",".join(items), None)

    def _object(self, start: int, fields: dict[bytes, Any], depth: int, is_root: bool) -> tuple[bytes, int | None]:
        members: dict[bytes, bytes] = {}
        known_key = re.compile(rb'"(%b)"\s*:' % b"|".join(map(re.escape, fields)))
        at, end = start + 1, None
        while (at := self._past_separators(at, needs_comma=bool(members))) < len(self._text):
            if _END_OF_THE_ROOT.match(self._text, at) if is_root else self._text.startswith(b"}", at):
                end = at + 1
                break
            value, resume_at = None, None
            if key := _KEY.match(self._text, at):
                if key[1] in members:  # it is the next object's, so this one's end is lost
                    break
                value, resume_at = self._value(key.end(), fields.get(key[1], msgspec.Raw), depth, _END_OF_A_MEMBER)
            if key and value is not None:
                members[key[1]] = value
            elif not self._breaks_off_in(key.end() if key else at):
                self.gaps.append(at)
            if resume_at is None:
                keys = known_key.finditer(self._text, at + 1)
                following = next((key for key in keys if key[1] not in members or not is_root), None)
                if following is None or following[1] in members:
                    break
                resume_at = following.start()
            at = resume_at
        self.is_cut_short |= at == len(self._text)
        return b"{%b}" % b",".join(b'"%b":%b' % member for member in members.items() if member[0] in fields), end

    def _is_stray_bracket(self, at: int, item_type: Any, list_end: re.Pattern[bytes]) -> bool:
        """It would close the list, but a sound item follows."""
        if not self._text.startswith(b"]", at) or list_end.match(self._text, at):
            return False
        return self._is_sound_item(self._next(_NOT_SEPARATOR, at + 1), item_type)

    def _is_sound_item(self, start: int, item_type: Any) -> bool:
        try:
            text = self._text[start : value_end(self._text, start) or 0]
        except UnfinishedError:
            return False
        if not _fits(text, item_type):
            return False
        if text.startswith(b"{"):  # any object fits a record whose fields are all optional
            keys = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            return not _field_names(item_type).isdisjoint(map(str.encode, keys))
        return text.startswith(b"[")

    def _item_start(self, list_start: int, item_type: Any) -> re.Pattern[bytes]:
        """Finds the next item, or the first of a later list of the same kind."""
        opening = rb"\["
        if fields := _field_names(item_type):
            opening = rb"\{\s*" + re.escape(next(self._first_keys(list_start, item_type, fields), b'"'))
        return re.compile(rb"(?:(?P<another_list>(?::|(?<!:)\[|\],)\s*\[)|[^:\[\s])\s*(?P<item>%b)" % opening)

    def _first_keys(self, start: int, item_type: Any, fields: set[bytes]) -> Iterator[bytes]:
        """Of the sound items from here on."""
        for match in _FIRST_KEY.finditer(self._text, start):
            if match[1][1:-1] in fields or self._is_sound_item(match.start(), item_type):
                yield match[1]

    def _breaks_off_in(self, start: int) -> bool:
        try:
            value_end(self._text, start)
        except UnfinishedError:
            self.is_cut_short = True
            return True
        return False

    def _past_separators(self, at: int, needs_comma: bool) -> int:
        end = self._next(_NOT_SEPARATOR, at)
        if needs_comma and _NO_COMMA.match(self._text, at - 1):
            self.mended.append(at)
        return end

    def _next(self, pattern: re.Pattern[bytes], start: int) -> int:
        match = pattern.search(self._text, start)
        return match.start() if match else start


def _fits(text: bytes, schema: Any) -> bool:
    try:
        msgspec.json.decode(text, type=schema, strict=False)
    except msgspec.DecodeError:
        return False
    return True


def _options(schema: Any) -> list[Any]:
    """The plain types that it allows."""
    if get_origin(schema) is Annotated:
        return _options(get_args(schema)[0])
    if get_origin(schema) in (Union, UnionType):
        return [option for member in get_args(schema) for option in _options(member)]
    return [schema]


def _item_types(schema: Any) -> list[Any]:
    return [get_args(option)[0] for option in _options(schema) if get_origin(option) is list]


def _field_names(schema: Any) -> set[bytes]:
    return {name for option in _options(schema) for name in _fields(option)}


def _is_list_of_records(schema: Any) -> bool:
    return get_origin(schema) is list and _is_struct(get_args(schema)[0])


def _is_struct(schema: Any) -> bool:
    return not get_origin(schema) and isinstance(schema, type) and issubclass(schema, msgspec.Struct)


def _fields(schema: Any) -> dict[bytes, Any]:
    if not _is_struct(schema) or schema.__struct_config__.array_like:  # that is written as a list, with no keys
        return {}
    return {field.encode_name.encode(): field.type for field in msgspec.structs.fields(schema)}


def _count_records(text: bytes, depth: int) -> int:
    depths = brackets(text)[1]
    return int(((depths == depth + 1) & (np.diff(depths, prepend=0) > 0)).sum())
