"""What msprof and the Ascend PyTorch Profiler leave behind."""
