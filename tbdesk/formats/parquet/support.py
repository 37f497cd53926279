"""Parquet needs pyarrow, which is optional."""

import importlib.util
import sys


def missing_support() -> str:
    """Returns what the user can do if pyarrow is missing, and otherwise an empty string."""
    if importlib.util.find_spec("pyarrow"):
        return ""
    if getattr(sys, "frozen", False):
        return "Parquet is not part of the packaged app; install tbdesk with pip, and add: pip install pyarrow"
    return "Parquet needs the optional extra `parquet`; add it with: pip install pyarrow"
