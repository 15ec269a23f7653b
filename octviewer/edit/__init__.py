"""The correction tools, as pure functions of one B-scan's rows, (boundary, A-scan)."""
