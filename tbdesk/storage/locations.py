"""Paths and URLs as people write them, and the one spelling that the rest of tbdesk uses."""

import os
import re
import sys
from typing import NamedTuple

from tbdesk.storage.windows_paths import plain

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
_URL = re.compile(rf"({_SCHEME})([^/]*)(.*)", re.DOTALL)
_SCP_STYLE = re.compile(r"((?:[^/\\:]+@)?(?:\[[^/\]]+\]|[^/\\:@]+)):(.*)", re.DOTALL)
SCHEMES = {"ssh": "ssh", "sftp": "ssh", "scp": "ssh", "s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs"}
_HIDDEN = "***"
_PASSWORD = re.compile(rf"^({_SCHEME}[^/:\[]*):(?![0-9]*(?:/|$)).*@", re.DOTALL)
_QUERY = re.compile(r"\?[\w.-]+=.*", re.DOTALL)
# No leading hyphen, which ssh would take as an option, and nothing that a ProxyCommand's shell would expand.
_SSH_HOST = re.compile(r"(?:(\w[\w.@+-]*)@)?(?:(\w[\w.+-]*)|\[([0-9A-Fa-f:.]+(?:%\w+)?)\])(?::([0-9]{1,5}))?")
_BUCKET = re.compile(r"\w[\w.-]*")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")


class Address(NamedTuple):
    scheme: str
    host: str
    """The name of the host or bucket."""
    user: str = ""
    port: str = ""


def is_remote(path: str) -> bool:
    return "://" in path and _URL.match(path) is not None


def contacts_another_machine(path: str) -> bool:
    """Whether opening the path identifies the user to another machine. Windows logs in to any share it opens."""
    return is_remote(path) or len(os.path.splitdrive(path)[0]) > 2


def absolute(text: str) -> str:
    """Returns the standard spelling of a path or URL.

    Any password is masked here, before it can be stored or shown. `address_of` refuses a masked location.
    """
    if text[:7].lower() == "file://":
        from urllib.request import url2pathname

        rest = text[7:].removeprefix("localhost")
        names_a_share = sys.platform == "win32" and re.match(r"[^/:]+/", rest)
        text = url2pathname(f"//{rest}" if names_a_share else rest)
    elif not is_remote(text) and (scp_style := _SCP_STYLE.fullmatch(text)):
        host, path = scp_style.groups()
        is_drive = len(host) == 1
        if not (is_drive or host.startswith("~") or os.path.lexists(re.split(r"[/\\]", text)[0])):
            if re.match("[^/]*@[^/]*:", path):  # As in user:password@host:path.
                text = f"ssh://{text}"
            elif path.startswith("/") or path.split("/")[0] == "~":
                text = f"ssh://{host}/{path}"
            else:
                text = f"ssh://{host}/~/{path}"
    url = _URL.match(_PASSWORD.sub(rf"\1:{_HIDDEN}@", text))
    if not url:
        path = plain(os.path.abspath(os.path.expanduser(text)))
        return path[0].upper() + path[1:]  # Only a drive's letter can change. Programs write it in either case.
    scheme = url[1].removesuffix("://").lower()
    scheme = SCHEMES.get(scheme, scheme)
    rest = _QUERY.sub(f"?{_HIDDEN}", url[2] + url[3])
    if scheme != "ssh":  # In other schemes, the user name is a key or a token.
        rest = re.sub("^[^/]*@", f"{_HIDDEN}@", rest)
    host, *parts = rest.split("/")
    return "/".join([f"{scheme}://{host}", *(part for part in parts if part not in ("", "."))])


def with_slashes(path: str) -> str:
    """On Windows, joining paths puts backslashes into URLs too."""
    return path.replace(os.sep, "/")


def child(folder: str, name: str) -> str:
    """For a name from a listing. On Windows, `os.path.join` would take `a:b` in an archive or a bucket for a drive."""
    return os.path.join(folder, "") + name


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it. On Windows, either may be written with either slash."""
    return f"{with_slashes(path)}/".startswith(with_slashes(folder).rstrip("/") + "/")


def split(url: str) -> tuple[str, str]:
    """Returns the origin, such as `ssh://host`, and the `/path`, which may be empty."""
    parts = _URL.match(with_slashes(url))
    assert parts, url
    return parts[1] + parts[2], parts[3]


def parent(path: str) -> str:
    """The root of a disk, host or bucket is its own parent."""
    if not is_remote(path):
        return os.path.dirname(path)
    origin, below = split(path)
    return origin + below.rpartition("/")[0]


def address_of(url: str) -> Address:
    """Raises OSError if the URL is not one that tbdesk can connect to."""
    scheme, _, host = split(url)[0].partition("://")
    if scheme not in SCHEMES:
        raise OSError(f"tbdesk opens ssh://, s3:// and gs://, but not {scheme}://")
    if _HIDDEN in host or url.endswith(f"?{_HIDDEN}"):
        instead = "ssh will ask for it" if scheme == "ssh" else "the store's usual settings are used"
        raise OSError(f"a location must not hold a password, key or option; leave it out, and {instead}")
    if scheme == "ssh" and (parts := _SSH_HOST.fullmatch(host)):
        return Address(scheme, parts[2] or parts[3], parts[1] or "", parts[4] or "")
    if scheme != "ssh" and _BUCKET.fullmatch(host):
        return Address(scheme, host)
    raise OSError(f"“{host}” is not a valid {'host' if scheme == 'ssh' else 'bucket'} name")


def without_secrets(message: str) -> str:
    """Masks secrets in a message from a library or a server, which may quote a request."""
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("SECRET|TOKEN$|PASSW|ACCESS_KEY", name):
            message = message.replace(value, _HIDDEN)
    message = re.sub(r"(https?://)[^/\s]*@", rf"\1{_HIDDEN}@", message)
    return re.sub(r"""(https?://[^\s?"']*)\?[^\s"']*""", r"\1", message)
