"""The system libraries that Qt needs on Linux. This module imports no Qt, as it is used when Qt fails to load."""

import ctypes
import sys

_DEBIAN_PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-xinerama.so.0": "libxcb-xinerama0",
}
FONT_PACKAGE = "fonts-inter"


def missing_packages() -> list[str]:
    if sys.platform != "linux":
        return []
    missing = []
    for library, package in _DEBIAN_PACKAGES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def install_hint(packages: list[str] | None = None) -> str:
    packages = missing_packages() if packages is None else packages
    return f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(packages)}" if packages else ""
