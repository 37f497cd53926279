import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.model.snapshot import SearchStats, Source
from tbdesk.report.paths import PathRemover
from tests.support import wire
from tests.support.places import DATA
from tests.support.reports import report_of, write_workspace_file


def remover(*paths):
    sources = [Source(path, path.rpartition("/")[2], (), (), SearchStats(), False, False) for path in paths]
    return PathRemover(sources)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/data/sets/train.csv", "…/train.csv"),
        ("/scratch", "…/scratch"),
        ("/home/alice", "~"),
        ("/Users/alice/", "~"),
        ("--out=/home/alice/run1 --fast", "--out=…/run1 --fast"),
        ("-I/usr/include/cuda", "-I…/cuda"),
        ("lr0.1_/mnt/data/cifar", "lr0.1_…/cifar"),
        ('["/a/b/c", "/d/e"]', '["…/c", "…/e"]'),
        ("/usr/bin:/opt/tools", "…/bin:…/tools"),
        ('File "/home/alice/net/model.py", line 3', 'File "…/model.py", line 3'),
        ("/home/alice/My Data/x.csv", "…/My Data/x.csv"),
        ("C:\\Users\\alice\\data\\x.csv", "…/x.csv"),
        ('["C:\\\\Users\\\\alice\\\\x.csv"]', '["…/x.csv"]'),
        ("D:/data/x.csv", "…/x.csv"),
        ("\\\\server\\share\\x.csv", "…/x.csv"),
        ("s3://private-bucket/data/train", "…/train"),
        ("https://user:key@tracker.example/runs/7?token=abc", "…/7"),
        ("tcp://10.0.0.5:29500", "…/"),
        ("file:///home/alice/x", "…/x"),
        ("alice@login.example:/scratch/x", "…/x"),
        ("/work/My Logs/sweep/a/events: damaged", "sweep/a/events: damaged"),
        ("/work/My Logs/sweep2/a", "…/My Logs/sweep2/a"),
    ],
)
def test_a_path_keeps_only_its_last_name(text, expected):
    assert remover("/work/My Logs/sweep").clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("train/loss", "a/b/c", "./data/x", "../x/y", "tokens / s", "GB/s", "grad_norm/*/weight", "f(x)/2/n"),
        *("/job:localhost/replica:0/task:0", "/device:GPU:0", "12:30", "model.py:3", "2024/01/02", "損失/a/b"),
    ],
)
def test_other_text_is_kept(text):
    assert remover("/logs").clean(text) == text


def test_the_home_folder_is_known_however_its_backslashes_are_written(monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, r"C:\Users\Alice Smith")
    texts = r"C:\Users\Alice Smith\x", r"C:\\Users\\Alice Smith\\x", "C:/Users/Alice Smith/x"
    assert [remover().clean(text) for text in texts] == [r"~\x", r"~\\x", "~/x"]


def test_different_paths_stay_different():
    paths = remover()
    cleaned = [paths.clean(path) for path in ("/a/train", "/b/train", "/a/train", "/c/train")]
    assert cleaned == ["…/train", "…/train (2)", "…/train", "…/train (3)"]


def test_a_remote_host_is_not_named():
    paths = remover("ssh://alice@gpu/scratch/runs", "s3://bucket")
    assert paths.source_labels == ["runs", "remote logs"]
    message = "ssh://alice@gpu/scratch/runs/a/events.out.tfevents.17.node4.9: the connection to alice@gpu was lost"
    assert paths.clean_message(message) == "runs/a/events.out.tfevents.17.…: the connection to [host] was lost"
    assert paths.clean("gpu:data/x") == "data/x" and paths.clean("gpu/util") == "gpu/util"


@given(st.text(" =:'\"(,_", max_size=3), st.lists(st.text("abé1._-", min_size=1), min_size=1, max_size=4))
def test_no_folder_of_a_path_is_left(before, names):
    assert "secret" not in remover().clean(f"{before}/secret/{'/'.join(names)}")


def test_a_report_holds_no_absolute_path(tmp_path):
    logs = tmp_path / "private" / "logs"
    for name in "ab":
        wire.write(logs / name, wire.scalars(range(3), "/secret/tag/loss") + b"damaged" * 20)
        hparams = {"data": f"/secret/{name}/train", "/secret/key/x": [str(logs / name), "C:\\secret\\x"]}
        (logs / name / "params.json").write_text(json.dumps(hparams))
    workspace = write_workspace_file(tmp_path / "w.tbdesk", logs, {"runs": {"notes": {"0:a": "from /secret/old/ckpt"}}})
    report = report_of(tmp_path, workspace, "--title", "/secret/my/title")
    for text in ("secret", "private", str(tmp_path), ".host"):
        assert text not in report.readable
    first, second = report.table("data")
    assert (first["data"], first["Note"]) == ("…/train", "from …/ckpt") and second["data"].startswith("…/train (")
    assert os.path.join("logs", "a", "events.out.tfevents.1.…:") in report.text


def test_the_source_lines_of_a_dump_have_no_path(tmp_path):
    (listing,) = report_of(tmp_path, DATA / "tfdbg/full_tensor").texts("pre")
    assert 'File "…/train.py", line' in listing and '"/' not in listing


def test_remote_logs_are_not_named_by_their_host(tmp_path, serve):
    store = serve("mock s3")
    wire.write(store.folder / "a", wire.scalars(range(3)) + b"damaged" * 20)
    report = report_of(tmp_path, store.url)
    assert "logs/a/events.out" in report.text and report.texts("h1") == ["logs"]
    assert "bucket" not in report.readable and "s3:" not in report.readable
