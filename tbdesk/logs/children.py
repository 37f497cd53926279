"""Starts a Python process that imports this same tbdesk."""

import os
import sys
from pathlib import Path


def python_calling(module: str, function: str, *arguments: str) -> list[str]:
    """Returns a command line. The child gets this process's `sys.path`, which a notebook may have changed."""
    search_path = [os.path.abspath(folder) for folder in sys.path]
    own_folder = str(Path(__file__).parents[2])
    if own_folder not in search_path:  # It was found in the current folder, which has changed since.
        search_path.insert(0, own_folder)
    code = f"import sys; sys.path[:] = {search_path!r}; from {module} import {function}; {function}()"
    return [sys.executable, "-c", code, *arguments]
