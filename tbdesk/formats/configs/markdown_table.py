"""Hyperparameters that were logged as a Markdown table of names and values, as CleanRL and its descendants do."""

import re
from typing import Any

_RULE = re.compile(r"\|? *:?-+:? *\| *:?-+:? *\|?")
_WORDS = {"True": True, "true": True, "False": False, "false": False, "None": None}
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,70})")
_DECIMAL = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|inf)")


def read_markdown_table(text: str) -> dict[str, Any]:
    """Returns the rows of the tables that have two columns. The headers' words do not matter."""
    settings = {}
    lines = [line.strip() for line in text.split("\n")]
    is_in_table = False
    for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
        if _is_rule(line):
            is_in_table = _RULE.fullmatch(" ".join(line.split())) is not None
        elif not line or _is_rule(next_line):
            is_in_table = False
        elif is_in_table and "|" in line[1:]:
            # Writers do not escape the bars in a value.
            name, _, value = line.removeprefix("|").removesuffix("|").partition("|")
            if name.strip():
                settings[_unquoted(name)] = _typed(_unquoted(value).replace("\\|", "|"))
    return settings


def _is_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: ")


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    for mark in ("**", "`"):
        if len(cell) > 2 * len(mark) and cell.startswith(mark) and cell.endswith(mark):
            cell = cell[len(mark) : -len(mark)]
    return cell


def _typed(text: str) -> Any:
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text, text)
