"""Examining scans from their files: one, a few to compare, or a whole study."""
