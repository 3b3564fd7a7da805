"""What can go wrong, sorted by whose fault it is, since that decides what happens next."""

import os
import re
import traceback

_SECRET_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AZURE_STORAGE_ACCOUNT_KEY",
    "AZURE_STORAGE_CLIENT_SECRET",
    "AZURE_STORAGE_CONNECTION_STRING",
    "AZURE_STORAGE_SAS_TOKEN",
    "PREFECT_API_KEY",
)


class VsumError(Exception):
    """A fault with a message that is meant for users."""


class UsageError(VsumError):
    """Nothing can be done: a wrong call, wrong settings, or no videos."""


class NotOurs(UsageError):
    """A file that vsum did not write is in the way. The argument is its location."""

    def __str__(self) -> str:
        return f"{self.args[0]} is not vsum's, and would be overwritten; move it away, or choose another --out"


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


class Refused(StorageError):
    """One file may not be read. That says nothing of the others."""


class OutOfMemory(VsumError):
    """The machine is too small for a video, or too busy. That says nothing against the file."""

    def __str__(self) -> str:
        cause = self.args[0] if self.args else "memory ran out"
        return f"{cause}; the next run tries it again, and may need more memory or fewer --workers"


class Crashed(VsumError):
    """The process that worked on a video died, or was killed for making no progress."""


class StepFailed(VsumError):
    """A step raised what it should not have. The traceback is text, so that it can leave its process."""

    def __init__(self, message: str, traceback: str) -> None:
        super().__init__(message, traceback)
        self.message, self.traceback = message, traceback

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, error: Exception, where: str) -> StepFailed:
        lines = "".join(traceback.format_exception(error))
        return cls(f"{where}: {reason_for(error)}", without_secrets(printable(lines)))


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def without_secrets(text: str) -> str:
    """Blank the credentials that a library or a server may have echoed."""
    text = re.sub(r"(?<=://)[^/\s@]+@", "***@", text)
    text = re.sub(r"(https?://[^\s?]+\?)[^\s'\"]+", r"\1***", text, flags=re.IGNORECASE)  # a query may be a signature
    for name in _SECRET_VARIABLES:
        if len(secret := os.environ.get(name, "")) >= 8:
            text = text.replace(secret, "***")
    return text


def reason_for(error: BaseException) -> str:
    """One line about an error that is safe to log."""
    text = str(error) if isinstance(error, VsumError) else f"{type(error).__name__}: {error}"
    return without_secrets(printable(text))
