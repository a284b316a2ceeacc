"""PyTorch's profiler on GPUs and other accelerators."""
