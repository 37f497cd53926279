"""Runs the app of `make portable-app` on glibc 2.28, the C library of RHEL 8, from conda-forge's sysroot."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.journeys.desktop import desktop, eventually
from tests.journeys.wayland import wayland_desktop
from tests.support.pictures import blue
from tests.support.places import DATA, ROOT

ENVIRONMENT = ROOT / "build/portable"
OLD_GLIBC = ENVIRONMENT / "x86_64-conda-linux-gnu/sysroot/lib64"


@pytest.fixture
def app(tmp_path):
    """The loader is copied, because it is a link, and PyInstaller recognises a loader only by the link's name."""
    return [shutil.copy(OLD_GLIBC / "ld-linux-x86-64.so.2", tmp_path), ROOT / "dist/tbdesk/tbdesk"]


@pytest.fixture
def variables(tmp_path):
    libraries = os.pathsep.join(map(str, [OLD_GLIBC, ENVIRONMENT / "lib"]))
    return {"HOME": str(tmp_path), "LD_LIBRARY_PATH": libraries, "FONTCONFIG_PATH": "/etc/fonts"}


def loaded_c_libraries(process):
    return set(re.findall(r"/(libc[-.][\w.]+)$", Path(f"/proc/{process.pid}/maps").read_text(), re.MULTILINE))


def test_the_commands(app, variables, tmp_path):
    def run(*arguments):
        return subprocess.check_output([*app, *arguments], env=variables, cwd=tmp_path, text=True, timeout=120)

    assert "native reader" in run("--version")
    run("export", DATA / "keras_fit", "-o", "scalars.parquet")
    assert " 0 problems" in run("info", "scalars.parquet")
    run("plot", DATA / "keras_fit", "-o", "charts.pdf")
    assert (tmp_path / "charts.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("window_system", ["X11", "Wayland"])
def test_the_window(app, variables, window_system):
    with desktop() if window_system == "X11" else wayland_desktop() as screen:
        variables |= {"DISPLAY": screen.display} if window_system == "X11" else screen.variables
        process = screen.launch(*app, DATA / "keras_fit", env=variables)
        eventually(lambda: blue(screen.screen()).any(axis=0).sum() > 400)
        assert loaded_c_libraries(process) == {"libc-2.28.so"}
