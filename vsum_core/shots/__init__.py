"""Finding cuts and gradual transitions, to the frame. Start reading at step.py."""
