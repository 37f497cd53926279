"""Checks an installed tbdesk as a user would use it: the commands, `load` and the window. Needs only Python.

check_install.py            checks the tbdesk of the Python that runs this
check_install.py PACKAGE    first installs a wheel or an sdist, with its dependencies, in a new environment
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "tests" / "data"
LOAD = "import tbdesk; print(tbdesk.load('demo').scalars(tags='lr', runs='adamw', wide=True).shape)"
WINDOW = """
from PySide6.QtWidgets import QApplication
from tbdesk.app.application import prepare
from tbdesk.app.window import MainWindow
from tbdesk.ui.charts.chart import Chart

application = QApplication([])
prepare(application)
window = MainWindow()
window.show()
window.open(["demo"])
while window.workbench.snapshot.loading or not any(chart.frame for chart in window.findChildren(Chart)):
    application.processEvents()
print(len(window.workbench.snapshot.runs))
window.close()
"""


def run(*command, cwd, **variables):
    """Returns what the command printed. Its settings and caches go to `cwd`, so that the tester's are not changed."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {f"XDG_{kind}_HOME": str(cwd / kind) for kind in ("CONFIG", "CACHE", "STATE")} | variables
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=900
    )
    if done.returncode or "Traceback" in done.stderr or any(cwd.glob("STATE/**/errors.log")):
        sys.exit(f"This command failed: {command}\n{done.stdout}{done.stderr}")
    return done.stdout


def install(package, folder):
    """Returns the Python of the new environment."""
    python = folder / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    run(sys.executable, "-m", "venv", folder / "env", cwd=folder)
    run(python, "-m", "pip", "install", Path(package).resolve(), cwd=folder)
    assert "tensorboard" not in run(python, "-m", "pip", "list", cwd=folder).lower()
    return python


def check(python, folder):
    tbdesk = Path(python).with_name("tbdesk.exe" if sys.platform == "win32" else "tbdesk")
    assert "native reader" in run(tbdesk, "--version", cwd=folder), "the C kernel is missing"
    run(tbdesk, "demo", "--out", "demo", cwd=folder)
    run(tbdesk, "plot", "demo", DATA / "tf2_summary", "-o", "charts.png", "--strict", cwd=folder)
    assert (folder / "charts.png").stat().st_size > 100_000
    assert run(python, "-c", LOAD, cwd=folder) == "(242, 3)\n"
    platform = {"QT_QPA_PLATFORM": "offscreen"} if sys.platform == "linux" else {}
    assert run(python, "-c", WINDOW, cwd=folder, **platform) == "31\n"


def main(package=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        check(install(package, folder) if package else sys.executable, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
