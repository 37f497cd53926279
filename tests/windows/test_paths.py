"""Drive letters, shares, backslashes, long paths, case, and names that Windows does not allow."""

import errno
import io
import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

import tbdesk
from tbdesk import cli
from tbdesk.storage import volumes
from tbdesk.storage.local import LocalVolume
from tbdesk.storage.locations import absolute, contacts_another_machine
from tbdesk.storage.sharing import open_to_read
from tbdesk.storage.windows_paths import extended, plain
from tbdesk.workspace.files import read_workspace, write_workspace
from tbdesk.workspace.view import View, Workspace
from tests.support import wire
from tests.support.media import image, png
from tests.support.places import DATA
from tests.support.systems import only_on_windows

pytestmark = only_on_windows
LOG = wire.scalars(range(3))
DATABASE = next(DATA.glob("trackers/**/mlflow.db"))
FILE_EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect"}
LONG_NAME = "/".join(["lr=0.001,batch=256,optimizer=adamw,schedule=cosine"] * 6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c:/logs/a/", r"C:\logs\a"),
        ("C:\\logs\\.", r"C:\logs"),
        ("D:\\\\.", "D:\\"),
        (r"\\?\C:\logs", r"C:\logs"),
        ("//server/share/logs", r"\\server\share\logs"),
        (r"\\?\UNC\server\share\logs", r"\\server\share\logs"),
        ("file:///C:/my%20logs", r"C:\my logs"),
        ("file://server/share/logs", r"\\server\share\logs"),
        ("cluster:runs/a", "ssh://cluster/~/runs/a"),
    ],
)
def test_spellings(text, expected):
    assert absolute(text) == expected


def test_a_share_is_another_machine_and_a_drive_is_not():
    assert contacts_another_machine(r"\\server\share\logs") and not contacts_another_machine(r"C:\logs")


def test_logs_on_a_share(tmp_path):
    class Share(LocalVolume):
        def on_disk(self, path):
            return path.replace(share, str(tmp_path))

        def status(self, path):
            return super().status(self.on_disk(path))

        def has_changed(self, path, previous):
            return super().has_changed(self.on_disk(path), previous)

        def list_folder(self, path):
            return super().list_folder(self.on_disk(path))

        def real_path(self, path):
            return path

        def open_file(self, path):
            return super().open_file(self.on_disk(path))

    share = r"\\localhost\tbdesk-test"
    wire.write(tmp_path / "logs" / "a" / "b", LOG)
    with volumes.mount(share, Share()):
        assert tbdesk.load(share + r"\logs").runs == ["a/b"]
        assert tbdesk.load(share + "\\").runs == ["logs/a/b"]


def test_runs_are_named_with_slashes_and_excluded_with_either(tmp_path, capsys):
    for name in ("a/kept", "a/one", "a/two", "a/three"):
        wire.write(tmp_path / name, LOG)
    globs = ("a/one", r"a\two", tmp_path / "a" / "three")
    assert cli.run(["info", str(tmp_path), "--json", *(f"--exclude={glob}" for glob in globs)]) == 0
    assert list(json.loads(capsys.readouterr().out)["runs"]) == ["a/kept"]


def test_a_folder_that_is_given_in_two_cases_is_read_once(tmp_path):
    wire.write(tmp_path / "Logs" / "Run", LOG)
    assert len(tbdesk.load(tmp_path / "Logs", str(tmp_path / "logs").upper()).scalars()) == 3


def test_a_workspace_keeps_a_source_on_another_drive(tmp_path):
    path, sources = str(tmp_path / "a.tbdesk"), (r"Q:\logs", str(tmp_path / "near" / "by"))
    write_workspace(Workspace(sources, View()), path, {})
    assert json.loads(Path(path).read_bytes())["sources"] == ["Q:/logs", "near/by"]
    assert read_workspace(path, {}).sources == sources


@pytest.mark.parametrize("start", ["C:\\", "\\\\server\\share\\"])
def test_only_long_paths_get_the_prefix(start):
    short, long = start + "logs", start + "folder\\" * 40 + "logs"
    assert extended(short) == short
    assert extended(long).startswith("\\\\?\\") and plain(extended(long)) == long


