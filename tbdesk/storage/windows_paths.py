"""Windows' rules for paths: their length, and the names that a file cannot have. Other systems have neither."""

import errno
import os
import re
import sys

_MAX_PLAIN_LENGTH = 247  # The limit for a folder. That for a file is 259.
_PREFIX, _SHARE_PREFIX = "\\\\?\\", "\\\\?\\UNC\\"
_DEVICE = re.compile(r"(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]) *(\..*)?", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[<>:"|?*]')


def is_too_long(path: str) -> bool:
    """Whether Windows may refuse the path in its plain spelling. The current folder counts towards the length."""
    return sys.platform == "win32" and len(os.path.abspath(path)) > _MAX_PLAIN_LENGTH


def extended(path: str) -> str:
    """Returns the spelling in which a long path works, even if long paths are not turned on in Windows."""
    return extended_folder(path) if is_too_long(path) else path


def extended_folder(path: str) -> str:
    """Like `extended`, but also for a short path, because the paths below it may be long."""
    if sys.platform != "win32" or path.startswith(_PREFIX):
        return path
    path = os.path.abspath(path)
    return _SHARE_PREFIX + path[2:] if path.startswith("\\\\") else _PREFIX + path


def plain(path: str) -> str:
    """Undoes `extended`."""
    if sys.platform != "win32":
        return path
    if path.startswith(_SHARE_PREFIX):
        return "\\\\" + path.removeprefix(_SHARE_PREFIX)
    return path.removeprefix(_PREFIX) if path[5:6] == ":" else path


def check_name(path: str) -> None:
    """Raises OSError for a name that Windows would take for a device, or for a hidden stream of another file."""
    name = os.path.basename(path)
    if sys.platform != "win32" or name.lower() == os.devnull:
        return
    if device := _DEVICE.fullmatch(name):
        raise OSError(errno.EINVAL, f"Windows keeps the name {device[1].upper()} for a device", path)
    if character := _FORBIDDEN.search(name):
        raise OSError(errno.EINVAL, f"Windows does not allow “{character[0]}” in the name of a file", path)
