"""Whether a file is nvidia-smi's, and which column is which."""

import re
from typing import NamedTuple

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import TableLayout, candidates, folded
from tbdesk.formats.lines.parser import Head

READINGS = (
    "utilization.gpu",
    "utilization.memory",
    "memory.used",
    "memory.total",
    "power.draw",
    "power.limit",
    "temperature.gpu",
)
IDENTIFIERS = ("index", "uuid", "pci.bus_id")
_KEYS = {folded(name): name for name in (*READINGS, *IDENTIFIERS, "timestamp")} | {
    "time": "timestamp",
    "gpuuuid": "uuid",
    "gpubusid": "pci.bus_id",
    "powerdrawaverage": "power.draw",
    "powerdrawinstant": "power.draw",
}
_HINT = re.compile(r"utilization.?(?:gpu|memory)|memory.used|power.draw|temperature.gpu", re.IGNORECASE)
_OWN_SPELLING = re.compile(
    r"utilization.?gpu|utilization\.memory|memory\.used|power\.draw|temperature\.gpu", re.IGNORECASE
)
_OWN_STAMP = re.compile(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}")
_UNIT = re.compile(r"\s*[\[(][^\])]*[\])]$")
_SHAPES = {
    "%": re.compile(r"\d[\d.]* ?%"),
    "MiB": re.compile(r"\d+ MiB"),
    "W": re.compile(r"\d[\d.]* W"),
    "uuid": re.compile(r"GPU-[0-9a-f-]{8,}"),
    "pci.bus_id": re.compile(r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d"),
}


class GpuTable(NamedTuple):
    layout: TableLayout
    places: dict[str, int]
    sample: list[list[str]]
    note: str = ""


def find_gpu_table(head: Head) -> GpuTable | None:
    for layout in candidates(head, _HINT):
        places: dict[str, int] = {}
        for index, name in enumerate(layout.names):
            if key := _KEYS.get(folded(_UNIT.sub("", name))):
                places.setdefault(key, index)
        # A training script's own `memory_used` may be anything.
        if not places.keys().isdisjoint(READINGS) and any(map(_OWN_SPELLING.match, layout.names)):
            sample = layout.sample(head)
            readings = [row[places[name]] for row in sample[:20] for name in READINGS if name in places]
            if any(cell[:1].isdigit() or "N/A" in cell for cell in readings) or (
                head.is_alone and not layout.rows(head)
            ):
                return GpuTable(layout, places, sample)
    return _without_header(head) if "%" in head.text[:1000] else None


def _without_header(head: Head) -> GpuTable | None:
    if not (first := next(candidates(head), None)) or any(
        re.search("[a-z]{3}", name) and "%" in name for name in first.names
    ):
        return None
    layout = first._replace(names=("\n",) * len(first.names), line=first.line - 1)
    rows, sample = layout.rows(head), layout.sample(head)
    if not sample or len(sample) < 0.8 * len(rows) - 1 or first.spans:
        return None
    columns = list(zip(*sample, strict=True))

    def shaped(shape: str) -> list[int]:
        """The first row must fit too, or it is a header."""
        fits = [[bool(_SHAPES[shape].fullmatch(cell)) for cell in column] for column in columns]
        return [
            index for index, own in enumerate(fits) if 2 * sum(own) >= len(own) and (own[0] or "[" in sample[0][index])
        ]

    stamps = [index for index, cell in enumerate(sample[0]) if spelling.moment(cell)]
    sizes = shaped("MiB")
    is_spaced = any(" %" in cell for row in sample for cell in row)
    has_own_stamps = any(_OWN_STAMP.fullmatch(sample[0][index]) for index in stamps)
    if not shaped("%") or not (sizes or (is_spaced and (has_own_stamps or head.is_alone))):
        return None
    largest = max(sizes, key=lambda index: int("0" + re.sub(r"\D", "", sample[0][index])[:18]), default=0)
    totals = [largest] * (len(sizes) > 1 and len(set(columns[largest])) <= 2)
    found = {
        "timestamp": stamps,
        "utilization.gpu": shaped("%"),
        "memory.used": [index for index in sizes if index not in totals],
        "memory.total": totals,
        "power.draw": shaped("W"),
        "index": [index for index, column in enumerate(columns) if _counts_round(column)],
        "uuid": shaped("uuid"),
        "pci.bus_id": shaped("pci.bus_id"),
    }
    places = {name: indices[0] for name, indices in found.items() if indices}
    note = "No header: the columns are a guess from their units, with the first % as the load"
    return GpuTable(layout, places, sample, note)


def _counts_round(column: tuple[str, ...]) -> bool:
    """0, 1, 2, 0, 1, 2 and so on."""
    size = len(set(column))
    return 1 < size <= len(column) / 2 and all(cell == str(row % size) for row, cell in enumerate(column))
