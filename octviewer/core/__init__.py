"""Scans, boundaries and cases: the vocabulary that every other layer shares."""
