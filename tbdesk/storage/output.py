"""Writing a file so that a failure leaves the old one whole."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def safe_name(text: str) -> str:
    """For a file, on any system, from a name that may hold anything. It may be empty."""
    name = re.sub(r"[^\w-]+", "_", text).encode()[:100].decode(errors="ignore").strip("_-")
    return name + "_" * bool(re.fullmatch("con|prn|aux|nul|(com|lpt).", name, re.IGNORECASE))


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(path, "wb") as device:  # A pipe or device must not be renamed over.
            yield device
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".tbdesk-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as file:
            yield file
        if mode is not None:
            os.chmod(draft, stat.S_IMODE(mode))
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, draft):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(draft)
