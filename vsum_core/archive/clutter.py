"""What lies among videos, and looks like one, but is none."""

import re

HEAD_BYTES = 2048

# Where NAS boxes, operating systems and sync tools keep previews, resource forks, deleted files and snapshots.
_HOUSEKEEPING = re.compile(
    r"@eaDir|@Recycle|@Recently-Snapshot|@sharesnap|@sharebin|@tmp|@Transcode|#recycle|#snapshot|\.@__thumb|\.wdmc"
    r"|\.AppleDouble|\.AppleDB|__MACOSX|\.Spotlight-V100|\.fseventsd|\.TemporaryItems|\.DocumentRevisions-V100"
    r"|\$RECYCLE\.BIN|RECYCLER|System Volume Information|Network Trash Folder|\.Trash(es|-\d+)?|\.recycle(bin)?"
    r"|lost\+found|\.thumbnails|[.~]snapshots?|\.zfs|@GMT-[\d.-]+|\.stversions|\.dropbox\.cache",
    re.IGNORECASE,
)
_SHARED_EXTENSION = re.compile(r"\.(ts|mts|mod)$", re.IGNORECASE)  # with TypeScript, Qt, Go, Fortran and tracker music
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_OTHER_STARTS = b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b\x08"  # UTF-16 text, and gzip
_TRACKER_AT, _TRACKERS = 1080, (b"M.K.", b"M!K!", b"FLT4", b"4CHN", b"6CHN", b"8CHN")


def is_housekeeping(folder: str) -> bool:
    return _HOUSEKEEPING.fullmatch(folder.rpartition("/")[2]) is not None


def may_be_other(name: str) -> bool:
    return _SHARED_EXTENSION.search(name) is not None


def is_other(head: bytes) -> bool:
    """Whether a file is known to be something else. One that is merely unreadable may be a damaged video."""
    if head[4:773:192].startswith(b"G" * 4):  # a camera's packets, each after a time stamp that may be anything
        return False
    is_text = bool(head.strip(b"\xff")) and not _CONTROL.search(head)
    return is_text or head.startswith(_OTHER_STARTS) or head.startswith(_TRACKERS, _TRACKER_AT)
