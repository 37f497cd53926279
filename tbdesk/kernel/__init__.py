"""The hot loops, in C where it is built and otherwise in Python. They work on buffers and open no files."""

import importlib
import os
from functools import cache
from typing import cast

from tbdesk.kernel.interface import Kernel

_MODULES = {"native": "tbdesk.kernel._native", "python": "tbdesk.kernel.twin"}


def named(name: str) -> Kernel:
    """Returns the `native` or the `python` kernel. Raises ImportError if the native one is not built."""
    return cast(Kernel, importlib.import_module(_MODULES[name]))


@cache
def default() -> Kernel:
    if os.environ.get("TBDESK_READER") == "python":
        return named("python")
    try:
        return named("native")
    except ImportError:
        return named("python")


def describe() -> str:
    return f"{default().NAME} reader, {default().CHECKSUM} checksums"
