"""Every way of saving, on a disk that fills up and in a folder that is read-only."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import pytest

from tbdesk import cli
from tbdesk.app.cache_dialog import CacheDialog
from tbdesk.features.media.ui.originals import save_original
from tbdesk.formats.clips import IMAGES
from tests.support import media, touring
from tests.support.jobs import TABLE, written
from tests.support.places import DATA

resource = pytest.importorskip("resource", reason="it needs POSIX's limits and users to make saving fail")

SOURCES = """tf2_summary torch_all hparams_sweep/run-00 jobs/unfinished jobs/memory minddata/slow-source
tfdbg/eager_nan traces/jax"""
NOBODY = 65534
OLD = b"what was there before"


@contextmanager
def full_disk(folder):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, before[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield "File too large"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    """Permissions do not apply to root, so root runs the block as the user `nobody`."""
    folders = [folder, *(path for path in folder.rglob("*") if path.is_dir())]
    user = os.geteuid()
    for path in folders:
        path.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield "Permission denied"
    finally:
        os.seteuid(user)
        for path in folders:
            path.chmod(0o755)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def check(save, folder):
    """`save` returns the message for the user. Its first call shows that it works, and imports what it needs."""
    before = contents(folder)
    save()
    saved = [path for path, data in contents(folder).items() if data != before.get(path)]
    assert saved
    for path in saved:
        if "config" not in path.parts:  # tbdesk would not try to overwrite damaged settings.
            path.write_bytes(OLD)
    for failure in (full_disk, read_only):
        check_failure(save, folder, failure)


def check_failure(save, folder, failure):
    before = contents(folder)
    with failure(folder) as cause:
        message = save()
    assert cause in message and contents(folder) == before


@pytest.fixture
def workdir(monkeypatch, capsys):
    """A folder with `logs` and `out` that any user may enter, unlike pytest's. `capsys` keeps output off the disk."""
    with tempfile.TemporaryDirectory() as name:
        workdir = Path(name)
        workdir.chmod(0o755)
        (workdir / "out").mkdir()
        for source in SOURCES.split():
            shutil.copytree(DATA / source, workdir / "logs" / source)
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{workdir}/out/config")
        monkeypatch.chdir(workdir)
        yield workdir


@pytest.mark.parametrize(
    "call",
    [
        *(f"plot logs/hparams_sweep -o out/a.{suffix}" for suffix in ("png", "svg", "pdf")),
        *(f"export logs/hparams_sweep -o out/a.{suffix}" for suffix in ("csv", "json", "parquet")),
        "export logs/hparams_sweep --group-by () -o out/a.csv",
        "export logs/tf2_summary --images out",
        "profile logs/minddata/slow-source --save out/a.png --no_plot",
    ],
)
def test_commands(application, workdir, capsys, call):
    def save():
        status = cli.run(call.split())
        message = capsys.readouterr().err
        assert status == bool(message) and (not message or "out/" in message) and ".part" not in message
        return message

    check(save, workdir / "out")


def test_remembered_columns(workdir, capsys):
    def save():
        assert cli.run(["jobs", "logs/jobs.csv", "--column", "user=state"]) == 0
        return capsys.readouterr().err

    written(workdir / "logs", TABLE)
    check(save, workdir / "out")


def test_the_window(workdir, app, monkeypatch):
    window = app.window
    out = workdir / "out"
    announced = []
    window.workbench.announced.connect(announced.append)

    def save(action, name=""):
        announced.clear()
        touring.save(window, action, out / name)
        messages = touring.messages(window) if name else announced
        if name:  # Either success or failure is reported, and never both.
            assert (f"Saved {out / name}" in announced) != any(name in text for text in messages)
        return "\n".join(messages)

    touring.load(window, workdir / "logs")
    for action in (
        partial(window.preferences.set_theme, "dark"),
        lambda: CacheDialog(window.workbench, window).accept(),
    ):
        check(partial(save, action), out)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(workdir / "config"))
    check(partial(save, window.workspaces.save_as, "a.tbdesk"), out)
    check(partial(save, app.panel("runs").menus.save, "runs.csv"), out)
    check(
        partial(save, partial(save_original, window, window.workbench.context, "a", media.png(), IMAGES), "a.png"), out
    )
    tried = set()
    for index, (name, panel) in enumerate(touring.each_panel(window)):
        for action, suffixes in touring.ways_to_save(panel):
            if name == "scalars":
                check(partial(save, action, name + suffixes[0]), out)
            elif ".csv" in suffixes:  # Each panel writes its own data, but one function writes all pictures.
                file = name + suffixes[index % 3]
                (out / file).write_bytes(OLD)
                check_failure(partial(save, action, file), out, full_disk)
            tried.add(name)
    assert len(tried) >= 16


def test_a_chart_that_disappears_while_its_menu_is_open(app):
    touring.load(app.window, DATA / "tf2_summary")
    panel = next(panel for name, panel in touring.each_panel(app.window) if name == "histograms")
    keys = panel.grid.keys[:1]
    announced = []
    app.workbench.linked.filter_tags("nothing matches this")
    app.workbench.announced.connect(announced.append)
    for action in (panel.exports.save, panel.exports.copy, panel.exports.save_data):
        action(keys)
    assert keys and [text.startswith("There is no") for text in announced] == [True] * 3
