"""`tbdesk.show`"""

import shutil
import sys

import psutil
import pytest

import tbdesk
from tests.journeys.desktop import desktop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


def test_without_a_display_it_says_what_works(sweep, no_display):
    with pytest.raises(RuntimeError, match=r"there is no display .*plot\(\)"):
        tbdesk.show(sweep)


@pytest.mark.integration
def test_a_dead_display_is_reported(sweep, no_display, monkeypatch):
    monkeypatch.setenv("DISPLAY", "no display")
    with pytest.raises(RuntimeError, match=r"(?s)^cannot open a window on this display.*plot\(\)"):
        tbdesk.show(sweep)


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_it_returns_while_the_window_is_open(sweep, monkeypatch):
    before = set(psutil.Process().children())
    with desktop("1280x720") as screen:
        for name, value in screen.environment.items():
            monkeypatch.setenv(name, value)
        tbdesk.show(sweep)
        (process,) = [child for child in set(psutil.Process().children()) - before if str(sweep) in child.cmdline()]
        try:
            window = screen.find("sweep.*tbdesk$")
            assert screen.do("getwindowpid", window).strip() == str(process.pid)
        finally:
            process.kill()
