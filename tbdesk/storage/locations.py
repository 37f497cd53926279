"""Paths and URLs as people write them, and the one spelling that the rest of tbdesk uses."""

import os
import re
from typing import NamedTuple

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
_URL = re.compile(rf"({_SCHEME})([^/]*)(.*)", re.DOTALL)
_AS_FOR_SCP = re.compile(r"((?:[^/\\:]+@)?(?:\[[^/\]]+\]|[^/\\:@]+)):(.*)", re.DOTALL)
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
    """Or bucket."""
    user: str = ""
    port: str = ""


def is_remote(path: str) -> bool:
    return "://" in path and _URL.match(path) is not None


def reaches_out(path: str) -> bool:
    """Whether opening it shows another machine who we are. Windows logs in to any share that is named."""
    return is_remote(path) or len(os.path.splitdrive(path)[0]) > 2


def absolute(text: str) -> str:
    """Any password is blotted out here, before it can be stored or shown, and `address_of` refuses the rest."""
    if text[:7].lower() == "file://":
        from urllib.request import url2pathname

        text = url2pathname(text[7:].removeprefix("localhost"))
    elif not is_remote(text) and (short := _AS_FOR_SCP.fullmatch(text)):
        host, path = short.groups()
        is_drive = len(host) == 1 or bool(os.path.splitdrive(text)[0])
        if not (is_drive or host.startswith("~") or os.path.lexists(re.split(r"[/\\]", text)[0])):
            if re.match("[^/]*@[^/]*:", path):
                text = f"ssh://{text}"
            else:
                text = f"ssh://{host}/" + (path if path.startswith("/") or path.split("/")[0] == "~" else f"~/{path}")
    if not (url := _URL.match(_PASSWORD.sub(rf"\1:{_HIDDEN}@", text))):
        return os.path.abspath(os.path.expanduser(text))
    scheme = SCHEMES.get(scheme := url[1][:-3].lower(), scheme)
    rest = _QUERY.sub(f"?{_HIDDEN}", url[2] + url[3])
    if scheme != "ssh":  # There a user's name is a key or a token.
        rest = re.sub("^[^/]*@", f"{_HIDDEN}@", rest)
    host, *parts = rest.split("/")
    return "/".join([f"{scheme}://{host}", *(part for part in parts if part not in ("", "."))])


def with_slashes(path: str) -> str:
    """On Windows, joining paths puts backslashes into URLs too."""
    return path.replace(os.sep, "/")


def split(url: str) -> tuple[str, str]:
    """`ssh://host` and `/path`, which may be empty."""
    parts = _URL.match(with_slashes(url))
    assert parts, url
    return parts[1] + parts[2], parts[3]


def parent(path: str) -> str:
    """The top of a disk, host or bucket is its own."""
    if not is_remote(path):
        return os.path.dirname(path)
    origin, below = split(path)
    return origin + below.rpartition("/")[0]


def address_of(url: str) -> Address:
    """Raises OSError if it cannot be connected to."""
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
    raise OSError(f"“{host}” is no name of a {'host' if scheme == 'ssh' else 'bucket'}")


def without_secrets(message: str) -> str:
    """For what a library or a server says, which may quote a request."""
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("SECRET|TOKEN$|PASSW|ACCESS_KEY", name):
            message = message.replace(value, _HIDDEN)
    message = re.sub(r"(https?://)[^/\s]*@", rf"\1{_HIDDEN}@", message)
    return re.sub(r"""(https?://[^\s?"']*)\?[^\s"']*""", r"\1", message)
