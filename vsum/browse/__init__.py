"""`vsum browse`: a DEST's pages from a small read-only server, with what static pages cannot do."""
