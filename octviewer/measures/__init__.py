"""Numbers and maps computed from a scan, as pure functions."""
