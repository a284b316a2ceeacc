"""Where files are: on this machine's disk, in an archive, or on a server. `paths` reaches them all alike."""
