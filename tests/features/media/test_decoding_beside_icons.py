import subprocess
import sys

from tests.support.places import ROOT

DECODE_WHILE_LOADING_ICONS = """
import faulthandler, threading, time
from PySide6.QtGui import QIcon, QPixmap, QPixmapCache
from tbdesk.app import application
from tbdesk.ui import theme
from tbdesk.features.media.ui.content.decoding import decode
from tests.support.media import png

application.start()
faulthandler.dump_traceback_later(20, exit=True)
data = png()
icon = str(next((theme.RESOURCES / "icons").glob("*.svg")))
thread = threading.Thread(target=lambda: [decode(data, 100, 0, 0) for _ in range(2000)])
thread.start()
while thread.is_alive():
    QPixmapCache.clear()
    QPixmap(icon)
    QIcon(icon).pixmap(16)
    time.sleep(0)
"""


def test_decoding_while_the_window_loads_icons_does_not_deadlock():
    subprocess.run([sys.executable, "-c", DECODE_WHILE_LOADING_ICONS], cwd=ROOT, check=True, timeout=60)
