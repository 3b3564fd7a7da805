"""Running one video: the registry, recipes and their keys, the pipeline, and worker processes."""
