"""Whatever happens to an archive, in whatever order, nothing is lost, and one more run puts it right."""

import json
import os
import random
import shutil
from contextlib import suppress
from itertools import count

import pyarrow.parquet as pq
import pytest

from support.runs import keyframes, outputs, run
from support.videos import write_video
from vsum_core.archive import prune, state
from vsum_core.archive.prune import plan_pruning
from vsum_core.errors import UsageError
from vsum_core.storage.local import LocalStore

NAMES = "a.mp4", "b.mp4", "trips/c.mp4", "trips/day/a.mp4"
SETTINGS = [
    {"method": "uniform", "keyframes": number, "render.formats": formats}
    for number, formats in ((1, "html"), (2, "html csv"), (3, "sheet"))
]


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contents")
    return [write_video(folder / f"{n}.mp4", [(n, 2), (n + 1, 2)], size=(64, 36)).read_bytes() for n in range(5)]


class World:
    """Each public method is something that can happen."""

    def __init__(self, folder, contents, rng):
        self.archive, self.out, self.contents, self.rng = folder / "archive", folder / "out", contents, rng
        self.mine, self.harmed, self.dates = {}, set(), count(10**9)
        self._put(self.archive / "always.mp4", contents[0])
        self._run(SETTINGS[0], save=True)

    def _put(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (date := next(self.dates), date))
        self.mine[path] = content

    def _video(self):
        return self.archive / self.rng.choice(NAMES)

    def _run(self, *settings, **options):
        return run(self.archive, self.out, *settings, **options)

    def add_or_replace(self):
        self._put(self._video(), self.rng.choice(self.contents))

    def damage_video(self):
        self._put(self._video(), self.rng.choice(self.contents)[:500])

    def rename(self):
        if (old := self._video()).exists():
            (new := self._video()).parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)
            self.mine[new] = self.mine.pop(old)

    def delete(self):
        (path := self._video()).unlink(missing_ok=True)
        self.mine.pop(path, None)

    def leave_a_note(self):
        self._put(self.out / self.rng.choice(["", "cache", "runs/x", "videos/a.mp4/keyframes"]) / "mine.jpg", b"mine")

    def harm_output(self):
        files = sorted(path for path in self.out.rglob("*") if path.is_file() and path not in self.mine)
        top = self.rng.choice(["videos", "videos", "runs", "cache", "catalog.parquet", "index.html"])
        if files := [path for path in files if path.relative_to(self.out).parts[0] == top]:
            path = files[int(self.rng.random() * len(files))]
            self.harmed.add(path)
            path.unlink() if self.rng.random() < 0.5 else path.write_bytes(b"")

    def run(self):
        self._run()

    def change_settings(self):
        self._run(self.rng.choice(SETTINGS), save=self.rng.random() < 0.5)

    def prune(self):
        with suppress(UsageError):  # where all records and summaries were harmed
            plan_pruning(str(self.out), gone=self.rng.random() < 0.7).carry_out()

    def kill(self):
        """At some change to the store, after which there is none, as with SIGKILL."""
        changes, last = count(), self.rng.randrange(25)

        def mortal(method):
            def call(store, *arguments, **options):
                if next(changes) >= last:
                    raise Killed
                return method(store, *arguments, **options)

            return call

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            for name in ("write", "delete", "move"):
                patch.setattr(LocalStore, name, mortal(getattr(LocalStore, name)))
            self.rng.choice([self.run, self.change_settings, self.change_settings, self.prune])()


def assert_nothing_is_lost(world):
    assert {path: path.read_bytes() for path in world.mine} == world.mine
    assert {path for path in world.archive.rglob("*") if path.is_file()} <= world.mine.keys()
    for summary in world.out.glob("videos/**/summary.json"):
        if content := summary.read_bytes():
            for still in (summary.parent / each["image"] for each in json.loads(content)["keyframes"]):
                assert still in world.harmed or still.stat().st_size


@pytest.mark.parametrize("seed", range(int(os.environ.get("VSUM_SEEDS", "12"))))
def test_nothing_is_lost_and_a_last_run_gives_what_a_fresh_one_does(tmp_path, contents, monkeypatch, seed):
    monkeypatch.setattr(state, "_FILES_PER_SNAPSHOT", 5)
    world = World(tmp_path, contents, rng := random.Random(seed))
    events = [name for name in vars(World) if not name.startswith("_")] + ["add_or_replace", "rename", "kill"]
    for name in rng.choices(events, k=30):
        print(name)
        getattr(world, name)()
        assert_nothing_is_lost(world)

    # A good summary outlives its video's going bad, and a deleted video's waits for prune.
    for path in [path for path, content in world.mine.items() if len(content) == 500]:
        path.unlink()
        del world.mine[path]
    assert not world._run().failures
    monkeypatch.setattr(prune, "_LONGEST_RUN_S", -1)
    plan_pruning(str(world.out), gone=True, gone_folders=[str(world.archive)]).carry_out()
    assert_nothing_is_lost(world)
    (fresh := tmp_path / "new").mkdir()
    shutil.copy(world.out / "vsum.toml", fresh)
    run(world.archive, fresh)
    assert {name: digest for name, digest in outputs(world.out).items() if "mine" not in name} == outputs(fresh)
    assert keyframes(world.out) == keyframes(fresh)
    assert pq.read_table(world.out / "catalog.parquet") == pq.read_table(fresh / "catalog.parquet")
