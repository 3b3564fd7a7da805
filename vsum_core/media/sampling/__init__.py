"""Sampling coarse to fine: keyframes first, then the frames between two of them where there is reason to look."""
