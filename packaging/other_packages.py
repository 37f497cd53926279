"""The installer and archive for Windows."""

import os
import shutil
import subprocess
from pathlib import Path


def windows(dist, work, version):
    name = f"tbdesk-{version}-windows-x64"
    yield Path(shutil.make_archive(str(dist / name), "zip", dist, "tbdesk"))
    default_compiler = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS", "makensis.exe")
    compiler = shutil.which("makensis") or shutil.which(default_compiler)
    if not compiler:
        print("No installer is built, as NSIS is not installed.")
        return
    path = dist / f"{name}-setup.exe"
    values = {"VERSION": version, "APP": dist / "tbdesk", "ICON": work / "icons" / "tbdesk.ico", "OUTPUT": path}
    defines = [f"-D{key}={value}" for key, value in values.items()]
    subprocess.run([compiler, "-V2", "-WX", *defines, Path(__file__).parent / "windows" / "installer.nsi"], check=True)
    yield path
