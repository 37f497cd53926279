"""The real program on Wayland, with a real pointer and keyboard. TBDESK_TEST_APP may name a packaged app to run."""

import io
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from tests.journeys.desktop import eventually
from tests.support.pictures import blue, peak
from tests.support.profiles import RECORDED

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Wayland is for Linux")]
PROGRAM = [os.environ["TBDESK_TEST_APP"]] if "TBDESK_TEST_APP" in os.environ else [sys.executable, "-m", "tbdesk"]
CHARTS = (330, 170, 1375, 855)
SOURCES_TITLE, SOURCES_MENU_BUTTON = (120, 51), (235, 51)


@pytest.fixture(params=[(1, 1), (1.5, 1), (1, 1.25)], ids=["100%", "150% by Sway", "125% by Qt"])
def screen(request):
    from tests.journeys.wayland import wayland_desktop  # It imports a module that Windows lacks.

    with wayland_desktop(*request.param) as desktop:
        yield desktop


def picture(screen, box):
    return screen.screen().crop([round(edge * screen.scale) for edge in box])


def start(screen, path):
    process = screen.launch(*PROGRAM, path, stderr=subprocess.PIPE)
    assert screen.find("tbdesk")["shell"] == "xdg_shell"
    eventually(lambda: blue(picture(screen, CHARTS)).any(axis=0).mean() > 0.8)
    time.sleep(1)
    return process


def quit_cleanly(screen, process):
    screen.do("key", "ctrl+q")
    assert process.wait(30) == 0
    assert "Traceback" not in process.stderr.read()


def wait_for_change(screen, box, action):
    def grey():
        return np.asarray(picture(screen, box).convert("L"), int)

    before = grey()
    action()
    eventually(lambda: (abs(grey() - before) > 80).sum() > 100)


def assert_shows_the_spike(image):
    assert peak(blue(image)[: image.height * 9 // 10])[0] == pytest.approx(0.7, abs=0.01)


def test_tooltips_menus_the_clipboard_and_saving(screen, spiky, tmp_path):
    process = start(screen, spiky)
    assert_shows_the_spike(picture(screen, CHARTS))

    # A tooltip and a menu appear beside the pointer, although a client does not know where its window is.
    wait_for_change(screen, (250, 66, 400, 100), lambda: screen.point(*SOURCES_MENU_BUTTON))
    screen.point(600, 300)
    wait_for_change(screen, (610, 420, 800, 520), lambda: screen.click(600, 300, button=3))
    screen.do("key", "Escape")
    wait_for_change(screen, (20, 300, 240, 480), lambda: screen.click(30, 15))
    screen.do("key", "Escape", "Escape")

    screen.point(600, 300)
    screen.do("key", "ctrl+c")
    assert_shows_the_spike(Image.open(io.BytesIO(eventually(lambda: screen.clipboard("image/png")))))

    path = tmp_path / "Größe.png"
    screen.copy(str(path))
    screen.do("key", "ctrl+s")
    screen.find("Save Chart")
    time.sleep(0.5)
    screen.do("key", "ctrl+a", "ctrl+v", "Return")
    eventually(lambda: path.exists() and len(screen.windows()) == 1)
    assert_shows_the_spike(Image.open(path))
    quit_cleanly(screen, process)


def test_docks_float_move_and_return(screen):
    process = start(screen, RECORDED / "even")
    screen.drag((505, 47), (520, 400))
    x, y = screen.corner("Pipeline")
    time.sleep(1)
    screen.drag((x + 300, y + 15), (x + 400, y + 45))
    eventually(lambda: screen.corner("Pipeline") == pytest.approx((x + 100, y + 30), abs=12))

    screen.click(x + 400, y + 45, button=3)
    time.sleep(1)
    screen.do("key", "Down", "Return")  # Dock Pipeline
    eventually(lambda: len(screen.windows()) == 1)

    # Sway shows the dragged dock in the middle of the screen. Dropped beside that, it becomes the tab in front.
    screen.drag(SOURCES_TITLE, (880, 450))
    eventually(lambda: len(screen.windows()) == 1 and not blue(picture(screen, CHARTS)).any())
    time.sleep(1)  # Sway gives the keys back to the main window only after the dragged one has gone.
    screen.do("key", "ctrl+0")
    eventually(lambda: blue(picture(screen, CHARTS)).any(axis=0).mean() > 0.8)
    quit_cleanly(screen, process)
