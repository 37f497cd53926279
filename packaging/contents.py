"""What the app leaves out, and the licences of the system's libraries that it bundles."""

import re
import shutil
import subprocess
from pathlib import Path

UNUSED_MODULES = [
    *["tkinter", "curses", "readline", "xmlrpc", "pydoc_data", "lib2to3", "test"],
    *["setuptools", "pkg_resources", "distutils", "pip", "pyarrow", "numpy.f2py", "numpy.distutils", "numpy.testing"],
    "gcsfs",  # gcsfs needs gRPC and Google's client, which are larger than ssh and S3 together.
    *["dask", "distributed"],  # The workers of a cluster need tbdesk from pip, and so does the client.
    "openTSNE",  # It needs SciPy and scikit-learn.
    *["pandas.tests", "pandas.plotting._matplotlib", "pandas.io.clipboard", "pandas.io.formats.style"],
    *["pyqtgraph.opengl", "pyqtgraph.examples", "pyqtgraph.jupyter", "pyqtgraph.flowchart", "pyqtgraph.console"],
    *[
        "PySide6.QtNetwork",
        "PySide6.QtQml",
        "PySide6.QtQuick",
        "PySide6.QtUiTools",
        "PySide6.QtDBus",
        "PySide6.QtPrintSupport",
    ],
]
_UNUSED_FILES = re.compile(
    r"/translations/|pyqtgraph/(?:icons/peegee|examples)|pandas/io/formats/templates|opengl32sw"
    r"|/plugins/(?:egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations|wayland-graphics-integration-client)/"
    r"|/plugins/platforms/(?:lib)?q(?:eglfs|linuxfb|minimal|vkkhrdisplay|vnc|direct2d)"
    r"|/plugins/imageformats/(?!(?:lib)?q(?:svg|ico|gif|jpeg)\.)|libqgtk3|virtualkeyboard"
    r"|botocore/data/(?!(?:s3|sts|sso|sso-oidc|signin)/)[^/]+/|botocore/.*/examples-1"
    r"|Qt6?(?:Network|Qml|Quick|Pdf|VirtualKeyboard|EglF)"
)
# Every desktop has these libraries. Its copies must be used, as they are tied to its drivers, fonts and settings.
_DESKTOP_LIBRARIES = re.compile(
    r"lib(?:stdc\+\+|gcc_s|z|X11|X11-xcb|Xau|Xdmcp|fontconfig|freetype|expat|dbus-1|g(?:lib|thread)-2\.0|wayland-\w+)\.so"
)


def is_used(name):
    return not _UNUSED_FILES.search("/" + name.replace("\\", "/"))


def needed_libraries(binaries, is_own):
    """For Linux. Returns the app's binaries, and the system libraries that they need and that a desktop may lack."""
    by_name = {Path(entry[0]).name: entry for entry in binaries if not is_own(entry[1]) and entry[2] == "BINARY"}
    kept = [entry for entry in binaries if entry not in by_name.values()]
    pending = [entry for entry in kept if entry[2] != "SYMLINK"]
    while pending:
        listing = subprocess.check_output(["objdump", "-p", pending.pop()[1]], text=True)
        for name in re.findall(r"NEEDED +(\S+)", listing):
            if name in by_name and not _DESKTOP_LIBRARIES.match(name):
                kept.append(by_name.pop(name))
                pending.append(kept[-1])
    return kept


def debian_licences(paths):
    """Returns the copyright file of each Debian package that provides one of these libraries."""
    if not shutil.which("dpkg"):
        return {}
    licences = {}
    for path in paths:
        owner = subprocess.run(["dpkg", "-S", f"*/{Path(path).resolve().name}"], capture_output=True, text=True).stdout
        package = owner.partition(":")[0]
        copyright_file = Path("/usr/share/doc", package, "copyright")
        if copyright_file.is_file():
            licences[package] = copyright_file
    return licences
