"""Per-sample vectors and measures, one family a file."""
