"""Takes a terminal's colour codes out of text."""

import re

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x08")


def without_colours(text: str) -> str:
    return _ESCAPE.sub("", text)
