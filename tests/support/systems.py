"""Skips what a system cannot do, with the reason."""

import ctypes
import ntpath
import os
import shutil
import sys

import pytest

from tbdesk.storage.windows_paths import extended_folder

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
_ERROR_MORE_DATA = 234

# How the system says that a file is missing. Wine and Windows have different words for it.
NO_SUCH_FILE = ctypes.FormatError(2).rstrip(".") if IS_WINDOWS else "No such file"

only_on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="it needs Windows; run `make test-windows`")


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


needs_resource_limits = not_on_windows("Windows has no resource limits to stand in for a full disk or machine")
needs_names_as_bytes = not_on_windows("a file's name on Windows is text, so it cannot be invalid UTF-8")
needs_missing_display = not_on_windows("Windows always has a display, so the window would open")
needs_posix_shell = not_on_windows("it needs a POSIX shell")


def skip_without_gnu_tar():
    if IS_WINDOWS or not shutil.which("tar"):
        pytest.skip("it needs GNU tar to write the archive")


def resolve_long_paths_under_wine():
    """Wine 8's GetFinalPathNameByHandle fails on a long path. The tests have no links there, so the path is final."""

    def final_name(path):
        try:
            return ask_the_system(path)
        except OSError as error:
            if error.winerror != _ERROR_MORE_DATA:
                raise
            return extended_folder(path)

    if IS_WINE:
        ask_the_system = ntpath._getfinalpathname
        ntpath._getfinalpathname = final_name


def pytest_configure():
    resolve_long_paths_under_wine()


@pytest.fixture(scope="session", autouse=IS_WINDOWS)
def skipping_without_symbolic_links(tmp_path_factory):
    """Windows makes them only in developer mode. Wine 8 reports success, and makes nothing."""

    def skip(target, link, *arguments, **options):
        if not str(link).endswith("current"):  # pytest makes such a link to each temporary folder, and needs none.
            pytest.skip(reason)

    link = tmp_path_factory.mktemp("links") / "link"
    try:
        link.symlink_to(link.parent)
    except OSError as error:
        reason = f"symbolic links cannot be made here: {error.strerror}"
    else:
        reason = None if link.is_symlink() else "Wine makes no symbolic links"
    with pytest.MonkeyPatch.context() as patch:
        if reason:
            patch.setattr(os, "symlink", skip)
        yield
