"""Installs the system packages that tbdesk needs. Without permission to do so, prints the command to run.

system_packages.py run | app | test | test-portable | test-all | windows | bench
"""

import ctypes.util
import glob
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

REQUIREMENTS = runpy.run_path(str(Path(__file__).parents[1] / "tbdesk" / "ui" / "requirements.py"))
FOR_RUN = {"cc": "build-essential"}
FOR_APP = FOR_RUN | {"objdump": "binutils", "dpkg-shlibdeps": "dpkg-dev"}
FOR_TEST = FOR_APP | {
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "openbox": "openbox",
    "pdfinfo": "poppler-utils",
    "git": "git",
    "pgrep": "procps",
    "ssh": "openssh-client",
}
FOR_TEST_PORTABLE = FOR_TEST | {
    "sway": "sway",
    "wl-paste": "wl-clipboard",
    "appstreamcli": "appstream",
    "desktop-file-validate": "desktop-file-utils",
}
FOR_TEST_ALL = FOR_TEST_PORTABLE | {
    "x86_64-w64-mingw32-gcc": "gcc-mingw-w64-x86-64",
    "chromium": "chromium",
    "chromedriver": "chromium-driver",
    "java": "default-jre-headless",
    "pdflatex": "texlive-latex-base texlive-latex-recommended lmodern",
    "qemu-aarch64": "qemu-user",
    "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    "x86_64-linux-gnu-gcc": "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
}
FOR_WINDOWS = {
    "wine": "wine wine64",
    "makensis": "nsis",
    "x86_64-w64-mingw32-gcc": "gcc-mingw-w64-x86-64",
    "Xvfb": "xvfb",
}
PROGRAMS = {
    "run": FOR_RUN,
    "app": FOR_APP,
    "test": FOR_TEST,
    "test-portable": FOR_TEST_PORTABLE,
    "test-all": FOR_TEST_ALL,
    "windows": FOR_WINDOWS,
    "bench": FOR_TEST | {"rclone": "rclone"},
}


def missing(purpose):
    packages = REQUIREMENTS["missing_packages"]()
    packages += [
        name for program, names in PROGRAMS[purpose].items() if not shutil.which(program) for name in names.split()
    ]
    if purpose != "run":  # The app does not bundle these, but the .deb's dependencies are computed from them.
        packages += [
            f"libwayland-{name}0" for name in ("client", "cursor") if not ctypes.util.find_library(f"wayland-{name}")
        ]
    if purpose in ("test-all", "bench") and not ctypes.util.find_library("wrap"):  # For sshd.
        packages.append("libwrap0")
    # Any font will do for running; the tests look at pixels, and so need the same one everywhere.
    if not glob.glob(f"/usr/share/fonts/**/{'' if purpose == 'run' else 'Inter'}*.[ot]tf", recursive=True):
        packages.append(REQUIREMENTS["FONT_PACKAGE"])
    if sys.base_prefix == "/usr" and not Path(sysconfig.get_path("include"), "Python.h").exists():
        packages.append("python3-dev")
    if subprocess.run([sys.executable, "-c", "import ensurepip"], capture_output=True).returncode:
        packages.append("python3-venv")
    return packages


def installer():
    """Returns a command that installs without asking for a password, or None."""
    if not shutil.which("apt-get"):
        return None
    command = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid() == 0:
        return command
    may_sudo = shutil.which("sudo") and not subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode
    return ["sudo", "-n", *command] if may_sudo else None


def main(purpose):
    if sys.platform != "linux" or not (packages := missing(purpose)):
        return
    if command := installer():
        print("Installing", *packages, flush=True)
        subprocess.run([*command, "update"])
        if not subprocess.run([*command, "install", "-y", "--no-install-recommends", *packages]).returncode:
            return
    print("Some system packages are missing.", REQUIREMENTS["install_hint"](packages), file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
