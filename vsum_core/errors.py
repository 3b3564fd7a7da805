"""What can go wrong, sorted by whose fault it is, since that decides what happens next."""

import os
import re

_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PREFECT_API_KEY")


class VsumError(Exception):
    """A fault with a message that is meant for users."""


class UsageError(VsumError):
    """Nothing can be done: a wrong call, wrong settings, or no videos."""


class BadVideo(VsumError):
    """The file itself is at fault, so trying it again is useless."""


class NoVideo(VsumError):
    """The file is sound but holds no moving picture."""


class Unavailable(VsumError):
    """The video cannot be had just now: it changed, vanished, or lies in cold storage."""


class StorageError(VsumError):
    """The disk or the object store failed."""


class PassingStorageError(StorageError):
    """A storage fault that may be gone in a moment, such as a reset connection."""


class Crashed(VsumError):
    """The process that worked on a video died, or was killed for making no progress."""


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def without_secrets(text: str) -> str:
    """Blank the credentials that a library or a server may have echoed."""
    text = re.sub(r"(?<=://)[^/\s@]+@", "***@", text)
    for name in _SECRET_VARIABLES:
        if len(secret := os.environ.get(name, "")) >= 8:
            text = text.replace(secret, "***")
    return text


def reason_for(error: BaseException) -> str:
    """One line about an error that is safe to log."""
    text = str(error) if isinstance(error, VsumError) else f"{type(error).__name__}: {error}"
    return without_secrets(printable(text))
