"""Checks the archive and the .deb that `make app` has built, with the tools of Debian and of the desktops."""

import subprocess

from tests.support.places import ROOT


def test_the_archive_is_under_130_megabytes():
    archive = max((ROOT / "dist").glob("*-linux-*.tar.xz"), key=lambda path: path.stat().st_mtime)
    assert archive.stat().st_size < 130e6


def test_the_package(tmp_path):
    package = max((ROOT / "dist").glob("*.deb"), key=lambda path: path.stat().st_mtime)
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    (entry,) = tmp_path.glob("usr/share/applications/*")
    (metainfo,) = tmp_path.glob("usr/share/metainfo/*")
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert "inode/directory" in entry.read_text() and "Exec=tbdesk --reuse-window %F" in entry.read_text()
    subprocess.run(["appstreamcli", "validate", "--no-net", metainfo], check=True)
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert "libc6 (>= " in depends and "libfontconfig1" in depends and "python" not in depends
    assert subprocess.check_output([tmp_path / "usr/bin/tbdesk", "--version"]).startswith(b"tbdesk ")
