"""The names in a dataset, which follow Hive: `run=NAME/data.parquet`."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

MARKER = "_tbdesk.json"
"""Marks a folder as a dataset of tbdesk's. Other readers skip a name that starts with an underscore."""
DATA_FILE = "data.parquet"
PREFIX = "run="
FULL_NAME_KEY = b"tbdesk.run"
"""In a file's metadata: the name of its run, if that is too long for a folder."""
TAG_KEY = b"tbdesk.tag"
"""In a column's metadata: its tag, if a fixed column has that name."""

_MAX_NAME_BYTES = 255
_SHORTENED_BYTES = 230
# Letters outside ASCII stay as they are, because Spark would decode each escaped byte as a letter of its own.
_UNSAFE = re.compile(r"(?![A-Za-z0-9_.,-])[\x00-\x7f]|\.\Z")
# DuckDB and Spark would take these for a number, a date or no value, unless their first character is escaped.
_NOT_TEXT = re.compile(r"[-.]*(?:[0-9][-+0-9a-fxtz_.: ]*|null|nan|inf|infinity|epoch|__hive_default_partition__)", re.I)


def folder_names(runs: Sequence[str]) -> dict[str, str]:
    """Returns each run's folder. The folders differ even where the file system ignores the case of ASCII letters."""
    counts = Counter(run.lower() for run in runs)
    return {run: _folder_name(run, escapes_capitals=counts[run.lower()] > 1) for run in runs}


def run_of(folder: str) -> str:
    return unquote(folder.removeprefix(PREFIX))


def is_data_file(name: str) -> bool:
    return name.endswith(".parquet") and not name.startswith(("_", "."))


def _folder_name(run: str, escapes_capitals: bool) -> str:
    parts = list(run)
    unsafe = {match.start() for match in _UNSAFE.finditer(run)}
    if _NOT_TEXT.fullmatch(run):
        unsafe.add(0)
    if escapes_capitals:
        unsafe |= {match.start() for match in re.finditer("[A-Z]", run)}
    for index in unsafe:
        parts[index] = "".join(f"%{byte:02X}" for byte in run[index].encode())
    name = PREFIX + "".join(parts)
    if len(name.encode()) <= _MAX_NAME_BYTES:
        return name
    import hashlib  # Imported late, as every start imports this module.

    start = name.encode()[:_SHORTENED_BYTES].decode(errors="ignore")
    return re.sub("%.?$", "", start) + "~" + hashlib.sha256(run.encode()).hexdigest()[:16]
