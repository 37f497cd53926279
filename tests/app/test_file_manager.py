"""Paths that are opened from the file manager while a window is there."""

import os
import signal
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from tbdesk.app.file_manager import FinderFiles, WindowOffers
from tbdesk.app.handover import OfferListener, hand_over
from tbdesk.storage.places import windows_folder
from tests.journeys.desktop import desktop, eventually
from tests.support.places import DATA


def address_files():
    return list(Path(windows_folder()).glob("*"))


@pytest.fixture
def offers(app):
    offers = WindowOffers(app.window)
    offers.listen()
    app.until(lambda: any(file.stat().st_size for file in address_files()))
    return offers


@pytest.fixture
def offer(app):
    with ThreadPoolExecutor() as pool:
        yield lambda path: pool.submit(hand_over, [str(path)], 30)
        app.window.close()


@pytest.fixture
def listen():
    def start(receive):
        listeners.append(listener := OfferListener(receive))
        listener.start()
        return listener

    listeners = []
    yield start
    for listener in listeners:
        listener.close()


def taking_into(taken):
    def receive(offer):
        taken.extend(offer.paths)
        offer.seen.set()
        offer.is_settled.set_result(True)

    return receive


def test_an_empty_window_takes_a_folder_and_then_asks_about_others(app, offers, offer, logs):
    def answer(text, *runs):
        results = [offer(logs / run) for run in runs]
        app.until(lambda: offers.question and all(str(logs / run) in offers.question.text() for run in runs))
        next(button for button in offers.question.buttons() if text in button.text()).click()
        return [result.result(30) for result in results]

    for _ in range(2):  # A folder that is open already needs no question either.
        result = offer(logs / "run0")
        app.until(result.done)
        assert result.result() and offers.question is None
    assert answer("New Window", "run1") == [False]
    assert answer("Cancel", "run1") == [True]
    assert app.window.workspaces.sources == [str(logs / "run0")]
    assert answer("This Window", "run1", "run2") == [True, True]
    app.until(lambda: len(app.workbench.snapshot.runs) == 3)

    result = offer(DATA / "resume")
    app.until(lambda: offers.question)
    app.qtbot.keyClick(offers.question, Qt.Key.Key_Escape)
    assert result.result(30) and len(app.window.workspaces.sources) == 3
    app.window.close()
    assert address_files() == [] and not hand_over([str(logs)])


def test_a_hung_window_does_not_block_a_start_or_open_the_path_later(listen):
    received = []
    listen(received.append)
    assert not hand_over(["/logs"], timeout_seconds=0.3)
    eventually(lambda: received and received[0].is_settled.cancelled())


def test_crashed_windows_and_damaged_files_are_passed_over(listen):
    taken = []
    listen(taking_into(taken))
    (alive,) = address_files()
    os.utime(alive, (1, 1))
    code = "import os; from tbdesk.app.handover import OfferListener; OfferListener(print).start(); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
    alive.with_name(f"{alive.name}x").write_bytes(b"\xff")
    assert len(address_files()) == 3
    assert hand_over(["/a\udcff b"], 30) and taken == ["/a\udcff b"]
    assert address_files() == [alive]


def test_the_window_used_last_on_this_display_gets_the_offer(listen, monkeypatch):
    first, second = [], []
    used_last = listen(taking_into(first))
    listen(taking_into(second))
    for file in address_files():
        os.utime(file, (1, 1))
    used_last.mark_as_used()
    assert hand_over(["/logs"], 30)
    monkeypatch.setenv("WAYLAND_DISPLAY", "another")
    assert not hand_over(["/more"], 30)
    assert (first, second) == (["/logs"], [])


def test_only_the_user_has_the_key(listen):
    was_offered = threading.Event()
    listen(lambda _: was_offered.set())
    (file,) = address_files()
    if sys.platform != "win32":  # There, the user's profile is private as a whole.
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]
    file.write_text(f"{'00' * 32} {file.read_text().split()[1]}")
    assert not hand_over(["/logs"], 30) and not was_offered.is_set()


@pytest.mark.parametrize("chosen", [[], ["run1", "run2"]])
def test_a_start_from_the_finder_opens_either_its_paths_or_the_last_workspace(start, logs, chosen):
    before = start()
    before.drop(logs / "run0")
    before.window.close()
    app = start()
    files = FinderFiles(app.window)
    files.reopen_last_unless_given_paths()
    for name in chosen:
        files.add(str(logs / name))
    app.until(lambda: app.window.workspaces.sources)
    app.qtbot.wait(350)
    assert app.window.workspaces.sources == [str(logs / name) for name in chosen or ["run0"]]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs Xvfb")
def test_real_processes_share_a_window_only_with_the_flag():
    def start(*arguments):
        return screen.launch(sys.executable, "-m", "tbdesk", *arguments, cwd=DATA)

    def answer(keys):
        screen.do("windowactivate", "--sync", screen.find("^Open in This Window"))
        screen.do("key", keys)

    with desktop() as screen:
        first = screen.tbdesk(DATA / "keras_fit")
        eventually(lambda: list(Path(screen.environment["XDG_STATE_HOME"]).glob("tbdesk/windows/*")))
        second = start("--reuse-window", "resume")
        answer("Return")
        assert second.wait(30) == 0
        screen.find("^keras_fit, resume .* tbdesk$")

        third = start("--reuse-window", "layers")
        answer("alt+n")
        screen.find("^layers .* tbdesk$")
        third.kill()

        from_terminal = start("dtypes")
        screen.find("^dtypes .* tbdesk$")
        from_terminal.kill()

        first.send_signal(signal.SIGSTOP)
        start("--reuse-window", "torch_all")
        screen.find("^torch_all .* tbdesk$")
