"""Reads a pickle of plain data from its opcodes. Nothing is imported or called.

Python's own unpickler is not safe even without globals: a few bytes can make it allocate gigabytes, or hash a nested
tuple for ever. Here a tuple or a set becomes a list, and only texts are keys.
"""

import pickle
import re
import struct
from typing import Any

from tbdesk.model.pausing import Pausable
from tbdesk.storage import headroom

MAX_TEXT_BYTES = 2000
_BYTES_PER_TURN = 16 << 10
_RELEASED_PER_TURN = 5000
_MAX_NUMBER_BYTES = 16

# A call stack is a list of references to frames. These lists are most of a snapshot, and the same ones come again.
_LIST_OF_REFERENCES = re.compile(rb"(?:h.|j....){1,1000}+e", re.DOTALL)
_REFERENCE = re.compile(rb"h(.)|j(....)", re.DOTALL)
_GET, _LONG_GET, _MEMOIZE = pickle.BINGET[0], pickle.LONG_BINGET[0], pickle.MEMOIZE[0]
_MARK, _DICT, _LONG, _STOP = pickle.MARK[0], pickle.EMPTY_DICT[0], pickle.LONG1[0], pickle.STOP[0]
_SET_ITEM, _SET_ITEMS, _APPEND = pickle.SETITEM[0], pickle.SETITEMS[0], pickle.APPEND[0]
_EXTEND = frozenset(pickle.APPENDS + pickle.ADDITEMS)
_EMPTY_LISTS = frozenset(pickle.EMPTY_LIST + pickle.EMPTY_TUPLE + pickle.EMPTY_SET)
_MARKED_LISTS = frozenset(pickle.TUPLE + pickle.FROZENSET)
_TUPLE_SIZES = {pickle.TUPLE1[0]: 1, pickle.TUPLE2[0]: 2, pickle.TUPLE3[0]: 3}
_CONSTANTS = {pickle.NONE[0]: None, pickle.NEWTRUE[0]: True, pickle.NEWFALSE[0]: False}
_SKIPPED_BYTES = {pickle.PROTO[0]: 1, pickle.FRAME[0]: 8}
_BYTE, _WORD, _DOUBLE_WORD = struct.Struct("<B"), struct.Struct("<I"), struct.Struct("<Q")
_NUMBERS = {
    pickle.BININT1[0]: _BYTE,
    pickle.BININT2[0]: struct.Struct("<H"),
    pickle.BININT[0]: struct.Struct("<i"),
    pickle.BINFLOAT[0]: struct.Struct(">d"),
}
_TEXT_LENGTHS = {
    **dict.fromkeys(pickle.SHORT_BINUNICODE + pickle.SHORT_BINBYTES, _BYTE),
    **dict.fromkeys(pickle.BINUNICODE + pickle.BINBYTES, _WORD),
    **dict.fromkeys(pickle.BINUNICODE8 + pickle.BINBYTES8 + pickle.BYTEARRAY8, _DOUBLE_WORD),
}
_PUT_INDICES = {pickle.BINPUT[0]: _BYTE, pickle.LONG_BINPUT[0]: _WORD}
_NAMED_GLOBALS = frozenset(pickle.GLOBAL + pickle.INST)
_OTHER_CODE = frozenset(
    pickle.EXT1 + pickle.EXT2 + pickle.EXT4 + pickle.PERSID + pickle.BINPERSID + pickle.REDUCE + pickle.BUILD
) | frozenset(pickle.OBJ + pickle.NEWOBJ + pickle.NEWOBJ_EX)


class BadPickle(Exception):
    """The message says what is wrong with the file."""


