"""A Wine prefix in build/windows, with a display of its own and what Wine 8 lacks to run current libraries."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build" / "windows"
PREFIX = WORK / "wine"
COMPILER = "x86_64-w64-mingw32-gcc"

_OVERRIDES = (
    "mscoree,mshtml=",  # Wine would offer to download .NET and a browser.
    "winemenubuilder.exe=d",  # It would add the installed app to this machine's menus.
    "winedbg.exe=d",  # A crash must end the program, not wait in a dialog.
    "ucrtbase=n,b",
)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, display, output):
        self._output = output
        unwanted = ("PYTHON", "QT_", "XDG_", "WAYLAND_", "WINE")
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
        self._environment |= {
            "DISPLAY": display,
            "LC_ALL": "C.UTF-8",  # For the names of files. The code pages are those of an American Windows.
            "WINEPREFIX": str(PREFIX),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": ";".join(_OVERRIDES),
        }

    def run(self, *command, check=True, **variables):
        """Returns the program's exit status."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._output, "stderr": self._output}
        command = ["wine", *map(str, command)]
        return subprocess.run(command, cwd=ROOT, env=self._environment | variables, check=check, **streams).returncode

    def run_python(self, folder, *arguments, check=True, tools=(), **variables):
        """`tools` are more folders for the PATH. The first is what `conda activate` would add."""
        libraries = ";".join(map(windows_path, [folder / "Library" / "bin", *tools]))
        return self.run(folder / "python.exe", *arguments, check=check, WINEPATH=libraries, **variables)

    def prepare(self, python_folder):
        self.run("winecfg", "-v", "win10")
        system = PREFIX / "drive_c" / "windows" / "system32"
        # NumPy 2 calls functions for complex numbers that Wine's C runtime lacks. Python comes with Microsoft's.
        (system / "ucrtbase.dll").unlink()  # Wine's services are running, and would crash if it were written over.
        shutil.copy(python_folder / "ucrtbase.dll", system)
        for source in (HERE / "missing_in_wine").glob("*.c"):
            subprocess.run([COMPILER, "-O2", "-shared", source, "-o", system / f"{source.stem}.dll"], check=True)

    def stop(self):
        """Ends the programs of this prefix, and no others."""
        subprocess.run(["wineserver", "--kill"], env=self._environment)


@contextmanager
def running_wine():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
        # The programs get a pipe, whatever our own output is. Wine's services keep it open, so one serves them all.
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as printer,
    ):
        wine = Wine(f":{server.stdout.readline().strip()}", printer.stdin)
        try:
            yield wine
        finally:
            wine.stop()
            server.terminate()
