"""The cluster view."""
