"""What tbdesk is built from, with each part's version and licence. It reads files, and imports no Qt."""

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
    """tbdesk, and all that it needs on this platform, with what is installed of the remote back ends."""
    found: dict[str, metadata.Distribution] = {}
    waiting = ["tbdesk", "asyncssh", "s3fs", "gcsfs"]
    while waiting:
        try:
            one = metadata.distribution(waiting.pop(0))
        except metadata.PackageNotFoundError:
            continue  # It is for another platform, or optional.
        if found.setdefault(one.name, one) is one:
            waiting += [re.split(r"[^\w.-]", need)[0] for need in one.requires or () if "extra ==" not in need]
    return list(found.values())


def _own_text(one: metadata.Distribution) -> str:
    files = [file for file in one.files or () if file.parts[0].endswith("-info") and _LICENCE_FILE.search(str(file))]
    texts = [Path(str(file.locate())).read_text("utf-8", "replace") for file in files]
    return (
        "\n\n\n".join(texts)
        or (one.metadata.get_all("License-Expression") or one.metadata.get_all("License") or [""])[0]
    )


def python_licence() -> Path | None:
    places = (
        Path(sysconfig.get_path("stdlib"), "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE_PYTHON.txt"),
    )
    return next((place for place in places if place.is_file()), None)


def components(folder: Path, qt_version: str) -> list[Component]:
    """`folder` has the texts that no package brings. The packaged app has more there, for its libraries."""
    texts = {path.stem: path.read_text("utf-8", "replace") for path in sorted(folder.glob("*.txt"))}
    gnu = f"\n\n\n{texts.pop('LGPL-3.0')}\n\n\n{texts.pop('GPL-3.0')}"
    found = []
    for one in distributions():
        if one.name.lower().startswith("pyside6"):
            found.append(Component("Qt and PySide6", one.version, _QT.format(qt=qt_version, version=one.version) + gnu))
        elif one.name != "shiboken6":
            found.append(Component(one.name, one.version, _own_text(one)))
    own = texts.pop("Python", None) or ((place := python_licence()) and place.read_text("utf-8", "replace"))
    found.append(Component("Python", platform.python_version(), own or "Python Software Foundation License"))
    found.sort(key=lambda one: (one.name != "tbdesk", one.name != "Qt and PySide6", one.name.casefold()))
    return found + [Component(name, "", text) for name, text in texts.items()]
