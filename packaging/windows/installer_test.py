"""Installs the app in its usual place, opens logs as Explorer does, and uninstalls it. It runs on Windows or Wine."""

import ctypes
import os
import shutil
import struct
import subprocess
import winreg
from contextlib import contextmanager
from ctypes import wintypes
from pathlib import Path

import psutil
import pytest

from tbdesk import __version__
from tests.journeys.desktop import eventually
from tests.support.places import DATA
from tests.support.windows_installer import INSTALLER, UNINSTALL_KEY, install, uninstall

pytestmark = pytest.mark.skipif(not INSTALLER, reason="TBDESK_INSTALLER must name the installer")

FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "tbdesk")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "tbdesk.lnk")
MENUS = (r"Directory\shell\tbdesk", r"Directory\Background\shell\tbdesk", r"Drive\shell\tbdesk")
CLASSES = (".tbdesk", "tbdesk.workspace", r"Applications\tbdesk.exe", *MENUS)
WINDOWED, CONSOLE = 2, 3


@pytest.fixture(scope="module", autouse=True)
def installed():
    assert not FOLDER.exists(), "tbdesk is installed already, and this test would remove it"
    assert install() == 0
    yield
    if (FOLDER / "uninstall.exe").exists():
        uninstall(FOLDER)


def value_of(key, name=""):
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
        return winreg.QueryValueEx(opened, name)[0]


def subsystem_of(program):
    """The field of the program's header by which Windows decides whether to give it a console."""
    data = program.read_bytes()
    (header,) = struct.unpack_from("<I", data, 0x3C)
    return struct.unpack_from("<H", data, header + 0x5C)[0]


def window_titles():
    @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
    def note(window, _):
        text = ctypes.create_unicode_buffer(300)
        ctypes.windll.user32.GetWindowTextW(wintypes.HWND(window), text, len(text))
        titles.append(text.value)
        return True

    titles = []
    ctypes.windll.user32.EnumWindows(note, 0)
    return titles


@contextmanager
def window_from(class_key, path, folder, tmp_path):
    """Runs the command that the installer has registered, in the folder in which Explorer would."""
    command = value_of(rf"Software\Classes\{class_key}\command").replace("%1", str(path))
    environment = os.environ | {"WIN_PD_OVERRIDE_LOCAL_APPDATA": str(tmp_path / "settings")}
    environment.pop("QT_QPA_PLATFORM", None)
    process = psutil.Popen(command, cwd=folder, env=environment)
    try:
        eventually(lambda: any(path.stem in title and title.endswith("tbdesk") for title in window_titles()), 90)
        yield
    finally:
        process.kill()
        process.wait()
    assert not list(tmp_path.rglob("errors.log"))


def test_it_is_in_the_start_menu_and_the_list_of_apps():
    assert b"tbdesk.exe" in SHORTCUT.read_bytes()
    assert value_of(UNINSTALL_KEY, "DisplayVersion") == __version__
    assert value_of(UNINSTALL_KEY, "UninstallString") == f'"{FOLDER / "uninstall.exe"}"'


def test_only_the_commands_get_a_console():
    assert [subsystem_of(FOLDER / name) for name in ("tbdesk.exe", "tbdesk-console.exe")] == [WINDOWED, CONSOLE]
    assert __version__ in subprocess.check_output([FOLDER / "tbdesk-console.exe", "--version"], text=True)


def test_a_folder_opens_from_its_menu_and_can_still_be_renamed(tmp_path):
    logs = shutil.copytree(DATA / "keras_fit", tmp_path / "my lögs")
    assert [value_of(rf"Software\Classes\{key}") for key in MENUS] == ["Open with tbdesk"] * 3
    with window_from(MENUS[0], logs, logs, tmp_path):
        eventually(lambda: subprocess.call(["cmd", "/c", "ren", logs, "renamed"]) == 0 and not logs.exists())


def test_a_workspace_opens_and_the_running_app_is_not_overwritten(tmp_path):
    shutil.copytree(DATA / "keras_fit", tmp_path / "keras_fit")
    workspace = tmp_path / "my view.tbdesk"
    workspace.write_text('{"version": 1, "sources": ["keras_fit"]}')
    kind = value_of(r"Software\Classes\.tbdesk")
    with window_from(rf"{kind}\shell\open", workspace, tmp_path, tmp_path):
        assert install() != 0
    assert (FOLDER / "_internal" / "base_library.zip").exists()


def test_an_update_removes_old_libraries_and_uninstalling_leaves_only_the_users_files():
    old, own = FOLDER / "_internal" / "old.dll", FOLDER / "notes.txt"
    old.touch()
    own.touch()
    assert install() == 0 and not old.exists()
    uninstall(FOLDER)
    assert list(FOLDER.iterdir()) == [own] and not SHORTCUT.exists()
    shutil.rmtree(FOLDER)
    for key in CLASSES:
        with pytest.raises(FileNotFoundError):
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}")
