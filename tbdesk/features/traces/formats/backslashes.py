"""Handles Windows paths that were written into JSON strings without escaping, as PyTorch did up to version 2.0."""

import re

# A string with a backslash in it. If it is not valid JSON, it ends at the next quote, as a path may end in a backslash.
_STRING = re.compile(
    rb'"(?<!\\")(?=[^"\\]*+\\)'
    rb'(?:(?P<valid>(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"(?=\s*+[,:}\]]))|[^"]*+"?)'
)
_PRINTABLE_STRING = re.compile(rb'"[^"\0-\x1f]*+"\s*+[,:}\]]')
# Two backslashes at the start of a string may begin a network path.
_INTENDED_ESCAPE = re.compile(rb'\\["/u]|[^"]\\\\')
_STACK_FRAME = re.compile(rb'"[\w:.-]++(?:\\[bfnrt][\w.-]*+)++(?<=\.py)\([0-9]')


class UnescapedBackslashError(Exception):
    """The text must be read again, since earlier backslashes may have been taken for escapes."""


def has_invalid_escape(text: bytes) -> bool:
    """Binary garbage and a string that is cut off do not count."""
    return any(
        not string["valid"] and _PRINTABLE_STRING.match(text, string.start()) for string in _STRING.finditer(text)
    )


def has_unescaped_stack_frame(text: bytes) -> bool:
    r"""Finds a path such as `torch\nn\functional.py(10)`, which is valid JSON only by chance."""
    return b"\\" in text and b"\\\\" not in text and b".py(" in text and _STACK_FRAME.search(text) is not None


def with_backslashes_as(text: bytes, replacement: bytes) -> bytes:
    """Replaces the backslashes in strings. A string that was clearly escaped on purpose stays as it is."""

    def replaced(string: re.Match[bytes]) -> bytes:
        if string["valid"] and _INTENDED_ESCAPE.search(string[0]):
            return string[0]
        return string[0].replace(b"\\", replacement)

    return _STRING.sub(replaced, text) if b"\\" in text else text
