"""A real X display with a window manager, and a real tbdesk on it."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PIL import ImageChops, ImageGrab


def eventually(probe, patience=30):
    deadline = time.monotonic() + patience
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Desktop:
    def __init__(self, display, home, stack):
        self.display, self._stack = display, stack
        self.environment = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
        self.environment |= {
            "DISPLAY": display,
            "QT_QPA_PLATFORM": "xcb",
            "XDG_CONFIG_HOME": home,
            "XDG_CACHE_HOME": home,
            "XDG_STATE_HOME": home,
        }

    def launch(self, *command, **options):
        process = subprocess.Popen(list(map(str, command)), text=True, **{"env": self.environment} | options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def tbdesk(self, *arguments):
        process = self.launch(sys.executable, "-m", "tbdesk", *arguments, stderr=subprocess.PIPE)
        self.window = self.find("tbdesk$")
        return process

    def do(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60).stdout

    def find(self, title):
        return eventually(lambda: self.do("search", "--onlyvisible", "--name", title).split())[0]

    def drop(self, *paths):
        assert self.launch(sys.executable, Path(__file__).with_name("drop.py"), "tbdesk$", *paths).wait(60) == 0

    def point(self, x, y):
        self.do("mousemove", int(x), int(y))
        time.sleep(0.1)

    def screen(self):
        return ImageGrab.grab(xdisplay=self.display)

    def wait_until_still(self, seconds=3):
        """Returns the screen once it has not changed for this long. A blinking text cursor is too narrow to count."""
        deadline = time.monotonic() + 120
        while True:
            before = self.screen()
            time.sleep(seconds)
            changed = ImageChops.difference(before, self.screen()).getbbox()
            if not changed or changed[2] - changed[0] <= 2:
                return before
            assert time.monotonic() < deadline, "the screen keeps changing"

    def window_box(self):
        size = dict(line.split("=") for line in self.do("getwindowgeometry", "--shell", self.window).split())
        self.do("mousemove", "--window", self.window, 0, 0)
        corner = dict(line.split("=") for line in self.do("getmouselocation", "--shell").split())
        left, top = int(corner["X"]), int(corner["Y"])
        return left, top, left + int(size["WIDTH"]), top + int(size["HEIGHT"])


@contextmanager
def desktop(size="1600x1000", has_window_manager=True):
    with ExitStack() as stack:
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        stack.callback(server.terminate)
        home = stack.enter_context(tempfile.TemporaryDirectory())
        screen = Desktop(f":{server.stdout.readline().strip()}", home, stack)
        if has_window_manager:
            screen.launch("openbox", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            eventually(lambda: screen.do("get_num_desktops"))
        yield screen
