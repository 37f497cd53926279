"""A results table as a LaTeX `tabular`. It needs the package booktabs, and no other."""

import re
import unicodedata
from itertools import groupby

from tbdesk.features.sweeps.table.layout import FOOTNOTE, CellText, ResultsLayout, TableHeading
from tbdesk.model.math_symbols import SYMBOLS
from tbdesk.model.math_text import as_latex
from tbdesk.model.text import printable

_ESCAPES = {
    **{symbol: f"$\\{name}$" for name, symbol in SYMBOLS.items() if name.isalpha() and not symbol.isascii()},
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # After a line break, these would be its arguments.
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_LETTERS_OF_EVERY_FONT = "ßæÆœŒøØłŁı–—…\N{LEFT SINGLE QUOTATION MARK}’“”"
_ACCENTED_LETTER = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_LAST_ACCENTED_LETTER = "ž"
# pdfLaTeX stops at a letter that it does not know. XeLaTeX and LuaLaTeX take any.
_UNICODE_COMMAND = r"\providecommand{\unicodetext}[2]{\ifdefined\Umathcode#1\else[#2]\fi}"


def _is_known(character: str) -> bool:
    if character.isascii() or character in _ESCAPES or character in _LETTERS_OF_EVERY_FONT:
        return True
    decomposed = unicodedata.normalize("NFD", character)
    return character <= _LAST_ACCENTED_LETTER and _ACCENTED_LETTER.fullmatch(decomposed) is not None


def escaped_for_latex(text: str) -> str:
    pieces = []
    for is_known, group in groupby(printable(text), _is_known):
        characters = "".join(group)
        if is_known:
            pieces.append("".join(_ESCAPES.get(character, character) for character in characters))
        else:
            codes = " ".join(f"U+{ord(character):04X}" for character in characters)
            pieces.append(rf"\unicodetext{{{characters}}}{{{codes}}}")
    return re.sub(r"([-,])(?=\1)", r"\1{}", "".join(pieces))  # TeX would join two of these into another sign.


def _name(text: str) -> str:
    return as_latex(text, escaped_for_latex)


def _cell(cell: CellText) -> str:
    text = cell.numbers.replace("-", "$-$").replace("±", r"$\pm$").replace("–", "--")
    if cell.exponent:
        text = f"({text})" if cell.spread else text
        power = str(cell.exponent).replace("-", "$-$")
        text += rf"$\times$10\textsuperscript{{{power}}}"
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    return text + r"\rlap{$^\dagger$}" if cell.is_partial else text


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _shared_headings(columns: list[TableHeading]) -> list[str]:
    cells, rules, first = [""], [], 2
    for above, group in groupby(columns, lambda column: column.above):
        count = len(list(group))
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{_name(above)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    return [_line(cells), " ".join(rules)]


def latex_of(layout: ResultsLayout) -> str:
    width = len(layout.columns) + 1
    lines = [rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}", r"\toprule"]
    if layout.columns[0].above:
        lines += _shared_headings(layout.columns)
    lines.append(_line([_name(layout.corner), *(_name(column.text) for column in layout.columns)]))
    for above, rows in groupby(zip(layout.rows, layout.cells, strict=True), lambda row: row[0].above):
        lines.append(r"\midrule")
        if above:
            lines.append(_line([rf"\multicolumn{{{width}}}{{l}}{{\emph{{{_name(above)}}}}}"]))
        lines += [_line([_name(heading.text), *map(_cell, cells)]) for heading, cells in rows]
    lines.append(r"\bottomrule")
    if layout.has_footnote:
        # It takes no width, so that it does not stretch the last column.
        lines.append(_line([rf"\rlap{{\footnotesize $^\dagger$ {FOOTNOTE}}}"]))
    lines.append(r"\end{tabular}")
    start = [r"% Needs \usepackage{booktabs}.", rf"% \caption{{{escaped_for_latex(layout.caption)}}}"]
    if any(r"\unicodetext" in line for line in (*start, *lines)):
        start.append(_UNICODE_COMMAND + "%")
    return "\n".join([*start, *lines]) + "\n"
