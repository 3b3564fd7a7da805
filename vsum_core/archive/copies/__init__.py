"""Which videos of a DEST are the same: identical files, other encodings, and excerpts."""
