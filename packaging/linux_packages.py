"""The portable archive and the .deb."""

import datetime
import os
import platform
import shutil
import subprocess
import tarfile
from pathlib import Path
from string import Template

from symbol_versions import binaries_in

ROOT = Path(__file__).resolve().parents[1]
APP_ID = "org.tbdesk.tbdesk"
CONTROL = """\
Package: tbdesk
Version: {version}
Architecture: {architecture}
Maintainer: The tbdesk maintainers <tbdesk@example.invalid>
Installed-Size: {kibibytes}
Depends: {libraries}, fonts-inter | fonts-dejavu-core | fonts-noto-core, xkb-data
Section: science
Priority: optional
Description: desktop workbench for machine-learning logs
 Shows TensorBoard event files, debugger dumps, profiling folders and
 scheduler logs, with no server, browser or import step.
"""


def build(dist, work, version):
    yield archive(dist, version)
    if shutil.which("dpkg-shlibdeps"):
        yield deb(dist, work, version)
    else:
        print("No .deb is built, as dpkg-dev is not installed.")


def archive(dist, version):
    def without_owner(entry):
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    path = dist / f"tbdesk-{version}-linux-{platform.machine()}.tar.xz"
    with tarfile.open(path, "w:xz", preset=2) as file:  # With gzip, it would be over 130 MB.
        file.add(dist / "tbdesk", "tbdesk", filter=without_owner)
    return path


def deb(dist, work, version):
    root = work / "deb" / "debian" / "tbdesk"
    resources = ROOT / "resources" / "linux"
    shutil.rmtree(work / "deb", ignore_errors=True)
    shutil.copytree(dist / "tbdesk", root / "usr/lib/tbdesk", symlinks=True)
    metainfo = Template((resources / f"{APP_ID}.metainfo.xml").read_text()).substitute(
        version=version, date=datetime.date.today()
    )
    files = {
        f"applications/{APP_ID}.desktop": (resources / f"{APP_ID}.desktop").read_bytes(),
        f"mime/packages/{APP_ID}.xml": (resources / f"{APP_ID}.mime.xml").read_bytes(),
        f"metainfo/{APP_ID}.metainfo.xml": metainfo.encode(),
        f"icons/hicolor/scalable/apps/{APP_ID}.svg": (ROOT / "resources/icons/tbdesk.svg").read_bytes(),
        "doc/tbdesk/copyright": (ROOT / "LICENSE").read_bytes() + b"\nHelp > About has the licences of the parts.\n",
    }
    for size in (16, 24, 32, 48, 64, 128, 256, 512):
        files[f"icons/hicolor/{size}x{size}/apps/{APP_ID}.png"] = (work / "icons" / f"{size}.png").read_bytes()
    for name, data in files.items():
        path = root / "usr/share" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    for name in ("usr/bin", "DEBIAN"):
        (root / name).mkdir()
    (root / "usr/bin/tbdesk").symlink_to("../lib/tbdesk/tbdesk")
    contents = [path for path in root.rglob("*") if not path.is_symlink()]
    for path in (root, *contents):  # The modes must not depend on the builder's umask.
        path.chmod(0o755 if path.is_dir() or path == root / "usr/lib/tbdesk/tbdesk" else 0o644)
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    fields = {
        "libraries": dependencies(root),
        "kibibytes": sum(path.stat().st_size for path in contents) // 1024,
    }
    (root / "DEBIAN/control").write_text(CONTROL.format(version=version, architecture=architecture, **fields))
    path = dist / f"tbdesk_{version}_{architecture}.deb"
    subprocess.run(
        ["dpkg-deb", "--root-owner-group", "-Zxz", "-z2", "--build", root, path], check=True, stdout=subprocess.DEVNULL
    )
    return path


def dependencies(root):
    """Returns the dependencies that dpkg-shlibdeps finds from the symbols that the binaries use."""
    binaries = list(binaries_in(root))
    (root.parent / "control").write_text("Source: tbdesk\n\nPackage: tbdesk\nArchitecture: any\n")
    folders = [f"-l{folder}" for folder in {path.parent for path in binaries}]
    command = ["dpkg-shlibdeps", "-O", "--warnings=0", "--ignore-missing-info", *folders, *binaries]
    output = subprocess.check_output(command, cwd=root.parents[1], env=os.environ | {"LC_ALL": "C"}, text=True)
    return output.partition("shlibs:Depends=")[2].strip()
