"""Whether a file comes from nvidia-smi, and which column is which."""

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
_SMI_SPELLING = re.compile(
    r"utilization.?gpu|utilization\.memory|memory\.used|power\.draw|temperature\.gpu", re.IGNORECASE
)
_MAX_SIZE_COLUMNS = 4  # These are the total, reserved, used and free memory.
_SMI_STAMP = re.compile(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}")
_STAMPED_ROW = re.compile(rf"^{_SMI_STAMP.pattern}.*%")
_UNIT = re.compile(r"\s*[\[(][^\])]*[\])]$")
_PATTERNS = {
    "%": re.compile(r"\d[\d.]* ?%"),
    "MiB": re.compile(r"\d+ MiB"),
    "W": re.compile(r"\d[\d.]* W"),
    "uuid": re.compile(r"GPU-[0-9a-f-]{8,}"),
    "pci.bus_id": re.compile(r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d"),
}


class GpuTable(NamedTuple):
    layout: TableLayout
    indices: dict[str, int]
    """The index of each recognised column."""
    sample: list[list[str]]
    note: str = ""
    has_header: bool = True
    size_columns: tuple[int, ...] = ()
    """The columns in MiB of a log with no header. All the rows are needed to tell which is which."""


def find_gpu_table(head: Head) -> GpuTable | None:
    for layout in candidates(head, _HINT):
        indices: dict[str, int] = {}
        for index, name in enumerate(layout.names):
            if key := _KEYS.get(folded(_UNIT.sub("", name))):
                indices.setdefault(key, index)
        # A training script may log a `memory_used` too, so one name must be spelled as nvidia-smi spells it.
        if not indices.keys().isdisjoint(READINGS) and any(map(_SMI_SPELLING.match, layout.names)):
            sample = layout.sample(head)
            readings = [row[indices[name]] for row in sample[:20] for name in READINGS if name in indices]
            if any(cell[:1].isdigit() or "N/A" in cell for cell in readings) or (
                head.is_alone and not layout.rows(head)
            ):
                return GpuTable(layout, indices, sample)
    return _without_header(head) if "%" in head.text[:1000] else None


def _first_row(head: Head) -> TableLayout | None:
    """Title lines are passed over only if nvidia-smi's time stamps show where the rows begin."""
    first = next(candidates(head), None)
    stamped = next(candidates(head, _STAMPED_ROW), None)
    if stamped:
        lines_above = head.lines(stamped.line - 1)
        if all(2 * sum(map(bool, stamped.cells(line))) <= len(stamped.names) for line in lines_above):
            return stamped
    return first


def _without_header(head: Head) -> GpuTable | None:
    first = _first_row(head)
    if not first or any(re.search("[a-z]{3}", name) and "%" in name for name in first.names):
        return None
    layout = first._replace(names=("\n",) * len(first.names), line=first.line - 1)
    rows, sample = layout.rows(head), layout.sample(head)
    if not sample or len(sample) < 0.8 * len(rows) - 1 or first.spans:
        return None
    columns = list(zip(*sample, strict=True))

    def columns_like(kind: str) -> list[int]:
        """Returns the columns whose cells mostly match. The first row must match too, or it is a header."""
        fits = [[bool(_PATTERNS[kind].fullmatch(cell)) for cell in column] for column in columns]
        return [
            index
            for index, matches in enumerate(fits)
            if 2 * sum(matches) >= len(matches) and (matches[0] or "[" in sample[0][index])
        ]

    stamps = [index for index, cell in enumerate(sample[0]) if spelling.moment(cell)]
    sizes = columns_like("MiB")
    is_spaced = any(" %" in cell for row in sample for cell in row)
    has_smi_stamps = any(_SMI_STAMP.fullmatch(sample[0][index]) for index in stamps)
    if not columns_like("%") or not (sizes or (is_spaced and (has_smi_stamps or head.is_alone))):
        return None
    powers = columns_like("W")
    # The power limit may come before the power drawn, and does not change.
    changing_powers = [index for index in powers if len(set(columns[index])) > 2]
    possible = {
        "timestamp": stamps,
        "utilization.gpu": columns_like("%"),
        "power.draw": changing_powers or powers,
        "index": [index for index, column in enumerate(columns) if _is_repeating_count(column)],
        "uuid": columns_like("uuid"),
        "pci.bus_id": columns_like("pci.bus_id"),
    }
    indices = {name: options[0] for name, options in possible.items() if options}
    note = "No header: the columns are a guess from their units, with the first % as the load"
    return GpuTable(layout, indices, sample, note, has_header=False, size_columns=tuple(sizes[:_MAX_SIZE_COLUMNS]))


def _is_repeating_count(column: tuple[str, ...]) -> bool:
    """Whether the column repeats like 0, 1, 2, 0, 1, 2."""
    size = len(set(column))
    return 1 < size <= len(column) / 2 and all(cell == str(row % size) for row, cell in enumerate(column))
