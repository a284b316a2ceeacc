"""Results as files. Everything is written through `writer`."""
