"""The components of tbdesk, with their versions and licences. This module reads files, and does not import Qt."""

import platform
import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = """Qt {qt} and PySide6 {version} are copyright The Qt Company Ltd. and others, and are used under the GNU Lesser \
General Public License, version 3. It follows, with the General Public License that it supplements.

They are unmodified shared libraries, in the folders PySide6 and shiboken6. You may replace them with builds of your \
own, and reverse-engineer tbdesk to debug those. Their source:

https://download.qt.io/archive/qt/
https://download.qt.io/official_releases/QtForPython/

The code that Qt itself takes from others is credited at https://doc.qt.io/qt-6/licenses-used-in-qt.html"""


class Component(NamedTuple):
    name: str
    version: str
    text: str


def distributions() -> list[metadata.Distribution]:
    """Returns tbdesk, the remote back ends, pyarrow and t-SNE if they are installed, and their dependencies here."""
    by_name: dict[str, metadata.Distribution] = {}
    pending = ["tbdesk", "asyncssh", "s3fs", "gcsfs", "pyarrow", "openTSNE"]
    while pending:
        try:
            package = metadata.distribution(pending.pop(0))
        except metadata.PackageNotFoundError:
            continue  # The package is optional, or for another platform.
        if package.name not in by_name:
            by_name[package.name] = package
            pending += [re.split(r"[^\w.-]", line)[0] for line in package.requires or () if "extra ==" not in line]
    return list(by_name.values())


def _licence_text(package: metadata.Distribution) -> str:
    """Returns the text of the package's licence files, or else the licence that its metadata names."""
    files = [
        file for file in package.files or () if file.parts[0].endswith("-info") and _LICENCE_FILE.search(str(file))
    ]
    if text := "\n\n\n".join(Path(str(file.locate())).read_text("utf-8", "replace") for file in files):
        return text
    names = package.metadata.get_all("License-Expression") or package.metadata.get_all("License")
    return names[0] if names else ""


def python_licence() -> Path | None:
    paths = (
        Path(sysconfig.get_path("stdlib"), "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE_PYTHON.txt"),
    )
    return next((path for path in paths if path.is_file()), None)


def components(folder: Path, qt_version: str) -> list[Component]:
    """`folder` holds the licences that no package includes. In the packaged app, it also has those of the libraries."""
    texts = {path.stem: path.read_text("utf-8", "replace") for path in sorted(folder.glob("*.txt"))}
    gnu = f"\n\n\n{texts.pop('LGPL-3.0')}\n\n\n{texts.pop('GPL-3.0')}"
    parts = []
    for package in distributions():
        if package.name.lower().startswith("pyside6"):
            notice = _QT.format(qt=qt_version, version=package.version)
            parts.append(Component("Qt and PySide6", package.version, notice + gnu))
        elif package.name != "shiboken6":
            parts.append(Component(package.name, package.version, _licence_text(package)))
    python_text = texts.pop("Python", None)
    if not python_text and (path := python_licence()):
        python_text = path.read_text("utf-8", "replace")
    parts.append(Component("Python", platform.python_version(), python_text or "Python Software Foundation License"))
    parts.sort(key=lambda part: (part.name != "tbdesk", part.name != "Qt and PySide6", part.name.casefold()))
    return parts + [Component(name, "", text) for name, text in texts.items()]
