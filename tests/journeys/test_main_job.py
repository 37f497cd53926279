"""The real program, a real pointer and keyboard, and the pixels on the screen."""

import sys

import numpy as np
import pytest
from PIL import Image

from tests.journeys.desktop import desktop, eventually
from tests.support import wire
from tests.support.pictures import blue, peak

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
    wire.append(path, b"".join(wire.scalar(step, 99 * (step == 7500)) for step in range(5000, 10_000)))
    eventually(lambda: peak(curve(screen, box)) == (pytest.approx(0.75, abs=0.01), pytest.approx(0.98, abs=0.03)))
