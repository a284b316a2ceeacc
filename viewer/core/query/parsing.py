"""Finds the tables and columns that a query reads, with DuckDB's own parser."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from viewer.core.messages import Message
from viewer.core.names import encodable
from viewer.core.query.engine import Database, QueryError

_Node = dict[str, Any]
_WORD = re.compile(rb"\w+")
_PIVOTS = {"pivot", "pivot_wider"}
_START_OF_A_QUERY = {"select", "from", "with", *_PIVOTS}


@dataclass(frozen=True)
class Statement:
    """A query, and the names that it reads, in lower case. There may be more than it needs, but never fewer."""

    sql: str
    tables: frozenset[str]
    keys: frozenset[str] | None
    """None if it may read columns that it does not name."""


def parse(database: Database, sql: str, known_tables: Collection[str]) -> Statement:
    """Refuses anything but one statement that only reads."""
    sql = encodable(sql)
    kinds = database.statement_kinds(sql)
    sql, words, count = _tokenised(sql)
    if count != 1:
        raise QueryError(Message("a query is one statement, and this has {count}", count=count))
    is_in_steps = kinds == ["MULTI"] or (len(kinds) > 1 and kinds[-1] == "SELECT")
    if is_in_steps and _START_OF_A_QUERY.intersection(words[:1]) and _PIVOTS.intersection(words):
        # A PIVOT that looks its columns up in the data takes two steps, and DuckDB gives no tree for it.
        return Statement(sql, frozenset(words).intersection(known_tables), None)
    tree = database.syntax_tree(sql)
    nodes = list(_walk(tree, frozenset()))
    if tree["error"] or any(str(node.get("type")).endswith("_QUERY_NODE") for node, _ctes in nodes):
        raise QueryError(Message("a query can only read, as SELECT does"))
    tables = frozenset(name for node, ctes in nodes for name in _tables_named(node, ctes) if name in known_tables)
    return Statement(sql, tables, _keys([node for node, _ctes in nodes], known_tables))


def _tokenised(sql: str) -> tuple[str, list[str], int]:
    """The text without semicolons; its names and keywords in lower case; and how many statements it has."""
    import duckdb

    text, words, count, is_between = bytearray(sql.encode()), [], 0, True
    for start, kind in duckdb.tokenize(sql):
        if text[start : start + 1] == b";":
            text[start], is_between = ord(" "), True
        elif kind.name != "comment":
            count, is_between = count + is_between, False
            if kind.name in ("identifier", "keyword") and (word := _WORD.search(text, start)):
                words.append(word[0].decode().lower())
    return text.decode(), words, count


def _walk(tree: Any, ctes: frozenset[str]) -> Iterator[tuple[_Node, frozenset[str]]]:
    """Every node, with the names that a WITH has taken there."""
    if isinstance(tree, list):
        for item in tree:
            yield from _walk(item, ctes)
    elif isinstance(tree, dict):
        for cte in tree.get("cte_map", {}).get("map", ()):
            yield from _walk(cte["value"], ctes)
            ctes |= {cte["key"].lower()}
        yield tree, ctes
        for field, child in tree.items():
            if field == "right" and tree.get("type") == "RECURSIVE_CTE_NODE":
                yield from _walk(child, ctes | {tree["cte_name"].lower()})
            elif field != "cte_map":
                yield from _walk(child, ctes)


def _tables_named(node: _Node, ctes: frozenset[str]) -> set[str]:
    match node.get("type"):
        case "BASE_TABLE":
            return {node["table_name"].lower()} - (set() if node.get("schema_name") else ctes)
        case "TABLE_FUNCTION":  # such as histogram(tasks, duration_ns)
            return set(re.findall(r"\w+", json.dumps(node["function"]).lower()))
        case "SHOW_REF" if not node.get("query"):
            raise QueryError(Message("SHOW lists nothing here; `npuscope query --tables` and the Query view do"))
    return set()


def _keys(nodes: list[_Node], known_tables: Collection[str]) -> frozenset[str] | None:
    keys: set[str] = set()
    row_names: set[str] = set()
    for node in nodes:
        kind = str(node.get("type"))
        if (
            kind in ("STAR", "POSITIONAL_REFERENCE", "PIVOT")
            or node.get("ref_type") == "NATURAL"
            or (kind in ("BASE_TABLE", "JOIN") and node.get("column_name_alias"))
            or (kind == "TABLE_FUNCTION" and _tables_named(node, frozenset()).intersection(known_tables))
        ):
            return None
        if kind in ("BASE_TABLE", "JOIN"):
            row_names.add((node.get("alias") or node.get("table_name", "")).lower())
        keys.update(name.lower() for name in (*node.get("column_names", ()), *node.get("using_columns", ())))
        if kind == "FUNCTION":  # `name.lower()` is parsed as a function in the schema `name`
            keys.update(node.get(field, "").lower() for field in ("catalog", "schema"))
    last_names = {node["column_names"][-1].lower() for node in nodes if node.get("type") == "COLUMN_REF"}
    receivers = {node.get("schema", "").lower() for node in nodes if node.get("type") == "FUNCTION"}
    reads_whole_rows = (last_names | receivers) & row_names - {""}
    return None if reads_whole_rows else frozenset(keys - {""})
