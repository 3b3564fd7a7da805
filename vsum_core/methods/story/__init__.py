"""`story`, the default: a keyframe for each scene, none that is flawed, and no scene twice. Start with steps.py."""
