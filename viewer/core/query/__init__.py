"""SQL over the declared tables, on DuckDB, which is imported only when a query runs."""
