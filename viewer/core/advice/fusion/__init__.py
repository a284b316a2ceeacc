"""Advice on kernels that one fused kernel could replace, or that need not run in every layer."""
