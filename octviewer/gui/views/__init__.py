"""The pictures of a scan."""