class PlainPickle:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0
        self._stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: list[Any] = []
        self._known_lists: dict[bytes, list[Any]] = {}

    def load(self) -> Pausable[Any]:
        """Raises BadPickle and MemoryError."""
        try:
            while not self._run_until(self._at + _BYTES_PER_TURN):
                headroom.require()
                yield
            return self._stack.pop()
        except (LookupError, TypeError, AttributeError, ValueError, struct.error):
            if self._at >= len(self._data) - 8 and not self._data.endswith(pickle.STOP):
                raise BadPickle(f"it is cut off at byte {len(self._data):,}") from None
            raise BadPickle(f"it is damaged near byte {min(self._at, len(self._data)):,}") from None

    def release(self) -> Pausable[None]:
        """Empties all that was loaded. Freeing millions of objects at once would hold the GIL for too long."""
        while self._memo:
            for item in self._memo[-_RELEASED_PER_TURN:]:
                if type(item) in (list, dict):
                    item.clear()
            del self._memo[-_RELEASED_PER_TURN:]
            yield

    def _run_until(self, end: int) -> bool:
        """Returns whether the pickle has ended. For speed, the most common opcodes are here, and come first."""
        data, stack, memo, at = self._data, self._stack, self._memo, self._at
        try:
            while at < end:
                opcode = data[at]
                at += 1
                if opcode == _GET:
                    stack.append(memo[data[at]])
                    at += 1
                elif opcode == _MEMOIZE:
                    memo.append(stack[-1])
                elif opcode == _LONG_GET:
                    stack.append(memo[_WORD.unpack_from(data, at)[0]])
                    at += 4
                elif opcode == _MARK:
                    if match := _LIST_OF_REFERENCES.match(data, at):
                        stack[-1].extend(self._referenced(match[0]))
                        at = match.end()
                    else:
                        self._marks.append(len(stack))
                elif opcode in _NUMBERS:
                    stack.append(_NUMBERS[opcode].unpack_from(data, at)[0])
                    at += _NUMBERS[opcode].size
                elif opcode == _LONG:
                    digits = data[at + 1 : at + 1 + data[at]]
                    is_usable = len(digits) <= _MAX_NUMBER_BYTES
                    stack.append(int.from_bytes(digits, "little", signed=True) if is_usable else None)
                    at += 1 + data[at]
                elif opcode == _DICT:
                    stack.append({})
                elif opcode in _EMPTY_LISTS:
                    stack.append([])
                elif opcode == _SET_ITEMS:
                    self._set_items(self._popped_from(self._marks.pop()))
                elif opcode == _STOP:
                    return True
                else:
                    at = self._run_rare(opcode, at)
            return False
        finally:
            self._at = at

    def _run_rare(self, opcode: int, at: int) -> int:
        """Takes the offset of the opcode's argument, and returns that of the next opcode."""
        data, stack = self._data, self._stack
        if layout := _TEXT_LENGTHS.get(opcode):
            start, length = at + layout.size, int(layout.unpack_from(data, at)[0])
            stack.append(data[start : start + min(length, MAX_TEXT_BYTES)].decode(errors="backslashreplace"))
            return start + length
        if layout := _PUT_INDICES.get(opcode):
            if layout.unpack_from(data, at)[0] != len(self._memo):  # Python numbers the objects in order.
                raise ValueError
            self._memo.append(stack[-1])
            return at + layout.size
        if opcode == _APPEND or opcode in _EXTEND:
            items = self._popped_from(len(stack) - 1 if opcode == _APPEND else self._marks.pop())
            stack[-1].extend(items)
        elif opcode == _SET_ITEM:
            self._set_items(self._popped_from(len(stack) - 2))
        elif opcode in _TUPLE_SIZES:
            stack.append(self._popped_from(len(stack) - _TUPLE_SIZES[opcode]))
        elif opcode in _MARKED_LISTS:
            stack.append(self._popped_from(self._marks.pop()))
        elif opcode in _CONSTANTS:
            stack.append(_CONSTANTS[opcode])
        elif opcode in _SKIPPED_BYTES:
            return at + _SKIPPED_BYTES[opcode]
        else:
            raise self._refusal(opcode, at)
        return at

    def _refusal(self, opcode: int, at: int) -> BadPickle:
        if opcode in _NAMED_GLOBALS:
            names = self._data[at : at + 200].decode(errors="replace").split("\n")[:2]
        elif opcode == pickle.STACK_GLOBAL[0]:
            names = [name[:100] for name in self._stack[-2:] if isinstance(name, str)]
        elif opcode in _OTHER_CODE:
            names = []
        else:
            return BadPickle(f"it is damaged, or is more than plain data, at byte {at - 1:,}")
        wanted = f"the global “{'.'.join(names)}”" if names else "a global or a call"
        return BadPickle(
            f"it was refused, because it asks for {wanted} at byte {at - 1:,}; "
            "such a pickle can run code, and a memory snapshot has only plain data"
        )

    def _referenced(self, opcodes: bytes) -> list[Any]:
        if opcodes not in self._known_lists:
            indices = (int.from_bytes(short or long, "little") for short, long in _REFERENCE.findall(opcodes))
            self._known_lists[opcodes] = [self._memo[index] for index in indices]
        return self._known_lists[opcodes]

    def _popped_from(self, start: int) -> list[Any]:
        items = self._stack[start:]
        del self._stack[start:]
        return items

    def _set_items(self, items: list[Any]) -> None:
        target = self._stack[-1]
        for key, value in zip(items[::2], items[1::2], strict=True):
            if type(key) is str:
                target[key] = value
