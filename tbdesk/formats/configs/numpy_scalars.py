"""NumPy's scalars, which PyYAML writes as a type and the bytes of the value. NumPy is not imported."""

import struct
from dataclasses import dataclass

_STRUCT_CODES = {
    "f2": "e",
    "f4": "f",
    "f8": "d",
    "b1": "?",
    "i1": "b",
    "i2": "h",
    "i4": "i",
    "i8": "q",
    "u1": "B",
    "u2": "H",
    "u4": "I",
    "u8": "Q",
}


@dataclass(frozen=True)
class NumpyType:
    code: str
    """Such as `f8`."""
    is_big_endian: bool

    def __str__(self) -> str:
        return "numpy.dtype"

    def value_of(self, data: bytes) -> float | str:
        """Returns the name of the type for a value that is neither a real number nor a text, or is damaged."""
        try:
            if self.code.startswith("U"):
                return "".join(chr(code) for (code,) in struct.iter_unpack(self._format("I"), data)).rstrip("\0")
            number: float = struct.unpack(self._format(_STRUCT_CODES[self.code]), data)[0]
        except (KeyError, ValueError, OverflowError, struct.error):
            return f"numpy.scalar({self.code})"
        return number

    def _format(self, code: str) -> str:
        return (">" if self.is_big_endian else "<") + code
