"""Builds the app as dist/tbdesk, and then this platform's packages, unless given `--app-only`. Needs only Python.

`--portable` builds for older Linux systems too. It must run in the environment that `make portable-app` sets up.
"""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import linux_packages
import macos_app
import other_packages
import symbol_versions

ROOT = Path(__file__).resolve().parents[1]
WORK, DIST = ROOT / "build" / "app", ROOT / "dist"
VERSION = runpy.run_path(str(ROOT / "tbdesk" / "__init__.py"))["__version__"]
SOURCES = ("tbdesk", "resources", "pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE")
WITH_DEBUG_SYMBOLS = ("aiohttp", "frozenlist", "multidict", "propcache", "wrapt", "yaml")
EXTRAS = "ssh,s3,gcs,parquet" if sys.platform == "linux" else "ssh,s3"
IS_PORTABLE = "--portable" in sys.argv


def run(*command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if IS_PORTABLE:  # pip must choose wheels for an old glibc, and PyInstaller must prefer conda-forge's libraries.
        environment |= {"PYTHONPATH": str(ROOT / "packaging" / "portable"), "LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    subprocess.run(list(map(str, command)), check=True, cwd=WORK, env=environment)


def install_in_venv():
    """Returns the Python of a separate environment, so that no package of the developer's ends up in the app."""
    folder = WORK / ("portable-env" if IS_PORTABLE else "env")
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        run(sys.executable, "-m", "venv", folder)
    with tempfile.TemporaryDirectory() as copy:  # A build in place would pick up files from earlier builds.
        for name in SOURCES:
            if (ROOT / name).is_dir():
                shutil.copytree(
                    ROOT / name, Path(copy, name), ignore=shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
                )
            else:
                shutil.copy(ROOT / name, copy)
        run(python, "-m", "pip", "install", "--quiet", f"{copy}[{EXTRAS}]", "pyinstaller>=6.10,<7", "pillow")
    run(python, "-c", "import tbdesk.kernel._native")  # The C kernel is optional elsewhere, but the app must be fast.
    return python


def check_symbol_versions(app):
    print(f"The app needs glibc {symbol_versions.dotted(symbol_versions.newest_glibc(app))} or later.")
    if IS_PORTABLE and (reasons := symbol_versions.too_new_for_rhel_8(app)):
        sys.exit("\n".join(["The app would not start on RHEL 8.", *reasons]))


def main(*arguments):
    WORK.mkdir(parents=True, exist_ok=True)
    python = install_in_venv()
    run(python, ROOT / "packaging" / "icons.py", WORK / "icons")
    options = ["--noconfirm", "--log-level", "WARN", "--distpath", DIST, "--workpath", WORK]
    run(python, "-m", "PyInstaller", *options, ROOT / "packaging" / "tbdesk.spec")
    shutil.copy(ROOT / "LICENSE", DIST / "tbdesk" / "LICENSE.txt")
    if sys.platform == "linux":
        # Strip only these libraries. Some wheels patch theirs in a way that strip breaks.
        internal = DIST / "tbdesk" / "_internal"
        run(
            "strip",
            "--strip-debug",
            *internal.glob("libpython*"),
            *internal.glob("python3*/lib-dynload/*.so"),
            *internal.glob("tbdesk/kernel/*.so"),
            *(path for name in WITH_DEBUG_SYMBOLS for path in internal.glob(f"{name}/**/*.so")),
        )
        check_symbol_versions(DIST / "tbdesk")
    if "--app-only" not in arguments:
        make = {"win32": other_packages.windows, "darwin": macos_app.build}.get(sys.platform, linux_packages.build)
        for path in make(DIST, WORK, VERSION):
            print(f"{path.relative_to(ROOT)}: {path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
