"""How times and the names of spans are written."""

import re

from tbdesk.charts.numbers import value_text

MS = 1e6  # The nanoseconds in a millisecond.
_NAMESPACE = re.compile(r"(?:\b\w++|\(anonymous namespace\))::")


def length_text(nanoseconds: float) -> str:
    for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if abs(nanoseconds) >= size:
            return f"{value_text(nanoseconds / size, 4)} {unit}"
    return f"{value_text(float(nanoseconds), 4)} ns"


def operator_name(name: str) -> str:
    """Shortens the loader's long name, which would lose the word DataLoader if it were elided in the middle."""
    return "DataLoader" if name.startswith("enumerate(DataLoader)#") else name


def kernel_name(name: str) -> str:
    """Removes the return type and the namespaces, which most kernels share and which would fill the column."""
    return _NAMESPACE.sub("", name.removeprefix("void "))
