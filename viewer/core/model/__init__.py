"""The immutable, columnar trace. An event is a row, and time is int64 nanoseconds."""
