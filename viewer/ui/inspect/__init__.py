"""Details of the selection, findings and load notes."""
