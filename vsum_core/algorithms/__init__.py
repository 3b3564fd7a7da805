"""Functions over arrays, which know nothing of files."""
