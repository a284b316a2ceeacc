"""The `dfx_outputs` folder of a PyPTO 3 run."""
