"""Files: scans in, cases kept, labels out."""
