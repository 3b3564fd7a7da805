"""Where everything lies in a DEST. No other module spells these paths out."""

import re

SETTINGS = "vsum.toml"
CATALOG = "catalog.parquet"
INDEX = "index.html"  # the archive's page, and within a video's folder that video's
REMARKS = "remarks.js"  # what the pages of videos say that only the whole archive knows
VIDEOS, RUNS, CACHE, COMPARE, SEARCH = "videos", "runs", "cache", "compare", "search"
OWN_FOLDERS = VIDEOS, RUNS, CACHE, COMPARE
COPIES = f"{RUNS}/copies.json"  # what vsum copies last found
HASHES = f"{CACHE}/archive/hashes.parquet"
SHARD = re.compile(rf"{SEARCH}/views-[0-9a-f]{{24}}\.parquet")
STAGING = f"{CACHE}/staging"

# Within a video's folder.
SUMMARY = "summary.json"
STILLS = "keyframes"
STILL = re.compile(rf"{STILLS}/\d+h\d\dm\d\ds\d{{3}}-[0-9a-f]{{10}}\.(jpg|png|webp)")
VIEW_TABLE, VIEWS = "views.parquet", "views"
VIEW = re.compile(STILL.pattern.replace(STILLS, VIEWS))

ARTIFACT = re.compile(
    rf"{CACHE}/(?P<fingerprint>[0-9a-f]{{24}})/(?P<file>(?P<stage>\w+)\.\w+\.[0-9a-f]{{24}}\.parquet)"
)
_RUN = rf"{RUNS}/\d{{8}}T\d{{6}}\.\d{{3}}Z-[0-9a-f]{{6}}"
RECORDS = re.compile(rf"{_RUN}/videos-\d+\.parquet")
SNAPSHOT = re.compile(rf"{_RUN}/snapshot\.parquet")
REPORT = re.compile(rf"{_RUN}/report\.json")


def video_folder(video: str) -> str:
    return f"{VIDEOS}/{video}"


def video_file(video: str, name: str) -> str:
    return f"{VIDEOS}/{video}/{name}"


def split_video_file(path: str) -> tuple[str, str]:
    """The video and the name that `video_file` made a path of."""
    video, _, name = path.removeprefix(f"{VIDEOS}/").rpartition("/")
    owner, _, folder = video.rpartition("/")
    return (owner, f"{folder}/{name}") if owner and folder in (STILLS, VIEWS) else (video, name)


def top_seen_from(video: str) -> str:
    """The DEST, relative to a video's folder."""
    return "../" * (video_folder(video).count("/") + 1)


def still(stamp: str, checksum: str, extension: str) -> str:
    return f"{STILLS}/{stamp}-{checksum}{extension}"


def view(stamp: str, checksum: str) -> str:
    return f"{VIEWS}/{stamp}-{checksum}.jpg"


def shard(key: str) -> str:
    return f"{SEARCH}/views-{key}.parquet"


def compare_page(video: str) -> str:
    return f"{COMPARE}/{video}/{INDEX}"


def compare_overview() -> str:
    return f"{COMPARE}/{INDEX}"


def cache_folder(fingerprint: str) -> str:
    return f"{CACHE}/{fingerprint}"


def artifact_file(stage: str, name: str, key: str) -> str:
    """An artifact's name within its video's cache folder."""
    return f"{stage}.{name}.{key}.parquet"


def receipt(step_id: str) -> str:
    """What an archive-wide step last saw and wrote."""
    return f"{CACHE}/archive/{step_id}.json"


def announcement(video_key: str) -> str:
    """The names of the files that are about to be written to a video's folder, or deleted from it."""
    return f"{CACHE}/announced-{video_key}.json"


def claim(file_key: str) -> str:
    """That an archive-wide step has written a file."""
    return f"{RUNS}/claims/{file_key}"


def records(run: str, number: int) -> str:
    return f"{RUNS}/{run}/videos-{number:05}.parquet"


def snapshot(run: str) -> str:
    return f"{RUNS}/{run}/snapshot.parquet"


def report(run: str) -> str:
    return f"{RUNS}/{run}/report.json"


def is_reserved(path: str) -> bool:
    """Whether a path in a DEST holds the archive's settings, state, cache or pages of videos."""
    return path.partition("/")[0] in (SETTINGS, *OWN_FOLDERS)
