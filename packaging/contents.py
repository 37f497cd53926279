"""What the app leaves out, and the licences of the system's libraries that it bundles."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

UNUSED_MODULES = [
    *["tkinter", "curses", "readline", "xmlrpc", "pydoc_data", "lib2to3", "test"],
    *["setuptools", "pkg_resources", "distutils", "pip", "numpy.f2py", "numpy.distutils", "numpy.testing"],
    # tbdesk gives pyarrow open files, so pyarrow needs none of its own ways to reach other machines.
    *[f"pyarrow.{name}" for name in ("flight", "_flight", "_s3fs", "_gcsfs", "_azurefs", "_hdfs", "tests")],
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
    r"|libarrow_(?:flight|python_flight|s3|gcs|azure)|libarrow_python\w*\.so(?:\.\d+\.\d+\.\d+)?$"
    r"|/pyarrow/(?:include|includes|src|tests)/|/pyarrow/.*\.(?:pyx|pxd|pxi|pyi|h)$"
    r"|Qt6?(?:Network|Qml|Quick|Pdf|VirtualKeyboard|EglF)"
)
# Every desktop has these libraries. Its copies must be used, as they are tied to its drivers, fonts and settings.
_DESKTOP_LIBRARIES = re.compile(
    r"lib(?:stdc\+\+|gcc_s|z|X11|X11-xcb|Xau|Xdmcp|fontconfig|freetype|dbus-1|g(?:lib|thread)-2\.0|wayland-\w+)\.so"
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


def library_licences(paths):
    """Returns a licence file for each package that provides one of these libraries, from conda-forge or Debian."""
    paths = {Path(path).resolve() for path in paths}
    licences = {}
    for record in Path(sys.base_prefix, "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if provided := paths & {Path(sys.base_prefix, name).resolve() for name in package["files"]}:
            paths -= provided
            folder = Path(package["extracted_package_dir"], "info", "licenses")
            files = sorted(path for path in folder.rglob("*") if path.is_file())
            licences |= {f"{package['name']} ({path.stem})": path for path in files}
    return licences | _debian_licences(paths)


def _debian_licences(paths):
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
