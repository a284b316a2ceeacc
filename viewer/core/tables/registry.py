"""The list of all tables."""

from viewer.core.tables.spec import JobTable, PartTable

TABLES: dict[str, PartTable | JobTable] = {}
