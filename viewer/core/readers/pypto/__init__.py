"""The output folder of a CANN PyPTO run."""
