"""The real program, a real pointer and keyboard, and the pixels on the screen."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.journeys.desktop import desktop, eventually
from tests.support import wire
from tests.support.pictures import blue, peak
from tests.support.profiles import RECORDED

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the journeys drive X11")


@pytest.fixture
def screen():
    with desktop() as display:
        yield display


def curve(screen, box):
    """Pixels of the first run's colour, in the part of the screen where charts are."""
    mask, (left, top, right, bottom) = blue(screen.screen()), box
    inside = np.zeros_like(mask)
    inside[top + 170 : bottom - 45, left + 330 : right - 25] = True
    return mask & inside


def tip(mask):
    row = int(mask.any(axis=1).argmax())
    return int(mask[row].argmax()), row


def test_drop_hover_zoom_and_save(screen, spiky, tmp_path):
    process = screen.tbdesk()
    screen.drop(spiky)
    screen.find("^spiky .* tbdesk$")
    box = screen.window_box()
    eventually(lambda: curve(screen, box).any(axis=0).sum() > 900)
    whole = curve(screen, box)
    assert peak(whole) == (pytest.approx(0.7, abs=0.005), pytest.approx(0.97, abs=0.03))

    x, y = tip(whole)

    def dark_text_beside_the_spike():
        return (np.asarray(screen.screen().convert("L"))[y + 30 : y + 90, x + 20 : x + 280] < 110).sum()

    assert not dark_text_beside_the_spike()
    screen.point(x + 1, y + 10)
    eventually(lambda: dark_text_beside_the_spike() > 100)

    screen.point(x - 20, y + 200)
    screen.do("mousedown", 1)
    screen.point(x + 20, y + 200)
    screen.point(x + 60, y + 200)
    screen.do("mouseup", 1)
    screen.point(box[0] + 600, box[1] + 50)
    eventually(lambda: abs(peak(curve(screen, box))[0] - 0.25) < 0.02)

    screen.do("key", "ctrl+s")
    screen.do("windowactivate", "--sync", screen.find("^Save Chart$"))
    screen.do("type", f"{tmp_path}/figure.png")
    screen.do("key", "Return")
    eventually((tmp_path / "figure.png").exists)
    across, prominence = peak(blue(Image.open(tmp_path / "figure.png"))[:1150])
    assert (across, prominence) == (pytest.approx(0.25, abs=0.02), pytest.approx(0.97, abs=0.03))

    screen.point(x, y + 200)
    screen.do("click", "--repeat", 2, "--delay", 40, 1)
    screen.point(box[0] + 600, box[1] + 50)
    eventually(lambda: tip(curve(screen, box)) == (x, y))

    screen.do("key", "ctrl+q")
    assert (process.wait(30), process.stderr.read()) == (0, "")


def test_a_growing_run_is_followed_on_screen(screen, tmp_path):
    path = wire.write(tmp_path, b"".join(wire.scalar(step, step % 2) for step in range(5000)))
    screen.tbdesk("--logdir", tmp_path)
    box = screen.window_box()
    eventually(lambda: curve(screen, box).any(axis=0).sum() > 900)
    assert peak(curve(screen, box))[1] < 0.1
    wire.append(path, b"".join(wire.scalar(step, (99 if step == 7500 else 0)) for step in range(5000, 10_000)))
    eventually(lambda: peak(curve(screen, box)) == (pytest.approx(0.75, abs=0.01), pytest.approx(0.98, abs=0.03)))


def test_the_profile_command_prints_saves_and_opens_its_panels(screen, tmp_path):
    command = (sys.executable, "-m", "tbdesk", "profile", RECORDED / "slow-first-map", "--save", tmp_path / "a.png")
    process = screen.launch(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    screen.window = screen.find("^slow-first-map .* tbdesk$")
    box = screen.window_box()
    eventually(lambda: curve(screen, box)[box[1] + 400 :].any(axis=0).sum() > 800)
    screen.do("key", "ctrl+q")
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, errors, "bottleneck:Map(id=3)" in output) == (0, "", True)
    assert min(Image.open(tmp_path / "a.png").size) > 1500


def test_a_tab_pulled_out_floats_alone_and_a_dock_dropped_on_it_does_no_harm(screen):
    def drag(*places):
        screen.point(*places[0])
        screen.do("mousedown", 1)
        for place in places[1:]:
            screen.point(*place)
            screen.point(place[0] + 2, place[1] + 2)
        screen.do("mouseup", 1)

    process = screen.tbdesk(RECORDED / "even")
    left, top, _, _ = box = screen.window_box()
    eventually(lambda: curve(screen, box).any(axis=0).sum() > 800)
    drag((left + 505, top + 48), (left + 520, top + 120), (left + 600, top + 250), (left + 620, top + 300))
    screen.find("^Pipeline$")
    assert screen.do("search", "--onlyvisible", "--name", "^(CPU|Device queue)$") == ""
    drag((left + 120, top + 50), (left + 300, top + 200), (left + 900, top + 500), (left + 950, top + 550))
    screen.do("key", "ctrl+0")
    eventually(lambda: not screen.do("search", "--onlyvisible", "--name", "^(Pipeline|Sources)$"))
    screen.do("key", "ctrl+q")
    assert (process.wait(30), process.stderr.read()) == (0, "")
