"""Links and first names in archives, as tar and zip write them."""

import gzip
import io
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import tbdesk as api
from tbdesk.storage import cache
from tests.support import wire
from tests.support.places import DATA
from tests.support.systems import skip_without_gnu_tar

EVENTS = "events.out.tfevents.1.host"
each_compression = pytest.mark.parametrize("name", ["x.tar", "x.tgz", "x.tar.bz2", "x.tar.xz"])


def log_at(folder, name, steps=3):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(wire.scalars(range(steps)))
    return folder / name


def link_at(folder, name, target, make=os.link):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    make(target, folder / name)


def tar(folder, *arguments):
    skip_without_gnu_tar()
    subprocess.run(["tar", *arguments], cwd=folder, check=True)


def points_of(path):
    """Returns the number of points of each run, and the problems as one text."""
    logs = api.load(path)
    return dict(logs.scalars().run.value_counts()), " ".join(map(str, logs.problems))


def tar_by_hand(path, members):
    """Takes names, each with its data or the target of its hard link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, contents in members:
            info = tarfile.TarInfo(name)
            if isinstance(contents, str):
                info.type, info.linkname = tarfile.LNKTYPE, contents
                archive.addfile(info)
            else:
                info.size = len(contents)
                archive.addfile(info, io.BytesIO(contents))
    path.write_bytes(gzip.compress(buffer.getvalue(), 1))
    return path


@pytest.mark.parametrize(
    ("name", "runs"),
    [("two-runs.tgz", ["out/a", "out/b"]), ("followed-links.tgz", ["w/z"]), ("named-pk.tar", ["PKU-run"])],
)
def test_samples(name, runs):
    assert points_of(DATA / "archives" / name) == (dict.fromkeys(runs, 2), "")


@each_compression
def test_each_hard_link_is_a_file(tmp_path, name):
    long_name = "a" * 150
    first = log_at(tmp_path, f"{long_name}/{EVENTS}")
    for run in "bc":
        link_at(tmp_path, f"{run}/{EVENTS}", first)
    tar(tmp_path, "caf", name, f"./{long_name}", "b", "c", "b")
    assert points_of(tmp_path / name) == ({long_name: 3, "b": 3, "c": 3}, "")


@each_compression
@pytest.mark.parametrize("flags", ["caf", "chaf"])
def test_a_link_to_a_skipped_file_is_read_again_after_the_cache_is_cleared(tmp_path, name, flags):
    log_at(tmp_path, f"wandb/run-1/{EVENTS}")
    link_at(tmp_path, f"z/{EVENTS}", f"../wandb/run-1/{EVENTS}", os.symlink)
    tar(tmp_path, flags, name, "wandb", "z")
    assert points_of(tmp_path / name) == ({"z": 3}, "")
    for item in Path(cache.folder()).glob("*/*"):
        if b"brain.Event" in item.read_bytes() or b"loss" in item.read_bytes():
            item.unlink()
    assert points_of(tmp_path / name) == ({"z": 3}, "")


def test_a_hard_link_keeps_its_data_when_a_newer_file_is_appended(tmp_path):
    first = log_at(tmp_path, f"a/{EVENTS}")
    link_at(tmp_path, f"b/{EVENTS}", first)
    tar(tmp_path, "cf", "x.tar", "a", "b")
    first.unlink()
    log_at(tmp_path, f"a/{EVENTS}", steps=5)
    tar(tmp_path, "rf", "x.tar", "a")
    assert points_of(tmp_path / "x.tar") == ({"a": 5, "b": 3}, "")


def test_a_hard_link_to_a_deleted_member_is_a_problem_until_the_member_is_appended(tmp_path):
    link_at(tmp_path, f"b/{EVENTS}", log_at(tmp_path, f"a/{EVENTS}"))
    tar(tmp_path, "cf", "x.tar", "a", "b")
    tar(tmp_path, "--delete", "-f", "x.tar", f"a/{EVENTS}")
    points, problems = points_of(tmp_path / "x.tar")
    assert not points and f"b/{EVENTS} is a hard link to a/{EVENTS}, which is not a file in the archive" in problems
    shutil.copy(tmp_path / "x.tar", tmp_path / "y.tar")
    tar(tmp_path, "rf", "y.tar", "a")
    assert points_of(tmp_path / "y.tar") == ({"a": 3, "b": 3}, "")


def test_long_chains_and_circles_of_hard_links(tmp_path):
    chain = [(f"{number}.pt", f"{number + 1}.pt") for number in range(2000)]
    members = [(f"a/{EVENTS}", "0.pt"), *chain, ("2000.pt", wire.scalars(range(3))), ("p", "q"), ("q", "p")]
    points, problems = points_of(tar_by_hand(tmp_path / "x.tgz", members))
    assert points == {"a": 3} and "p is a hard link to q" in problems


def test_hard_links_count_towards_the_unpacked_size(tmp_path):
    links = [(f"{number}.py", "0.py") for number in range(1, 200)]
    members = [(f"a/{EVENTS}", wire.scalars(range(3))), ("0.py", bytes(1 << 20)), *links]
    points, problems = points_of(tar_by_hand(tmp_path / "x.tgz", members))
    assert points == {"a": 3} and "over 200 times its size" in problems


def test_the_limit_of_the_cache_holds_for_a_skipped_target_but_a_linked_checkpoint_does_not_count(tmp_path):
    log_at(tmp_path, f"a/{EVENTS}")
    (tmp_path / "model.pt").write_bytes(os.urandom(3_000_000))
    link_at(tmp_path, "latest", "model.pt", os.symlink)
    tar(tmp_path, "cf", "x.tar", "a", "model.pt", "latest")
    tar(tmp_path, "chf", "y.tar", "a", "model.pt", "latest")
    with cache.using_limit(2_000_000):
        assert points_of(tmp_path / "x.tar") == ({"a": 3}, "")
        assert "cache's limit" in points_of(tmp_path / "y.tar")[1]


@pytest.mark.parametrize("command", [("tar", "czf", "logs.tgz"), ("zip", "-qry", "logs.zip")])
def test_symbolic_links_read_as_in_the_folder(tmp_path, command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    logs = tmp_path / "logs"
    log_at(logs, f"a/{EVENTS}")
    log_at(logs, "store/4f2a", steps=5)
    targets = {"latest": "a", f"again/{EVENTS}": f"../a/{EVENTS}", "store/x": "4f2a", f"b/{EVENTS}": "../store/x"}
    for name, target in targets.items():
        link_at(logs, name, target, os.symlink)
    subprocess.run([*command, "logs"], cwd=tmp_path, check=True)
    assert points_of(tmp_path / command[2]) == points_of(logs) == ({"a": 3, "b": 5}, "")


@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_symbolic_link_never_leaves_the_archive(tmp_path, is_absolute):
    private = log_at(tmp_path, "private")
    link_at(tmp_path, f"in/a/{EVENTS}", private if is_absolute else "../../private", os.symlink)
    tar(tmp_path / "in", "cf", "x.tar", "a")
    points, problems = points_of(tmp_path / "in/x.tar")
    assert not points and "not in the archive; `tar -h`" in problems


@pytest.mark.parametrize("style", ["gnu", "ustar", "pax"])
@pytest.mark.parametrize("first", ["PKU", "PK00", "PK\x03\x04", "BZh91AY&SY", "P*M\x18"])
def test_a_first_name_that_begins_like_a_signature(tmp_path, first, style):
    skip_without_gnu_tar()
    log_at(tmp_path, f"{first}/{EVENTS}")
    tar(tmp_path, f"--format={style}", "-cf", "x.tar", first)
    points, problems = points_of(tmp_path / "x.tar")
    assert (list(points.values()), problems) == ([3], "")
