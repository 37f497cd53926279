"""Puts a report's body, data, styles and scripts into one page, which may load nothing."""

import base64
import hashlib
import html
from collections.abc import Iterator, Sequence
from string import Template

from tbdesk.storage.resources import RESOURCES

_STYLES = ("theme.css", "layout.css", "charts.css", "tables.css", "print.css")
_SCRIPTS = (
    *("data.js", "numbers.js", "scale.js", "ticks.js", "labels.js", "lines.js", "shapes.js", "plot.js"),
    *("annotations.js", "hover.js", "gestures.js", "chart.js", "switches.js", "tables.js", "main.js"),
)


def page_pieces(title: str, body: str, styles: str, charts: Sequence[str]) -> Iterator[str]:
    """`body` is HTML. `styles` and each of `charts` are JSON that has no `<`."""
    style, script = _joined(_STYLES), f'"use strict";\n{_joined(_SCRIPTS)}'
    policy = (
        f"default-src 'none'; script-src '{_hash_of(script)}'; style-src '{_hash_of(style)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    yield Template(_joined(["head.html"])).substitute(title=html.escape(title), policy=policy, style=style)
    yield body
    yield f'\n<script type="application/json" id="styles">{styles}</script>\n'
    for chart in charts:
        yield f'<script type="application/json" class="chart-data">{chart}</script>\n'
    yield f"<script>{script}</script>\n</body>\n</html>\n"


def _joined(names: Sequence[str]) -> str:
    return "\n".join((RESOURCES / "report" / name).read_text("utf-8") for name in names)


def _hash_of(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
