"""The Trainer's `training_args.bin` as plain data. Its pickle is only parsed: nothing is imported or called."""

import io
import pickletools
import zipfile
import zlib
from typing import Any

_MAX_SIZE = 1 << 20
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("BININT", "BINFLOAT", "LONG1", "BINUNICODE", "SHORT_BINUNICODE", "GLOBAL")


def read_pickle(archive: bytes) -> Any:
    """Raises ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            (member,) = (entry for entry in files.infolist() if entry.filename.endswith("data.pkl"))
            if member.compress_type != zipfile.ZIP_STORED or member.file_size > _MAX_SIZE:
                raise ValueError
            return _plain_data(files.read(member))
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError):
        raise ValueError("it does not contain a Trainer's arguments as `torch.save` writes them") from None


def _plain_data(data: bytes) -> Any:
    """An object becomes a dict of its fields. A call, such as that of an enum, becomes its first argument."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def popped(count: int) -> list[Any]:
        start = len(stack) - count
        items = stack[start:]
        del stack[start:]
        return items

    for operation, argument, _ in pickletools.genops(data):
        name = operation.name
        if name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name.startswith(_LITERALS) or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name == "MARK":
            marks.append(len(stack))
        elif name.startswith("EMPTY_"):
            stack.append({} if name == "EMPTY_DICT" else [])
        elif name.startswith("TUPLE"):
            stack.append(popped(int(name[5:]) if name[5:] else len(stack) - marks.pop()))
        elif name in ("APPEND", "APPENDS"):
            items = popped(1 if name == "APPEND" else len(stack) - marks.pop())
            stack[-1].extend(items)
        elif name in ("SETITEM", "SETITEMS"):
            items = popped(2 if name == "SETITEM" else len(stack) - marks.pop())
            stack[-1].update(zip(items[::2], items[1::2], strict=True))
        elif name in ("REDUCE", "NEWOBJ"):
            arguments = popped(2)[1]
            stack.append(arguments[0] if name == "REDUCE" and arguments else {})
        elif name == "BUILD":
            stack.append(popped(2)[1])
        elif name not in ("PROTO", "STOP"):
            raise ValueError
    return stack[-1]
