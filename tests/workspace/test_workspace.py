import codecs
import json
import re

import pytest

from tbdesk.expressions.filtering import matcher
from tbdesk.model.run import Run, Segment
from tbdesk.model.snapshot import SearchStats, Snapshot, Source
from tbdesk.runs.labels import short_labels
from tbdesk.runs.selection import RunSelection
from tbdesk.workspace.settings import Settings, StoredFileError, change_settings, read_settings
from tests.support.places import DATA


def snapshot(times, loading=False):
    runs = [Run(name, name, name, [Segment("", None, 0, time, time, {}, {}, 1, 0, {})]) for name, time in times.items()]
    return Snapshot((Source("/logs", "logs", tuple(runs), (), SearchStats(), loading, False),))


def shown(selection):
    return [entry.run.name for entry in selection.shown]


@pytest.mark.parametrize(
    ("start", "ends"),
    [
        ("a_long_study_of_resnets_on_imagenet_at_night_", ["seed_0", "seed_1"]),
        ("a_long_study_of_resnets_on_cifar_", ["adamw_s0", "adamw_s1", "sgd_s0", "sgd_s1"]),  # Around the limit of 40.
    ],
)
def test_short_names_keep_what_tells_runs_apart(start, ends):
    assert short_labels(tuple(start + end for end in ends)) == {start + end: end for end in ends}


def test_the_newest_fifty_runs_and_any_later_run_are_shown():
    selection, times = RunSelection(), {f"r{n}": -n for n in range(60)}
    selection.update(snapshot(dict.fromkeys(reversed(times), 0), loading=True))
    selection.update(snapshot(times))
    assert (shown(selection), selection.held_back) == (list(times)[:50], 10)
    selection.update(snapshot(times | {"late but old": -999}))
    assert shown(selection) == [*list(times)[:50], "late but old"]
    selection.set_filter("r59")
    assert (shown(selection), selection.held_back) == (["r59"], 0)


def test_colours_stay_with_their_runs():
    selection = RunSelection()
    selection.update(snapshot({"b": 0, "c": 0}))
    selection.tick(["b"], False)
    selection.update(snapshot({"a": 0, "b": 0, "c": 0}))
    assert {entry.run.name: entry.slot for entry in selection.shown} == {"a": 2, "c": 1}


def test_solo_twice_restores_the_selection():
    selection = RunSelection()
    selection.update(snapshot(dict.fromkeys("abc", 0)))
    selection.tick(["c"], False)
    for keys, expected in ((["a"], ["a"]), (["b"], ["b"]), (["b"], ["a", "b"])):
        selection.solo(keys)
        assert shown(selection) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("", 3), ("LOSS", 1), ("loss|acc", 2), ("bs=[8]", 1), ("[8", 1), ("^a.c$", 1), ("zz", 0)]
)
def test_filters(text, expected):
    assert sum(map(matcher(text), ["train/loss", "acc", "lr=0.1,bs=[8]"])) == expected


@pytest.mark.parametrize("change", [bytes, lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n")])
def test_settings_of_version_1_open(tmp_path, change):
    (tmp_path / "s").write_bytes(change((DATA / "settings" / "version-1.json").read_bytes()))
    assert read_settings(str(tmp_path / "s")) == Settings("dark", ("/data/runs/cifar", "/data/läufe"))


def test_keys_from_a_later_release_survive(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{"version": 1, "later": [1], "window": {"later": 2}}')
    change_settings(str(path), lambda settings: settings.with_recent(["/a"]))
    stored = json.loads(path.read_text())
    assert (stored["recent"], stored["later"], stored["window"]["later"]) == (["/a"], [1], 2)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2}', '{"version": 1, "recent": 3}', "[" * 100_000], ids=len)
def test_invalid_settings_raise_an_error_that_names_the_file(tmp_path, text):
    (tmp_path / "s").write_text(text)
    with pytest.raises(StoredFileError, match=re.escape(str(tmp_path))):
        read_settings(str(tmp_path / "s"))
