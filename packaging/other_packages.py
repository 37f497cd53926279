"""The installer and archive for Windows."""

import os
import shutil
import subprocess
from pathlib import Path


def windows(dist, work, version):
    name = f"tbdesk-{version}-windows-x64"
    yield Path(shutil.make_archive(str(dist / name), "zip", dist, "tbdesk"))
    default_compiler = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Inno Setup 6", "ISCC.exe")
    compiler = shutil.which("iscc") or shutil.which(default_compiler)
    if not compiler:
        print("No installer is built, as Inno Setup 6 is not installed.")
        return
    defines = [f"/DVersion={version}", f"/DApp={dist / 'tbdesk'}", f"/DIcon={work / 'icons' / 'tbdesk.ico'}"]
    subprocess.run(
        [compiler, "/Q", *defines, f"/O{dist}", f"/F{name}-setup", Path(__file__).with_name("tbdesk.iss")], check=True
    )
    yield dist / f"{name}-setup.exe"
