"""Tests tbdesk for Windows on Linux. `make test-windows` runs this.

under_wine.py [STEP ...]

A step is a folder or a file of tests, `app` (build the app and its installer), or `installed` (install it, test what
was installed, and uninstall it). With no step, all are run.
"""

import runpy
import shutil
import sys
from pathlib import Path

import pythons
from wine import ROOT, WORK, running_wine, windows_path

PACKAGING, DIST = ROOT / "packaging", WORK / "dist"
VERSION = runpy.run_path(str(ROOT / "tbdesk" / "__init__.py"))["__version__"]
SECONDS_PER_TEST = 300


def test_folders():
    """Each folder gets a process of its own, because a test that takes too long ends its process."""
    folders = {path.parent.relative_to(ROOT) for path in ROOT.glob("tests/**/test_*.py")}
    outermost = [folder for folder in folders if folders.isdisjoint(folder.parents)]
    return sorted(map(str, outermost), key=lambda folder: (folder != "tests/windows", folder))


def run_tests(wine, python, *arguments, **variables):
    # Qt's offscreen platform finds no fonts by itself. The tests look at pixels, so they get the font of Linux.
    fonts = next(Path("/usr/share/fonts").rglob("Inter*.[ot]tf")).parent
    variables["WINEQT_QPA_FONTDIR"] = windows_path(fonts)  # Wine passes on Qt's variables only with this prefix.
    # Only the tests' own process is in UTF-8 mode. The commands that it starts have the legacy code page.
    pytest = ["-X", "utf8", "-m", "pytest", "-q", "-rfEs", f"--timeout={SECONDS_PER_TEST}"]
    status = wine.run_python(python, *pytest, *arguments, check=False, tools=[pythons.pdf_tools()], **variables)
    return status in (0, 5)  # 5 means that the folder has only slow tests.


def build_app(wine):
    """Does what packaging/build.py does on Windows."""
    python, work = pythons.for_the_app(), WORK / "app"
    wine.run_python(python, "-c", "import tbdesk.kernel._native", PYTHONSAFEPATH="1")
    wine.run_python(python, "packaging/icons.py", windows_path(work / "icons"))
    places = ["--distpath", windows_path(DIST), "--workpath", windows_path(work)]
    options = ["--noconfirm", "--log-level", "WARN", *places]
    wine.run_python(python, "-m", "PyInstaller", *options, "packaging/tbdesk.spec", PYTHONSAFEPATH="1")
    shutil.copy(ROOT / "LICENSE", DIST / "tbdesk" / "LICENSE.txt")
    for path in runpy.run_path(str(PACKAGING / "other_packages.py"))["windows"](DIST, work, VERSION):
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size / 1e6:.0f} MB", flush=True)


def main(steps):
    WORK.mkdir(parents=True, exist_ok=True)
    python = pythons.for_tests()
    failed = []
    with running_wine() as wine:
        wine.prepare(python)
        for step in steps or [*test_folders(), "app", "installed"]:
            print(f"== {step}", flush=True)
            if step == "app":
                build_app(wine)
                continue
            tests = (
                ["packaging/windows/installer_test.py", "packaging/smoke_test.py"] if step == "installed" else [step]
            )
            installer = windows_path(DIST / f"tbdesk-{VERSION}-windows-x64-setup.exe")
            if not run_tests(wine, python, *tests, TBDESK_INSTALLER=installer):
                failed.append(step)
    if failed:
        sys.exit(f'Some tests failed. To repeat only their steps: make test-windows ONLY="{" ".join(failed)}"')


if __name__ == "__main__":
    main(sys.argv[1:])
