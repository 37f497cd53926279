"""Something that could not be read."""

import json
import os
from typing import NamedTuple


class Problem(NamedTuple):
    path: str
    message: str
    """The cause, its place in the file, and what was lost."""
    offset: int | None = None
    """The byte at which the damage starts, if that is known."""

    def __str__(self) -> str:
        return f"{shown_path(self.path)}: {self.message}"


class Note(NamedTuple):
    """Something that was assumed or left out on purpose. Unlike a Problem, it does not fail `--strict`."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{shown_path(self.path)}: {self.message}"


def shown_path(path: str) -> str:
    """On Windows, joining paths puts backslashes into URLs too. The user is shown slashes."""
    return path.replace(os.sep, "/") if "://" in path else path


def reason(error: BaseException) -> str:
    """Returns an error's message, without the number and path that OSError adds."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def json_fault(error: ValueError | RecursionError) -> str:
    """Says why a text could not be parsed as JSON."""
    if isinstance(error, json.JSONDecodeError):
        place = f"line {error.lineno:,}, column {error.colno:,}"
        return f"{place} is not valid JSON: {error.msg}" if error.doc.strip() else "it is empty"
    if isinstance(error, UnicodeDecodeError):
        return f"byte {error.start:,} is not valid text; save the file as UTF-8"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