@pytest.fixture
def without_long_paths():
    """Refuses a long path in its plain spelling, as Windows does by default. Wine has no such limit."""

    def refuse(event, arguments):
        # `open_to_read` gives Python the plain path, and Windows the extended one.
        if is_active and event in FILE_EVENTS and sys._getframe(1).f_code is not open_to_read.__code__:
            for path in (str(one) for one in arguments[:2] if isinstance(one, str | Path)):
                if len(path) > (247 if event == "os.mkdir" else 259) and not path.startswith("\\\\?\\"):
                    raise FileNotFoundError(errno.ENOENT, "The path is too long", path)

    is_active = True
    sys.addaudithook(refuse)
    yield
    is_active = False  # An audit hook cannot be removed.


@pytest.fixture
def deep_run(tmp_path, without_long_paths):
    folder = Path(extended(str(tmp_path / LONG_NAME)))
    wire.write(folder, LOG)
    yield folder
    shutil.rmtree(folder)


def test_a_long_path_is_read(tmp_path, deep_run):
    logs = tbdesk.load(tmp_path)
    assert (logs.runs, logs.problems) == ([LONG_NAME], [])


def test_a_long_path_is_opened_and_saved_to(tmp_path, deep_run):
    assert cli.run(["export", str(tmp_path / LONG_NAME), "-o", str(tmp_path / LONG_NAME / "out.csv")]) == 0
    assert (deep_run / "out.csv").read_text().count("\n") == 4
    workspace, sources = str(tmp_path / LONG_NAME / "a.tbdesk"), (str(tmp_path / LONG_NAME),)
    write_workspace(Workspace(sources, View()), workspace, {})
    assert read_workspace(workspace, {}).sources == sources


def test_the_current_folder_counts_towards_the_length(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = LONG_NAME[:240]
    assert extended(name) == extended(str(tmp_path / name)) != name


def test_a_dataset_with_long_names_is_saved_and_replaced(tmp_path, deep_run):
    for _ in range(2):
        assert cli.run(["export", str(tmp_path / LONG_NAME[:50]), "--partition", "-o", str(tmp_path / "set")]) == 0
    assert tbdesk.load(tmp_path / "set").runs == [LONG_NAME[51:]]
    assert sorted(os.listdir(tmp_path)) == [LONG_NAME[:50], "set"]


def test_a_database_with_a_long_path_is_read(tmp_path, deep_run):
    shutil.copy(DATABASE, deep_run)
    logs = tbdesk.load(tmp_path / LONG_NAME / DATABASE.name)
    assert logs.runs == tbdesk.load(DATABASE).runs and len(logs.scalars())


@pytest.mark.parametrize(
    ("name", "message"),
    [("CON.csv", "the name CON"), ("nul.csv", "the name NUL"), ("12:30.csv", "“:”"), ("why?.csv", "“?”")],
)
def test_a_name_that_windows_does_not_allow_is_refused(tmp_path, capsys, name, message):
    wire.write(tmp_path / "logs", LOG)
    assert cli.run(["export", str(tmp_path / "logs"), "-o", rf"{tmp_path}\{name}"]) == 1
    assert message in capsys.readouterr().err and os.listdir(tmp_path) == ["logs"]


def test_tags_become_names_that_windows_allows(tmp_path):
    tags = ("CON", "aux.txt", "a:b", "a?b", "Loss", "loss", "end.")
    wire.write(tmp_path / "logs", b"".join(image(0, png(), tag=tag) for tag in tags))
    assert cli.run(["export", str(tmp_path / "logs"), "--images", str(tmp_path / "out")]) == 0
    assert len(list(tmp_path.glob("out/*/*/*.png"))) == len(tags)


def test_an_archive_may_have_names_that_a_disk_cannot(tmp_path):
    table = b"step,loss\n0,1\n1,2\n"
    files = {"12:30/a.tfevents": LOG, "CON/a.tfevents": LOG, "b\\c/a.tfevents": LOG, "table/x:metrics.csv": table}
    with tarfile.open(tmp_path / "sent.tar", "w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    logs = tbdesk.load(tmp_path / "sent.tar")
    assert (len(logs.runs), logs.problems) == (4, [])
