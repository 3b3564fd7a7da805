"""Taking a video's work and its summary along to its new name."""

from vsum_core.render.summary import Summary
from vsum_core.stages.announcements import announced
from vsum_core.stages.publish import delete_files, listed_by
from vsum_core.steps.source import Former, Source
from vsum_core.storage import layout
from vsum_core.storage.store import Store


def fetch_work(store: Store, source: Source, former: Former) -> None:
    """The stills are copied, since the old summary stands until there is a new one."""
    old, new = layout.cache_folder(former.fingerprint), layout.cache_folder(source.fingerprint)
    for entry in list(store.list(old)) if old != new else ():
        store.move(entry.name, new + entry.name.removeprefix(old))
    stills = list(filter(layout.STILL.fullmatch, former.files)) if former.name != source.name else []
    for name, content in zip(stills, store.read_all(layout.video_file(former.name, n) for n in stills), strict=True):
        if content:
            store.write(layout.video_file(source.name, name), content)


def retire(store: Store, source: Source, former: Former) -> None:
    if former.name != source.name:
        summary = Summary.load(store, former.name)
        listed = listed_by(summary) if summary else set()
        delete_files(store, former.name, {*former.files, *listed, *announced(store, former.name)})
