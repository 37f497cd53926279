"""Sets up Python for Windows, with tbdesk and its kernel, by tools that run on Linux."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from wine import COMPILER, ROOT, WORK, windows_path

_VERSION = "3.11"
_QT = "PySide6-Essentials==6.8.*"  # The libraries in missing_in_wine are enough for this version.
_SOURCES = ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE")
_DOWNLOADS = WORK / "downloads"


def for_tests():
    """Returns the folder of a Python that imports tbdesk from this checkout."""
    folder = _python("python", "--extra", "dev", "pytest-timeout")
    shutil.rmtree(_packages(folder) / "tbdesk")
    (_packages(folder) / "tbdesk.pth").write_text(windows_path(ROOT), "utf-8")
    _give_dask_the_plain_clock(folder)
    _build_kernel(folder, ROOT)
    return folder


def for_the_app():
    """Returns the folder of a separate Python, so that no package of the tests ends up in the app."""
    folder = _python("app-python", "--extra", "ssh", "--extra", "s3", "pyinstaller>=6.10,<7", "pillow")
    _build_kernel(folder, _packages(folder))
    return folder


def pdf_tools():
    """Returns the folder of pdftotext and the other programs with which the tests read PDFs."""
    _from_conda_forge(WORK / "poppler", "poppler")
    return WORK / "poppler" / "Library" / "bin"


def _packages(folder):
    return folder / "Lib" / "site-packages"


def _python(name, *requirements):
    folder = WORK / name
    _from_conda_forge(folder, f"python={_VERSION}")
    platform = "--python-platform", "x86_64-pc-windows-msvc", "--python-version", _VERSION
    _install(folder, *platform, "--requirements", ROOT / "pyproject.toml", _QT, *requirements)
    with tempfile.TemporaryDirectory() as copy:  # A build in place would pick up files from earlier builds.
        for source in ("tbdesk", "resources"):
            shutil.copytree(ROOT / source, Path(copy, source), ignore=shutil.ignore_patterns("*.so", "*.py[cd]"))
        for source in _SOURCES:
            shutil.copy(ROOT / source, copy)
        _install(folder, "--no-deps", "--reinstall", copy)
    return folder


def _from_conda_forge(folder, package):
    if folder.exists():
        return
    if not shutil.which("micromamba"):
        sys.exit("Python for Windows comes from conda-forge, which needs micromamba: see https://mamba.readthedocs.io")
    options = ["--quiet", "--yes", "--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    environment = os.environ | {"CONDA_PKGS_DIRS": str(_DOWNLOADS / "conda")}
    subprocess.run(["micromamba", "create", *options, "--prefix", folder, package], env=environment, check=True)
    # micromamba puts pip where Linux has it, and Wine could take that folder for Lib.
    shutil.rmtree(folder / "lib", ignore_errors=True)


def _install(folder, *arguments):
    # With no compiler, crcmod and tbdesk leave out their extensions, which would be built for Linux.
    environment = os.environ | {"CC": "false", "UV_CACHE_DIR": str(_DOWNLOADS / "uv")}
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", _packages(folder), *arguments]
    subprocess.run(command, env=environment, check=True)


def _give_dask_the_plain_clock(folder):
    """On Windows, Dask first waits for five equal readings of the clock. Wine's clock is too fine to give them."""
    module = _packages(folder) / "distributed" / "metrics.py"
    source = module.read_text("utf-8")
    module.unlink()  # It is a hard link to uv's cache.
    module.write_text(source.replace("if WINDOWS and sys.version_info < (3, 13):", "if False:"), "utf-8")


def _build_kernel(folder, parent):
    sources = sorted((ROOT / "tbdesk" / "kernel").glob("*.c"))
    options = ["-O2", "-s", "-shared", "-static-libgcc", "-DMS_WIN64", "-DPy_LIMITED_API=0x030B0000"]
    python = [f"-I{folder / 'include'}", f"-L{folder / 'libs'}", "-lpython3"]
    kernel = parent / "tbdesk" / "kernel" / "_native.pyd"
    subprocess.run([COMPILER, *options, *sources, *python, "-o", kernel], check=True)
