"""What is written beside the stills: summary.json, and one output format a file."""
