"""A real Wayland compositor, Sway, that needs no screen or GPU.

Sway shows its output in a window of Xvfb, so that xdotool can be its mouse and keyboard. Its clients see only Wayland.
"""

import json
import os
import pwd
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.journeys.desktop import desktop, eventually

CONFIGURATION = """
xwayland disable
swaybg_command -
focus_follows_mouse no
default_border none
default_floating_border none
output * mode {size} scale {scale}
"""


class WaylandDesktop:
    """Positions are in logical pixels, which are `scale` pixels of the screen wide."""

    def __init__(self, host, runtime_folder, scale, qt_scale):
        self._host, self.scale, self._qt_scale = host, scale * qt_scale, qt_scale
        self._socket = eventually(lambda: next(runtime_folder.glob("sway-ipc.*"), None))
        display = eventually(lambda: next(runtime_folder.glob("wayland-?"), None))
        self.variables = {"XDG_RUNTIME_DIR": str(runtime_folder), "WAYLAND_DISPLAY": display.name}
        self.variables["QT_SCALE_FACTOR"] = str(qt_scale)
        hidden = ("DISPLAY", "QT_QPA_PLATFORM")
        self.environment = {name: value for name, value in host.environment.items() if name not in hidden}
        self.environment |= self.variables

    def launch(self, *command, **options):
        return self._host.launch(*command, **{"env": self.environment} | options)

    def ask_sway(self, *words):
        return json.loads(subprocess.check_output(["swaymsg", "--socket", self._socket, *words], timeout=30))

    def windows(self):
        pending, windows = [self.ask_sway("--type", "get_tree")], []
        while pending:
            node = pending.pop()
            pending += node["nodes"] + node["floating_nodes"]
            if "pid" in node:
                windows.append(node)
        return windows

    def find(self, title):
        return eventually(lambda: next((one for one in self.windows() if title in (one["name"] or "")), None))

    def corner(self, title):
        rectangle = self.find(title)["rect"]
        return rectangle["x"] / self._qt_scale, rectangle["y"] / self._qt_scale

    def do(self, *words):
        self._host.do(*words)

    def point(self, x, y):
        self._host.point(x * self.scale, y * self.scale)

    def click(self, x, y, button=1):
        self.point(x, y)
        self.do("click", button)

    def drag(self, start, end):
        self.point(*start)
        self.do("mousedown", 1)
        for step in range(1, 11):
            self.point(*(a + (b - a) * step / 10 for a, b in zip(start, end, strict=True)))
        time.sleep(0.5)
        self.do("mouseup", 1)

    def screen(self):
        return self._host.screen()

    def clipboard(self, mime_type):
        command = ["wl-paste", "--no-newline", "--type", mime_type]
        return subprocess.run(command, env=self.environment, capture_output=True, timeout=30).stdout

    def copy(self, text):
        self.launch("wl-copy", "--foreground", text)
        eventually(lambda: self.clipboard("text/plain") == text.encode())


@contextmanager
def wayland_desktop(scale=1, qt_scale=1, width=1400, height=900):
    """`scale` is the output's. Sway 1.7 lets its clients draw only at whole scales, and shrinks the result.

    With `qt_scale`, Qt itself draws at a fraction, as it does for newer compositors.
    """
    size = f"{round(width * scale * qt_scale)}x{round(height * scale * qt_scale)}"
    with desktop(size, has_window_manager=False) as host, tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder, "config")
        configuration.write_text(CONFIGURATION.format(size=size, scale=scale))
        variables = {"XDG_RUNTIME_DIR": folder, "WLR_BACKENDS": "x11", "WLR_RENDERER": "pixman"}
        account = {}
        if os.geteuid() == 0:  # Sway must run as an ordinary user.
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        host.launch("sway", "--config", configuration, env=host.environment | variables, cwd=folder, **account)
        screen = WaylandDesktop(host, Path(folder), scale, qt_scale)
        eventually(lambda: screen.ask_sway("--type", "get_outputs"))
        yield screen
