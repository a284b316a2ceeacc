"""One replay across a job's ranks, which are joined at their collectives."""
