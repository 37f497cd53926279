"""Takes a command's flags as keyword arguments, so that each flag is defined and checked in one place."""

import argparse
import difflib
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from numbers import Number, Real
from typing import NoReturn, TypeGuard

from tbdesk.charts.picture import SIDE_RANGE

_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
_INLINE_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


class KeywordParser(argparse.ArgumentParser):
    """`--log-y` is `log_y=True`. A wrong name or type raises TypeError, and a wrong value raises ValueError."""

    def __init__(self, method: str) -> None:
        super().__init__(method, add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise ValueError(self.with_keywords(message)) from None

    def with_keywords(self, message: str) -> str:
        """Returns the message with the names of arguments in place of the flags that it mentions."""
        known = self._actions_by_keyword()

        def renamed(match: re.Match[str]) -> str:
            name = _keyword_of(match[0])
            return f"`{name}`" if name in known else match[0]

        return _FLAG.sub(renamed, message)

    def warn_caller(self, messages: Iterable[str]) -> None:
        """Call this from the public method, so that each warning points at the user's line."""
        for message in messages:
            warnings.warn(self.with_keywords(message), stacklevel=3)

    def words_for(self, options: Mapping[str, object]) -> list[str]:
        """Returns the command line that has these options. An option that is None is left out."""
        actions = self._actions_by_keyword()
        words = []
        for name, value in options.items():
            keyword = _known_keyword(name, actions)
            if keyword is None:
                raise TypeError(self._unknown_message(name))
            if value is None:
                continue
            if keyword == f"no_{name}":
                value = not _switch(name, value)
            words += _words(name, "--" + keyword.replace("_", "-"), actions[keyword], value)
        return words

    def _actions_by_keyword(self) -> dict[str, argparse.Action]:
        flags = ((flag, action) for action in self._actions for flag in action.option_strings)
        return {_keyword_of(flag): action for flag, action in flags if flag.startswith("--")}

    def _unknown_message(self, name: str) -> str:
        known = sorted(self._actions_by_keyword())
        message = f"{self.prog}() has no argument `{name}`."
        if similar := difflib.get_close_matches(name, known):
            message += f" Did you mean {' or '.join(f'`{keyword}`' for keyword in similar)}?"
        return f"{message} Its arguments are: {', '.join(known)}"


def _keyword_of(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _is_repeated(action: argparse.Action) -> bool:
    return isinstance(action, argparse._AppendAction)


def _known_keyword(name: str, actions: Mapping[str, argparse.Action]) -> str | None:
    """Also takes the plural of a flag that may be repeated, and `foo` for the switch `--no-foo`."""
    if name in actions:
        return name
    singular, opposite = name.removesuffix("s"), f"no_{name}"
    if singular in actions and _is_repeated(actions[singular]):
        return singular
    if opposite in actions and actions[opposite].nargs == 0:
        return opposite
    return None


def _switch(name: str, value: object) -> bool:
    if _is_collection(value) or value not in (True, False):
        raise TypeError(f"`{name}` takes True or False, not {value!r:.80}")
    return bool(value)


def _words(name: str, flag: str, action: argparse.Action, value: object) -> list[str]:
    if action.nargs == 0:
        if _switch(name, value):
            return [flag]
        if isinstance(action, argparse.BooleanOptionalAction):
            return [other for other in action.option_strings if other != flag][-1:]
        return []
    if not _is_repeated(action):
        return _words_of_one(name, flag, action, value)
    values: list[object] = [value]
    if isinstance(value, Mapping) and "=" in str(action.metavar):
        values = [f"{_text(name, action, key)}={_text(name, action, one)}" for key, one in value.items()]
    elif _is_collection(value):
        values = list(value)
    return [word for one in values for word in _words_of_one(name, flag, action, one)]


def _words_of_one(name: str, flag: str, action: argparse.Action, value: object) -> list[str]:
    # With `=`, a value may begin with a minus sign.
    if not _is_collection(value):
        return [f"{flag}={_text(name, action, value)}"]
    parts = [_text(name, action, part) for part in value]
    if action.nargs is not None:
        return [flag, *parts]
    if flag in ("--runs", "--tags"):
        return [f"{flag}=^(?:{'|'.join(map(re.escape, parts))})$"]
    if action.metavar == "WxH":
        # No picture is this few pixels wide, and matplotlib's sizes are in inches too.
        is_in_inches = all(isinstance(side, Real) and float(side) < SIDE_RANGE[0] for side in value)
        return [f"{flag}={'x'.join(parts)}{'in' if is_in_inches else ''}"]
    if separator := re.search("[,:=]", str(action.metavar)):
        return [f"{flag}={separator[0].join(parts)}"]
    raise TypeError(_wrong_type_message(name, action, value))


def _is_collection(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _text(name: str, action: argparse.Action, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, re.Pattern):
        letters = "".join(letter for flag, letter in _INLINE_FLAGS.items() if value.flags & flag)
        return f"(?{letters}){value.pattern}" if letters else str(value.pattern)
    if isinstance(value, os.PathLike):
        return os.path.abspath(os.fsdecode(value))
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, float) and value.is_integer() and action.metavar in ("N", "WxH"):
        return str(int(value))  # A large count is often written like 1e6.
    if value is False and "none" in (action.choices or ()):
        return "none"
    if isinstance(value, str | Number) and not isinstance(value, bool):
        return str(value)
    raise TypeError(_wrong_type_message(name, action, value))


def _wrong_type_message(name: str, action: argparse.Action, value: object) -> str:
    wanted = action.metavar or f"one of {', '.join(map(str, action.choices or ()))}"
    described = f" ({action.help % {}})" if action.help else ""
    return f"`{name}` takes {wanted}{described}, not {value!r:.80}"
