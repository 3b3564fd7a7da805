"""Finding a moment by a sentence or a picture: the index over all views, and the query."""
