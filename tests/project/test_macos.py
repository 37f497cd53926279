"""What can be checked of the macOS app on another system."""

import os
import plistlib
import runpy
import sys

import pytest
from PySide6.QtGui import QAction, QKeySequence

from tbdesk.app.actions import COMMANDS
from tbdesk.storage.remote.login_path import FINDER_PATH, path_variable
from tbdesk.ui.keys import platform_keys, with_key_names
from tbdesk.workspace.files import SUFFIX
from tests.support.places import ROOT

PACKAGING = runpy.run_path(str(ROOT / "packaging/macos_app.py"))
TAKEN_BY_THE_SYSTEM = {"Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+Space", "Ctrl+H", "Ctrl+Alt+H", "Ctrl+M", "Ctrl+Shift+Q"}
needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no login shell")


def test_the_app_owns_workspaces_and_accepts_folders_and_any_file():
    facts = plistlib.loads(plistlib.dumps(PACKAGING["info_plist"]("1.2.3", "14.0")))
    (declared,) = facts["UTExportedTypeDeclarations"]
    assert declared["UTTypeTagSpecification"]["public.filename-extension"] == [SUFFIX.lstrip(".")]
    ranks = {kind: one["LSHandlerRank"] for one in facts["CFBundleDocumentTypes"] for kind in one["LSItemContentTypes"]}
    assert ranks == {declared["UTTypeIdentifier"]: "Owner", "public.folder": "Alternate", "public.data": "Alternate"}
    with open(PACKAGING["ENTITLEMENTS"], "rb") as file:
        assert all(name.startswith("com.apple.security.") for name in plistlib.load(file))


def test_the_most_demanding_wheel_sets_the_oldest_system():
    both = "Tag: cp312-cp312-macosx_10_13_x86_64\nTag: cp312-cp312-macosx_15_0_x86_64"
    wheels = ["Tag: py3-none-any", None, both, "Tag: cp310-abi3-macosx_14_0_universal2"]
    assert PACKAGING["oldest_system"](wheels) == "14.0"


def test_no_shortcut_is_taken_by_the_system_or_used_twice():
    keys = [platform_keys(command.keys, "darwin") for command in COMMANDS if command.keys]
    assert len(set(keys)) == len(keys) and TAKEN_BY_THE_SYSTEM.isdisjoint(keys)
    assert [QKeySequence(text).toString() for text in keys] == keys
    assert with_key_names("Ctrl+Space, or Ctrl+K", "darwin") == "Option+Esc, or Cmd+K"
    assert with_key_names("Ctrl+K", "linux") == "Ctrl+K"


def test_only_about_and_quit_move_to_the_application_menu(app):
    roles = {action.text(): action.menuRole() for action in app.window.findChildren(QAction)}
    assert (roles["&About tbdesk"], roles["&Quit"]) == (QAction.MenuRole.AboutRole, QAction.MenuRole.QuitRole)
    assert roles["Save Picture &with Options…"] == QAction.MenuRole.NoRole


@needs_a_shell
def test_ssh_gets_the_path_of_the_login_shell(tmp_path, monkeypatch):
    (tmp_path / ".bash_profile").write_text('echo Welcome\nexport PATH="/opt/my tools:$PATH"\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert path_variable() == {}
    monkeypatch.setenv("PATH", FINDER_PATH)
    assert path_variable()["PATH"].startswith("/opt/my tools:")


@needs_a_shell
@pytest.mark.parametrize("script", ["exec sleep 60", "exit 1"])
def test_a_shell_that_hangs_or_fails_leaves_the_path_alone(tmp_path, monkeypatch, script):
    (tmp_path / "shell").write_text(f"#!/bin/sh\n{script}\n")
    os.chmod(tmp_path / "shell", 0o755)
    monkeypatch.setenv("SHELL", str(tmp_path / "shell"))
    monkeypatch.setenv("PATH", FINDER_PATH)
    assert path_variable(timeout_seconds=0.2) == {}
