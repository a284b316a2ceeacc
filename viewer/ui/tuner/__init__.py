"""The tuner view: a sweep as a table, a heat map and a spread."""
