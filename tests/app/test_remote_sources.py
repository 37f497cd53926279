import json
import shutil
import threading
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from tbdesk.app.cache_dialog import CacheDialog
from tbdesk.app.location_dialog import LocationDialog
from tbdesk.app.login import LoginDialog
from tbdesk.storage import cache
from tests.support import wire
from tests.support.places import DATA
from tests.support.ssh_hosts import CODE, PASSWORD
from tests.support.window import LEFT, PLAIN
from tests.support.workspaces import read_workspace, write_workspace


def shown(app, kind):
    app.until(lambda: any(one.isVisible() for one in app.window.findChildren(kind)))
    return next(one for one in app.window.findChildren(kind) if one.isVisible())


def type_in(app, box, text):
    box.clear()
    app.qtbot.keyClicks(box, text)
    app.qtbot.keyClick(box, Qt.Key.Key_Return)


def test_a_login_through_dialogs_keeps_no_secret(app, serve, fresh_settings):
    wire.write((host := serve("asyncssh")).folder / "run", wire.scalars(range(9)))
    host.configure("PubkeyAuthentication no")
    app.keys("Ctrl+L")
    type_in(app, (location := shown(app, LocationDialog)).box, "ssh://me:hunter2@cluster/logs")
    assert location.isVisible() and "must not hold a password" in location.error_label.text()
    type_in(app, location.box, f"cluster:{host.folder}")
    login = shown(app, LoginDialog)
    assert app.window.start_page.heading.text() == "Connecting…"
    type_in(app, login.box, PASSWORD)
    assert (login := shown(app, LoginDialog)).question.textFormat() == Qt.TextFormat.PlainText
    type_in(app, login.box, CODE)
    app.until(lambda: app.workbench.snapshot.runs and app.window.windowTitle() == "logs — tbdesk")
    app.window.open(["ssh://me:hunter2@cluster/logs"])
    app.until(lambda: app.workbench.snapshot.problems)
    app.window.close()
    kept = b"".join(path.read_bytes() for path in fresh_settings.rglob("*") if path.is_file())
    assert host.url.encode() in kept and not any(one.encode() in kept for one in (PASSWORD, "hunter2"))


def test_quitting_at_a_prompt_tries_no_password(app, serve):
    (host := serve("asyncssh")).configure("PubkeyAuthentication no")
    app.window.open([host.url])
    shown(app, LoginDialog)
    app.window.close()
    app.until(lambda: not host.proxy._writers)
    assert host.answers == []


@pytest.mark.parametrize("is_text", [False, True])
def test_a_dropped_url(app, serve, is_text):
    wire.write((store := serve("mock s3")).folder / "a b" / "run", wire.scalars(range(9)))
    data = QMimeData()
    data.setText(f"{store.url}/a b\n") if is_text else data.setUrls([QUrl(f"{store.url}/a%20b")])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            app.window.windowHandle(), kind(QPoint(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        )
    app.until(lambda: [run.name for run in app.workbench.snapshot.runs] == ["run"])


def test_a_strangers_workspace_asks_before_it_connects(app, serve, logs, monkeypatch):
    wire.write((store := serve("mock s3")).folder / "far", wire.scalars(range(9)))
    (path := logs.parent / "theirs.tbdesk").write_text(json.dumps({"version": 1, "sources": [store.url, "logs"]}))
    questions, answers = [], [False, True]

    def answer(box):
        questions.append(box.text())
        return QMessageBox.StandardButton.Yes if answers.pop(0) else QMessageBox.StandardButton.No

    monkeypatch.setattr(QMessageBox, "exec", answer)
    app.window.open([str(path)])
    app.until(lambda: len(app.workbench.snapshot.runs) == 3)
    assert "s3://bucket" in questions[0] and not store.proxy.connections
    app.window.open([str(path)])
    app.until(lambda: len(app.workbench.snapshot.runs) == 4)
    key = app.workbench.snapshot.runs[0].key
    app.workbench.select(lambda selection: selection.tick([key], False))
    write_workspace(app.window.workspaces.current, str(path))
    assert json.loads(path.read_text())["sources"] == [store.url, "logs"]
    assert read_workspace(str(path)).view.runs.ticked == {key: False}


def test_the_cache_is_measured_cleared_and_limited(app, tmp_path):
    app.drop(shutil.make_archive(tmp_path / "sent", "zip", DATA / "torch_all"))
    assert app.panel("images")
    app.run_from_palette("Cache")
    dialog = shown(app, CacheDialog)
    app.until(lambda: dialog.used.text().endswith("MB in use"))
    app.click(dialog.clear)
    app.until(lambda: dialog.used.text() == "Empty")
    dialog.limit.setValue(1.5)
    dialog.accept()
    app.until(lambda: cache.limit() == 1_500_000_000)


def test_a_trace_on_a_hung_mount_blocks_neither_another_nor_quitting(app, tmp_path, intercept):
    for name in ("hung", "healthy"):
        shutil.copytree(DATA / "traces" / "torch-compute-bound", tmp_path / name)
    end, is_reading, stuck = threading.Event(), threading.Event(), []

    def hang(call, path):
        if "hung" in Path(path).parent.parts and threading.current_thread().name == "tbdesk-on-demand":
            is_reading.set()
            stuck.append(end.wait())

    intercept(hang)
    app.workbench.tasks.timeout_seconds = 0.3
    try:
        app.window.open([str(tmp_path / "hung")])
        app.qtbot.waitUntil(is_reading.is_set, timeout=30_000)
        app.window.close_sources()
        app.window.open([str(tmp_path / "healthy")])
        app.qtbot.waitUntil(lambda: bool(app.panel("trace") and app.panel("trace").state.trace), timeout=30_000)
        app.workbench.tasks.run(end.wait, lambda result: None, lambda error: None)
        app.window.close()
        assert not stuck
    finally:
        end.set()
        time.sleep(0.1)
