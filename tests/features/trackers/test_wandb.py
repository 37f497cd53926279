"""W&B logs: the real writers' files, and what a log can hold."""

import json
import math
import shutil

import pytest

import tbdesk
from tbdesk.features.trackers.model import system_metrics_of
from tbdesk.model.run import Kind
from tests.support import commands, media, wire
from tests.support import wandb_logs as logs
from tests.support.expected import output_of
from tests.support.places import DATA
from tests.support.reading import only_run, snapshot_of

CASES = sorted(path.name for path in (DATA / "trackers").glob("wandb-*"))


def points(loaded, run, tag):
    frame = loaded.scalars()
    frame = frame[(frame["run"] == run) & (frame["tag"] == tag)]
    return [
        [step, value if math.isfinite(value) else str(value)]
        for step, value in zip(frame["step"], frame["value"], strict=True)
    ]


@pytest.mark.parametrize("case", CASES)
def test_what_the_real_writers_logged(case, tmp_path):
    folder = shutil.copytree(DATA / "trackers" / case, tmp_path / case)
    for path in folder.rglob("*.wandb"):
        logs.make_old(path)
    expected = json.loads((folder / "expected.json").read_text())["runs"]
    loaded = tbdesk.load(folder)
    runs = {run.name.rpartition("/")[2]: run for run in snapshot_of(folder).runs}
    assert runs.keys() == expected.keys()
    for name, run in runs.items():
        wanted = expected[name]
        assert run.name == wanted.get("event_files", f"wandb/{name}")
        assert run.hparams == wanted["hparams"]
        tracked = run.tracked
        assert (tracked.id, tracked.state) == (wanted["id"], wanted["state"])
        assert (tracked.group, list(tracked.tags)) == (wanted.get("group", ""), wanted.get("tags", []))
        assert run.scalar_tags == wanted["scalars"].keys()
        for tag, series in wanted["scalars"].items():
            found = points(loaded, run.name, tag)
            assert (len(found), found[0], found[-1]) == (series["count"], series["first"], series["last"])
            assert [point for point in found if isinstance(point[1], str)] == series.get("not_finite", [])
            assert run.segments[0].x_tags.get(tag) == series.get("axis", {}).get("key")
        for tag, logged in wanted.get("media", {}).items():
            if logged["kind"] == "table":
                assert any(f"“{tag}”" in note for note in loaded.notes)
            else:
                read = loaded.histograms if logged["kind"] == "histogram" else loaded.images
                assert read(runs=name, tags=tag)["step"].unique().tolist() == logged["steps"]
        if "stdout" in wanted:
            assert loaded.text(runs=name, tags="stdout")["text"].tolist() == ["\n".join(wanted["stdout"])]
            assert "proc.memory.rssMB" in system_metrics_of(run)[0].readings
    killed = sorted(run["id"] for run in expected.values() if "rows_logged" in run)
    assert [problem.path[-14:-6] for problem in loaded.problems] == killed
    assert all("was killed" in problem.message for problem in loaded.problems)


def test_a_log_without_its_event_files_has_their_steps():
    loaded = tbdesk.load(DATA / "trackers/wandb-sync-tensorboard/wandb")
    assert [step for step, _ in points(loaded, "baseline", "train/loss")] == list(range(0, 100, 10))
    assert set(loaded.scalars()["tag"]) == {"train/loss", "train/accuracy"}


@pytest.mark.parametrize("is_split", [True, False])
def test_nested_values_and_media(tmp_path, is_split):
    values = {
        "a": {"b": 1, "c": {"d": 2.5, "text": "x"}},
        "flag": True,
        "huge": 10**400,
        "p": {"h": {"_type": "histogram", "bins": [0, 1, 3], "values": [4, 5]}},
        "image": {"width": 3, "path": "media/images/a.png", "_type": "image-file"},
    }
    path = logs.write(tmp_path, [logs.start("a"), logs.row(7, values, is_split), logs.finish()])
    wire.write(path.parent / "files/media/images", media.png(), "a.png")
    loaded = tbdesk.load(tmp_path)
    assert dict(loaded.scalars()[["tag", "value"]].values) == {"a.b": 1, "a.c.d": 2.5, "huge": math.inf}
    assert loaded.histograms()[["tag", "step", "left", "right", "count"]].values.tolist() == [
        ["p.h", 7, 0, 1, 4],
        ["p.h", 7, 1, 3, 5],
    ]
    assert loaded.images()["data"].tolist() == [media.png()]
    assert loaded.problems == [] and "“a.c.text”, “flag” are left out" in loaded.notes[0]


@pytest.mark.parametrize(
    "place", ["../../../secret.png", "{top}/secret.png", "link.png", "up/secret.png", "..\\..\\..\\secret.png"]
)
def test_an_image_is_never_read_from_outside_the_run(tmp_path, place):
    image = {"_type": "image-file", "path": place.format(top=tmp_path)}
    files = logs.write(tmp_path, [logs.row(0, {"a": image}), logs.finish()]).parent / "files"
    files.mkdir()
    (tmp_path / "secret.png").write_bytes(media.png())
    (files / "link.png").symlink_to(tmp_path / "secret.png")
    (files / "up").symlink_to(tmp_path)
    loaded = tbdesk.load(tmp_path / "wandb")
    assert loaded.images().empty
    assert "leads outside" in loaded.problems[0].message


