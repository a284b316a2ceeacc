"""Inside a kernel: which set a wait belongs to, what orders its statements, and when each runs."""
