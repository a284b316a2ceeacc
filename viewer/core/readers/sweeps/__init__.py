"""The results of mstuner and of cutlass_profiler."""
