"""Scoring the changes of shot that were found against those that are known."""


def f1(found, known):
    """Each frame that was found counts if it lies in a range of its own. A cut's range is one frame."""
    left = sorted(known, key=lambda ends: ends[1])
    for frame in sorted(found):
        if own := next((ends for ends in left if ends[0] <= frame <= ends[1]), None):
            left.remove(own)
    return 2 * (len(known) - len(left)) / (len(found) + len(known))
