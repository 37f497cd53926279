import os

import pytest

from tbdesk.loading.naming import shortest_endings
from tests.support import wire
from tests.support.reading import snapshot_of
from tests.support.systems import needs_names_as_bytes

LOG = wire.VERSION + wire.scalars(range(3))


def names(*paths):
    return [run.name for run in snapshot_of(*paths).runs]


def test_runs_at_any_depth_in_natural_order(tmp_path):
    for folder in ("run10", "run2/a/b", ".", "Run3"):
        wire.write(tmp_path / folder, LOG)
    runs = snapshot_of(tmp_path).runs
    assert [run.name for run in runs] == [".", "run2/a/b", "Run3", "run10"]
    assert runs[0].label == tmp_path.name


def test_links_loops_and_each_file_once(tmp_path):
    root = tmp_path / "logs"
    file = wire.write(root / "real", LOG)
    wire.write(tmp_path / "elsewhere", LOG)
    wire.write(tmp_path / "sibling", LOG)
    (root / "wandb").mkdir()
    links = {"a_latest": "real", "out": "../elsewhere", "out2": "../elsewhere", "up": "..", "self": "self"}
    for link, target in (links | {"real/loop": "..", "wandb/x.tfevents": file, "gone": "nowhere"}).items():
        (root / link).symlink_to(target)
    (tmp_path / "elsewhere" / "back").symlink_to(root)
    snapshot = snapshot_of(root)
    assert ([(run.name, run.points) for run in snapshot.runs], snapshot.problems) == ([("out", 3), ("real", 3)], ())


def test_a_broken_link_to_a_log_is_a_problem(tmp_path):
    (tmp_path / "x.tfevents").symlink_to("nowhere")
    assert "No such file" in snapshot_of(tmp_path).problems[0].message


def test_what_is_passed_over(tmp_path):
    for folder in (".git/x", "env/lib", "node_modules"):
        wire.write(tmp_path / folder, LOG)
    (tmp_path / "env" / "pyvenv.cfg").touch()
    for name in (".events.out.tfevents.1.host.Ab12Cd", "._a.tfevents", "a.tfevents.profile-empty", "notes.txt"):
        wire.write(tmp_path, LOG, name)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.tfevents")
        assert "pipe" in snapshot_of(tmp_path / "pipe.tfevents").problems[0].message
    (source,) = snapshot_of(tmp_path).sources
    assert (source.datasets, source.search_stats.other_files) == ((), 4)
    assert set(source.search_stats.skipped) == {".git", "env", "node_modules"}
    assert names(tmp_path / ".git") == ["x"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (LOG, ["."]),
        (wire.record(b"") + LOG, ["."]),
        (wire.flipped(LOG, 0), ["."]),
        (wire.record(b"\x0a\x02\x0a\x00") * 3, []),
        (b"some notes\n", []),
        (b"", []),
    ],
    ids=["events", "empty first record", "damaged first record", "data set", "text", "empty"],
)
def test_a_single_file_is_known_by_its_content(tmp_path, data, expected):
    assert names(wire.write(tmp_path, data, "anything.bin")) == expected


def test_several_paths_get_the_shortest_telling_prefix(tmp_path):
    for folder in ("a/runs", "a/runs/x", "b/runs/x", "other/y"):
        wire.write(tmp_path / folder, LOG)
    paths = [tmp_path / "a/runs", tmp_path / "b/runs", tmp_path / "other"]
    assert names(*paths) == ["a/runs", "a/runs/x", "b/runs/x", "other/y"]
    assert names(tmp_path / "other", f"{tmp_path}/other/") == ["y"]
    assert shortest_endings(["/a", "/b/a", "/"]) == ["/a", "b/a", "/"]


def test_overlapping_sources_show_each_file_once(tmp_path):
    wire.write(tmp_path / "all/one", LOG)
    snapshot = snapshot_of(tmp_path / "all", tmp_path / "all/one")
    assert [run.name for run in snapshot.runs] == ["all/one"]
    assert snapshot.sources[1].summary == (("Already open", "1 file", False, ""),)


@needs_names_as_bytes
def test_a_folder_name_that_is_not_utf8(tmp_path):
    wire.write(tmp_path / os.fsdecode(b"caf\xe9"), LOG)
    assert names(tmp_path) == [r"caf\xe9"]
