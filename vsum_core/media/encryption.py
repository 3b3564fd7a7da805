"""Telling that a video is encrypted. Decoded all the same, it would give green or grey pictures."""

import re
from collections.abc import Collection

import av

from vsum_core.storage.store import SourceFile

ENCRYPTED = "it is encrypted (DRM), and vsum cannot decrypt it"

_TAGS = b"encv", b"drmi"  # Common Encryption, and FairPlay
_MATROSKA_KEY, _ASF_KEYS = "enc_key_id", {"ASF_Protection_Type", "encryption"}  # which FFmpeg adds to the metadata
_PROBED_BYTES = 64 << 10
_TRANSPORT_RUN = re.compile(rb"(?:G.{187}){16}|(?:G.{191}){16}", re.DOTALL)
_SCRAMBLED_SECTOR = re.compile(rb"\x00\x00\x01\xba.{10}\x00\x00\x01\xe0..[\x90-\xbf]", re.DOTALL)  # on a DVD


def is_encrypted_file(file: SourceFile, codec_tags: Collection[bytes]) -> bool:
    """Before it is opened, which may fail for this very reason."""
    if codec_tags:
        return any(tag in codec_tags for tag in _TAGS)
    head = file.read_at(0, 4096)
    if head.startswith(b"\x00\x00\x01\xba"):
        return _SCRAMBLED_SECTOR.search(file.read_at(file.size // 3, _PROBED_BYTES)) is not None
    if _TRANSPORT_RUN.match(head) or _TRANSPORT_RUN.match(head, 4):
        runs = _TRANSPORT_RUN.findall(file.read_at(file.size // 3, _PROBED_BYTES))
        controls = b"".join(run[3 :: len(run) // 16] for run in runs)
        return sum(control >= 0x80 for control in controls) > len(controls) / 2
    return False


def is_encrypted_stream(stream: av.VideoStream) -> bool:
    if stream.container.format.name == "asf":
        return not _ASF_KEYS.isdisjoint(stream.container.metadata)
    return _MATROSKA_KEY in stream.metadata
