"""Installs the app for this user, as `TBDESK_INSTALLER` names it, and uninstalls it again."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.journeys.desktop import eventually

INSTALLER = os.environ.get("TBDESK_INSTALLER")
UNINSTALL_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\tbdesk"


def install(folder=None):
    """Returns the exit status. NSIS takes the rest of the line after /D= as the folder, with no quotes."""
    return subprocess.call(f'"{INSTALLER}" /S' + (f" /D={folder}" if folder else ""), timeout=240)


def uninstall(folder):
    import winreg

    def is_listed():
        try:
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, UNINSTALL_KEY).Close()
        except FileNotFoundError:
            return False
        return True

    subprocess.run([Path(folder, "uninstall.exe"), "/S"], check=True, timeout=60)
    eventually(lambda: not is_listed())  # The uninstaller starts a copy of itself, and does not wait for it.


@contextmanager
def installed_in(folder):
    assert install(folder) == 0
    try:
        yield folder
    finally:
        uninstall(folder)
