"""The words that a query is written with, for an editor to offer."""

import re
from collections.abc import Mapping, Sequence

_KEYWORDS = """ALL AND ANTI AS ASC ASOF BETWEEN BY CASE CAST CROSS DESC DESCRIBE DISTINCT ELSE END EXCEPT EXCLUDE EXISTS
    FALSE FILTER FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT IS JOIN LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER
    OVER PARTITION PIVOT QUALIFY RECURSIVE RIGHT SELECT SEMI SUMMARIZE THEN TRUE UNION USING WHEN WHERE WINDOW WITH"""
KEYWORDS = frozenset(_KEYWORDS.split())
_FUNCTIONS = """abs any_value arg_max arg_min avg coalesce contains count greatest lag lead least list max median min
    quantile_cont rank regexp_extract regexp_matches round row_number starts_with stddev string_agg sum"""


def spelled(name: str) -> str:
    """In quotes if it needs them, as `group` does."""
    is_plain = name.isidentifier() and name.upper() not in KEYWORDS
    return name if is_plain else '"{}"'.format(name.replace('"', '""'))


def completions(start: str, sql: str, columns_by_table: Mapping[str, Sequence[str]]) -> list[str]:
    """Keywords, tables, columns and functions that begin so. Once the query names a table, only its columns count."""
    named = set(re.findall(r"\w+", sql.lower())).intersection(columns_by_table) or columns_by_table
    columns = sorted({column for table in named for column in columns_by_table[table]})
    words = {keyword: keyword for keyword in sorted(KEYWORDS)}
    names = {spelled(name): name for name in (*columns_by_table, *columns, *_FUNCTIONS.split())}
    candidates = words | names if start.isupper() else names | words
    return [text for text, word in candidates.items() if word.lower().startswith(start.lower())]