def test_later_records_change_the_config_and_the_name(tmp_path):
    change = wire.field(5, logs.items(1, {"net": {"depth": 3}}) + logs.items(2, {"old": None}))
    records = [logs.start("first", {"net": {"depth": 2, "width": 8}, "old": 1, "_wandb": {"a": 1}}), change]
    run = only_run(logs.write(tmp_path, [*records, logs.start("second", tags=["t"])]))
    assert (run.name, run.hparams, run.tracked.tags) == ("second", {"net.depth": 3, "net.width": 8}, ("t",))


def test_a_metric_takes_its_own_axis_or_that_of_the_longest_pattern(tmp_path):
    definitions = {"val/b": "tokens", "val/*": "epoch", "*": "tokens", "lost": "absent"}
    values = dict.fromkeys(["val/a", "val/b", "loss", "lost", "epoch", "tokens"], 1)
    run = only_run(logs.write(tmp_path, [*(logs.define(*pair) for pair in definitions.items()), logs.row(0, values)]))
    assert run.segments[0].x_tags == {"val/a": "epoch", "val/b": "tokens", "loss": "tokens", "epoch": "tokens"}


def test_console_output_is_what_a_terminal_would_show(tmp_path):
    fragments = ["10%\r", "50%\r100%", "\r\n", "\x1b[31mred\x1b[0m\n\n# a", "nd more"]
    logs.write(tmp_path, [*logs.losses([5]), *map(logs.printed, fragments)])
    assert tbdesk.load(tmp_path).text()[["step", "text"]].values.tolist() == [[5, "100%\nred\n\n# and more"]]


def test_long_console_output_has_pages_at_their_steps(tmp_path):
    lines = [f"{step} " + "x" * 5000 for step in range(20)]
    logs.write(
        tmp_path, [one for step in range(20) for one in (*logs.losses([step]), logs.printed(lines[step] + "\n"))]
    )
    pages = tbdesk.load(tmp_path).text()
    assert pages["step"].tolist() == [0, 7, 14] and "\n".join(pages["text"]) == "\n".join(lines)


@pytest.mark.parametrize(
    ("later", "steps"), [([0, 1], [0, 1, 2, 3, 4]), ([3, 4], [0, 1, 2, 3, 4]), ([2, 3], [0, 1, 2, 3])]
)
def test_a_resumed_run_is_one_run(tmp_path, later, steps):
    """The names of the folders are in local time, and so need not be in order."""
    logs.write(tmp_path, [logs.start("a", {"lr": 1}), *logs.losses(range(3)), logs.finish(1)], launch=9)
    since = wire.START + 100
    logs.write(tmp_path, [logs.start("a", {"lr": 2}, time=since), *logs.losses(later, since), logs.finish()])
    run = only_run(tmp_path)
    assert (run.tracked.state, run.hparams) == ("finished", {"lr": 2})
    assert tbdesk.load(tmp_path).scalars()["step"].tolist() == steps


def test_processes_that_share_an_id_keep_their_steps(tmp_path):
    for rank in range(2):
        since = wire.START + rank
        logs.write(tmp_path, [logs.start("a", time=since), *logs.losses(range(3), since)], launch=rank)
    assert tbdesk.load(tmp_path).scalars()["step"].tolist() == [0, 1, 2] * 2


def test_plot_draws_system_metrics(tmp_path):
    logs.write(tmp_path, [logs.readings({"cpu": 5, "odd <b>key": 1}, wire.START + second) for second in range(3)])
    commands.tbdesk("plot", tmp_path, "--panel", "utilization", "-o", tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert "CPU use of the process" in picture and "odd &lt;b&gt;key" in picture


def test_info_has_what_the_tracker_recorded(tmp_path):
    logs.write(tmp_path, [logs.start("a", group="g", tags=["x", "y"]), *logs.losses([0]), logs.finish(3)])
    run = json.loads(output_of("info", tmp_path, "--json")[0])["runs"]["wandb/a"]
    assert run["tags"] == {"loss": {"kind": Kind.SCALAR, "count": 1}}
    facts = {"state": "failed", "group": "g", "tags": ["x", "y"], "project": None, "parent": None}
    assert run["tracker"] == {"name": "W&B", "id": "abcd1234", **facts}


def test_export_groups_by_the_logged_group(tmp_path):
    for number, group in enumerate("aab"):
        logs.write(tmp_path, [logs.start(group=group), logs.row(0, {"loss": number})], f"id{number}")
    rows = [
        line.split(",")
        for line in output_of("export", tmp_path, "--group-by-hparam", "group", "-o", "-")[0].splitlines()
    ]
    mean = rows[0].index("mean")
    assert [(row[0], float(row[mean])) for row in rows[1:]] == [("group=a", 0.5), ("group=b", 2)]
