import os
import sys
from importlib import invalidate_caches

import pytest

from tbdesk.plugin import installed
from tests.support.places import ROOT

EXAMPLE = (ROOT / "examples/plugin/tbdesk_points.py").read_text()


class Site:
    """A folder of installed packages, for this process and its children."""

    def __init__(self, folder):
        self.folder = folder
        self._modules = set()

    def install(self, name, code, package=None):
        """`code` follows that of the example, so it can change a part of that."""
        package = package or f"tbdesk_{name}"
        record = self.folder / f"{package}-1.0.dist-info"
        record.mkdir(exist_ok=True)
        (record / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[tbdesk.features]\n{name} = {package}:PLUGIN\n")
        (self.folder / f"{package}.py").write_text(f"{EXAMPLE}\nimport sys\nfrom dataclasses import replace\n{code}\n")
        self._modules.add(package)
        self.restart()

    def install_example(self):
        self.install("points", "")

    def install_with(self, name, part, code="", **fields):
        """Installs only the example's reader or panel, with these fields replaced by the given source code."""
        changes = ", ".join(f"{field}={source}" for field, source in fields.items())
        self.install(name, f"{code}\nPLUGIN = Plugin(interface_version=1, {part}=replace(PLUGIN.{part}, {changes}))")

    def uninstall(self, name):
        (self.folder / f"tbdesk_{name}-1.0.dist-info/entry_points.txt").unlink()
        self.restart()

    def restart(self):
        """Forgets the plugins, as a new process would."""
        for name in self._modules:
            sys.modules.pop(name, None)
        installed.load_all.cache_clear()
        invalidate_caches()
        os.utime(self.folder)


@pytest.fixture
def site(tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    site = Site(folder)
    site.restart()
    yield site
    site.restart()


@pytest.fixture
def mixed(tmp_path):
    """The example's runs `fast` and `slow`, and the event file of the run `events`."""
    import shutil

    from tests.support import wire

    folder = shutil.copytree(ROOT / "examples/plugin/logs", tmp_path / "logs")
    wire.write(folder / "events", wire.scalars(range(3)))
    return folder
