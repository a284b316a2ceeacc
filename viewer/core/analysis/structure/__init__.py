"""The model above the kernels: iterations, phases, layers and modules."""
