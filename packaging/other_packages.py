"""The disk image for macOS, and the installer and archive for Windows."""

import os
import platform
import shutil
import subprocess
from pathlib import Path


def macos(dist, work, version):
    shutil.rmtree(folder := work / "dmg", ignore_errors=True)
    subprocess.run(["ditto", dist / "tbdesk.app", folder / "tbdesk.app"], check=True)  # It keeps the signature whole.
    (folder / "Applications").symlink_to("/Applications")
    path = dist / f"tbdesk-{version}-macos-{platform.machine()}.dmg"
    subprocess.run(
        ["hdiutil", "create", "-ov", "-volname", "tbdesk", "-format", "ULMO", "-srcfolder", folder, path], check=True
    )
    yield path


def windows(dist, work, version):
    name = f"tbdesk-{version}-windows-x64"
    yield Path(shutil.make_archive(str(dist / name), "zip", dist, "tbdesk"))
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Inno Setup 6", "ISCC.exe")
    if not (compiler := shutil.which("iscc") or shutil.which(usual)):
        print("No installer is built, as Inno Setup 6 is not installed.")
        return
    facts = [f"/DVersion={version}", f"/DApp={dist / 'tbdesk'}", f"/DIcon={work / 'icons' / 'tbdesk.ico'}"]
    subprocess.run(
        [compiler, "/Q", *facts, f"/O{dist}", f"/F{name}-setup", Path(__file__).with_name("tbdesk.iss")], check=True
    )
    yield dist / f"{name}-setup.exe"
