"""Writes a report in this process, and reads it back without a browser."""

import base64
import json
import re
import zlib
from html.parser import HTMLParser

import numpy as np

from tbdesk import cli
from tests.support import wire
from tests.support.systems import IS_WINDOWS


class Report(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.html = path, path.read_text("utf-8")
        self.elements, self.tables, self.charts, self._texts, self._open = [], [], [], [], []
        self.feed(self.html)
        self.text = " ".join(self._texts)

    def handle_starttag(self, tag, attributes):
        self.elements.append(element := {"tag": tag, "text": "", **dict(attributes)})
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        if tag not in ("meta", "link", "input"):
            self._open.append(element)

    def handle_endtag(self, tag):
        element = self._open.pop()
        assert element["tag"] == tag
        if tag in ("td", "th"):
            self.tables[-1][-1].append(element["text"])
        elif element.get("class") == "chart-data":
            self.charts.append(json.loads(element["text"]))

    def handle_data(self, data):
        is_code = self._open and self._open[-1]["tag"] in ("script", "style")
        for element in self._open[-1:] if is_code else self._open[-6:]:
            element["text"] += data
        if not is_code:
            self._texts.append(data)

    def texts(self, tag=None, style=None):
        return [one["text"] for one in self.elements if tag in (None, one["tag"]) and style in (None, one.get("class"))]

    def table(self, heading):
        """Returns the rows of the first table that has this column, as dicts."""
        headings, *rows = next(table for table in self.tables if heading in table[0])
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def chart(self, title):
        return next(chart for chart in self.charts if chart["title"] == title)

    @property
    def readable(self):
        """Everything but the packed numbers."""
        return re.sub('"bytes":"[^"]*"', "", self.html)


def arrays_of(chart):
    data, pools = zlib.decompress(base64.b64decode(chart["packed"]["bytes"])), []
    for length, kind in zip(chart["packed"]["lengths"], map(np.dtype, ("<i4", "<f4", "<f8")), strict=True):
        planes, data = data[: length * kind.itemsize], data[length * kind.itemsize :]
        pools.append(np.frombuffer(np.frombuffer(planes, np.uint8).reshape(kind.itemsize, -1).T.tobytes(), kind))
    directory, *pools = pools
    arrays = []
    for kind, length in directory.reshape(-1, 2):
        array, pools[kind & 1] = pools[kind & 1][:length].astype(float), pools[kind & 1][length:]
        arrays.append(array.cumsum() if kind & 2 else array)
    return arrays


def lines_of(chart):
    """Returns the arrays of each layer's first line, by the layer's label."""
    arrays = arrays_of(chart)
    return {
        layer["label"]: {name: arrays[number] for name, number in layer["lines"][0]["arrays"].items()}
        for layer in chart["layers"]
        if "lines" in layer
    }


def report_of(folder, *arguments):
    path = folder / "report.html"
    assert cli.run(["report", *map(str, arguments), "-o", str(path)]) == 0
    return Report(path)


def write_workspace_file(path, logs, view):
    path.write_text(json.dumps({"version": 1, "sources": [str(logs)], "view": view}))
    return path


def write_methods(folder):
    """Two methods in two environments with three seeds. The score is the step, times 2 for sac, plus the seed."""
    for algo, factor in (("ppo", 1), ("sac", 2)):
        for env, offset in (("ant", 0), ("hopper", 1000)):
            for seed in range(3):
                run = folder / algo / env / f"seed{seed}"
                run.mkdir(parents=True)
                (run / "params.json").write_text(json.dumps({"algo": algo, "env": env, "seed": seed}))
                rows = "".join(f"{step},{offset + factor * step + seed}\n" for step in range(0, 101, 5))
                (run / "progress.csv").write_text(f"step,score\n{rows}")
    return folder


MARKUP = ["<img src=x onerror=alert(1)>", "<!--<script>", "&lt;b&gt;\"'", "$x_1$ ${alert(1)}", "__proto__"]
# A folder's name on Windows cannot have angle brackets or double quotes.
HOSTILE_RUNS = [re.sub('[<>"]', "", name) for name in MARKUP] if IS_WINDOWS else MARKUP


def write_hostile(folder):
    """Each name is that of a run, a tag, a hyperparameter and its value."""
    for number, name in enumerate(HOSTILE_RUNS):
        texts = [*MARKUP, "</script><script>alert(1)</script>", "two\nlines\u2028", "w" * 10_000]
        points = (wire.scalar(step, number + step, tag) for step in range(5) for tag in texts)
        wire.write(folder / name, b"".join(points) + wire.scalar(5, float("nan"), name))
        (folder / name / "params.json").write_text(json.dumps(dict.fromkeys(texts, f"{name}{number}</td>")))
    return folder
