"""Everything but the window: files go in, one immutable trace and its analyses come out."""
