"""Where the time and the memory went: by operator, call, instruction, block or allocation."""
