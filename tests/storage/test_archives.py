import gzip
import io
import os
import random
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

import tbdesk as api
from tbdesk.storage import cache, volumes
from tbdesk.storage.local import LocalVolume
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.reading import follow_until
from tests.support.systems import skip_without_gnu_tar

EVENTS = "events.out.tfevents.1.host"
BOMB_SIZE = 128 << 20  # Over the limit, which is 64 MiB plus 200 times the packed size.


def tar_of(files, **attributes):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name).replace(**attributes)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def with_damaged_header(tar, name):
    return wire.flipped(tar, tar.index(name))


def with_damaged_checksum(gzipped):
    return wire.flipped(gzipped, len(gzipped) - 6)


def load(folder, name, data):
    (folder / name).write_bytes(data)
    return api.load(folder / name)


def two_runs(steps=3000):
    return {f"{run}/{EVENTS}": wire.scalars(range(steps)) for run in "ab"}


@pytest.mark.parametrize("name", ["logs.zip", "logs.tar.gz", "logs.tar", "LOGS.TGZ"])
def test_an_archive_reads_like_its_folder(tmp_path, name):
    for part in ("torch_all", "frameworks", "jobs", "minddata/even", "tfdbg/full_tensor", "traces/torch-compute-bound"):
        shutil.copytree(DATA / part, tmp_path / "logs" / part)
    if name.endswith("zip"):
        shutil.make_archive(tmp_path / "logs", "zip", tmp_path, "logs")
    else:
        skip_without_gnu_tar()
        subprocess.run(["tar", "cf" if name.endswith("tar") else "czf", name, "./logs"], cwd=tmp_path, check=True)
    for command in ("info", "trace"):
        packed, plain = (tbdesk(command, tmp_path / source, "--json").stdout for source in (name, "logs"))
        assert len(plain) > 300 and packed.replace(f"{os.sep}{name}", f"{os.sep}logs") == plain


def test_backslashes_and_macos_metadata(tmp_path):
    files = {f"run\\{EVENTS}": wire.scalars([1]), f"__MACOSX/run/._{EVENTS}": b"junk", f"run/._{EVENTS}": b"junk"}
    logs = load(tmp_path, "sent.zip", zip_of(files))
    assert (logs.runs, logs.problems) == (["run"], [])


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_member_names_never_become_paths_on_disk(tmp_path, pack, fresh_settings):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    names = (f"../../{EVENTS}", f"{tmp_path}/{EVENTS}", "x/" * 5000 + EVENTS)
    logs = load(inner, "logs.zip", pack(dict.fromkeys(names, wire.scalars([1]))))
    assert len(logs.runs) == 3 and not [*tmp_path.rglob(EVENTS), *fresh_settings.rglob(EVENTS)]


def test_links_are_not_followed(tmp_path):
    with tarfile.open(tmp_path / "logs.tar", "w") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE):
            info = tarfile.TarInfo(f"{kind.decode()}/{EVENTS}")
            info.type, info.linkname = kind, str(wire.write(tmp_path / "private", wire.scalars([1])))
            archive.addfile(info)
    assert api.load(tmp_path / "logs.tar").runs == []


@pytest.mark.parametrize(
    ("data", "message", "min_points"),
    [
        (lambda: gzip.compress(tar_of(two_runs()))[:-9000], f"b/{EVENTS} is damaged", 4000),
        (lambda: with_damaged_header(tar_of(two_runs()), b"b/events"), "nothing after a/", 3000),
        (lambda: with_damaged_checksum(gzip.compress(tar_of(two_runs()))), "is damaged", 4000),
        (lambda: zip_of(two_runs())[:-9000], "only partly copied", 0),
        (lambda: wire.flipped(zip_of(two_runs(), zipfile.ZIP_STORED), 5000), "Bad CRC", 3000),
        (lambda: zip_of(two_runs(), zipfile.ZIP_BZIP2), "unpack it yourself", 0),
        (lambda: b"<html>Please log in</html>", "nothing in it can be read", 0),
        (lambda: zip_of(two_runs() | {"zeros": bytes(BOMB_SIZE)}), "over 200 times its size", 6000),
        (lambda: gzip.compress(tar_of(two_runs() | {"zeros.pt": bytes(BOMB_SIZE)})), "over 200 times its size", 6000),
        (lambda: tar_of(two_runs() | {"x" * (5 << 20): b""}), "header of over 4 MiB", 6000),
    ],
)
def test_damage_and_bombs_lose_only_what_follows(tmp_path, data, message, min_points):
    logs = load(tmp_path, "logs.zip", data())
    assert message in str(logs.problems) and len(logs.scalars()) >= min_points


def test_the_limit_of_the_cache_holds_and_checkpoints_do_not_count(tmp_path):
    noise = random.Random(0).randbytes(5_000_000)
    with cache.using_limit(3_000_000):
        assert not load(tmp_path, "a.tar", tar_of({"model.pt": noise} | two_runs())).problems
        assert "cache's limit" in str(load(tmp_path, "b.tar", tar_of(two_runs() | {"noise": noise})).problems)


def test_an_archive_is_unpacked_once_and_again_if_the_cache_is_damaged(tmp_path):
    class Unreadable(LocalVolume):
        def open_file(self, path):
            raise PermissionError

    load(tmp_path, "logs.zip", zip_of(two_runs()))
    with volumes.mount(tmp_path, Unreadable()):
        assert len(api.load(tmp_path / "logs.zip").scalars()) == 6000
    largest = max(Path(cache.folder()).glob("*/*"), key=lambda path: path.stat().st_size)
    largest.write_bytes(wire.flipped(largest.read_bytes(), 99))
    logs = api.load(tmp_path / "logs.zip")
    assert (len(logs.scalars()), logs.problems) == (6000, [])


def test_an_archive_that_is_being_copied_opens_once_it_is_complete(tmp_path, opened):
    path = tmp_path / "logs.zip"
    data = zip_of(two_runs())
    path.write_bytes(data[:999])
    session = opened(path)
    assert session.finish().problems
    path.write_bytes(data)
    follow_until(session, lambda snapshot: sum(run.points for run in snapshot.runs) == 6000 and not snapshot.problems)


@pytest.mark.parametrize("kind", ["asyncssh", "mock s3"])
def test_a_remote_archive(serve, kind):
    server = serve(kind)
    (server.folder / "logs.zip").write_bytes(zip_of(two_runs()))
    assert api.load(f"{server.url}/logs.zip").runs == ["a", "b"]


@pytest.mark.parametrize("pack", [tar_of, zip_of, lambda files: gzip.compress(tar_of(files))])
def test_random_damage_gives_data_or_a_message(tmp_path, pack):
    rng = random.Random(0)
    intact = pack(two_runs(5))
    for number in range(150):
        data = intact
        for _ in range(rng.randint(1, 4)):
            data = wire.flipped(data, rng.randrange(min(len(data), 2000)), rng.randrange(8))
        assert "an error in tbdesk" not in str(load(tmp_path, f"{number}.zip", data).problems)


def test_a_member_that_claims_to_be_endless(tmp_path):
    endless = tarfile.TarInfo("weights.pt")
    endless.size = 2**62
    intact = tar_of({EVENTS: wire.scalars(range(3))})[:1024]
    (tmp_path / "a.tar").write_bytes(intact + endless.tobuf(tarfile.GNU_FORMAT))
    done = tbdesk("export", tmp_path / "a.tar", "-o", "-", timeout=60)
    assert done.stdout.count("loss") == 3 and re.search("cut off|unexpected end of data", done.stderr)
