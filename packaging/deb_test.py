"""The .deb that `make app` has built, as Debian's and the desktops' own tools see it."""

import subprocess

from tests.support.places import ROOT


def test_the_package(tmp_path):
    package = max((ROOT / "dist").glob("*.deb"), key=lambda path: path.stat().st_mtime)
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    (entry,), (facts,) = (list(tmp_path.glob(f"usr/share/{name}/*")) for name in ("applications", "metainfo"))
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert "inode/directory" in entry.read_text() and "Exec=tbdesk %F" in entry.read_text()
    subprocess.run(["appstreamcli", "validate", "--no-net", facts], check=True)
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert "libc6 (>= " in depends and "libfontconfig1" in depends and "python" not in depends
    assert subprocess.check_output([tmp_path / "usr/bin/tbdesk", "--version"]).startswith(b"tbdesk ")
