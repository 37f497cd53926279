"""A results table in GitHub's Markdown."""

import re

from tbdesk.features.sweeps.table.layout import DAGGER, FOOTNOTE, CellText, ResultsLayout
from tbdesk.model.text import printable

_WITH_BACKSLASH = re.compile(r"[`*_\[\]|]")
# Some parsers take no backslash before these. The last three would start a link, a mention or an emoji.
_AS_ENTITY = re.compile(r"[\\<>&~$]|(?<=www)\.|@|:(?=\S)", re.IGNORECASE)
_MAX_PADDED_WIDTH = 40


def escaped_for_markdown(text: str) -> str:
    text = _AS_ENTITY.sub(lambda match: f"&#{ord(match[0])};", printable(text))
    return _WITH_BACKSLASH.sub(r"\\\g<0>", text)


def _cell(cell: CellText) -> str:
    text = cell.text.removesuffix(DAGGER)
    if cell.is_best:
        text = f"**{text}**"
    return f"{text} {DAGGER}" if cell.is_partial else text


def markdown_of(layout: ResultsLayout) -> str:
    """The columns are padded, so that the text is also easy to read as it is."""
    rows = [[escaped_for_markdown(text) for text in (layout.corner, *(column.whole for column in layout.columns))]]
    for heading, cells in zip(layout.rows, layout.cells, strict=True):
        rows.append([escaped_for_markdown(heading.whole), *map(_cell, cells)])
    first, *others = (min(max(3, *map(len, column)), _MAX_PADDED_WIDTH) for column in zip(*rows, strict=True))
    rows.insert(1, [":".ljust(first, "-"), *(":".rjust(width, "-") for width in others)])
    lines = [f"| {' | '.join([row[0].ljust(first), *map(str.rjust, row[1:], others)])} |" for row in rows]
    below = [escaped_for_markdown(layout.caption), f"{DAGGER} {FOOTNOTE}" if layout.has_footnote else ""]
    return "\n\n".join(filter(None, ["\n".join(lines), *below])) + "\n"
