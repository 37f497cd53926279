"""The few texts that say how a run is to be shown: a layout of charts, and hyperparameters."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind, Segment

_LAYOUT = "custom_scalars__config__", Kind.CUSTOM_SCALARS
_JSON_PREFIXES = {"args": "", "model_config": "model_config."}
"""The tags under which the Trainer logs JSON, each with the prefix that its settings get."""
_TABLE_TAGS = ("hyperparameters", "Hyperparameters", "hyperparams", "hparams", "config", "args")
_SETTINGS = dict.fromkeys(
    (name + ending, Kind.TEXT) for name in (*_TABLE_TAGS, *_JSON_PREFIXES) for ending in ("/text_summary", "")
)
_MAX_SIZE = 4 << 20


class Attachments:
    """Reads those texts from one event file. Only the latest value of each tag counts."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._latest: dict[tuple[str, Kind], tuple[int, Any]] = {}
        """The offset and parsed value of each text."""
        self._problems: dict[tuple[str, Kind], Problem] = {}

    @property
    def problems(self) -> list[Problem]:
        return list(self._problems.values())

    def added_to(self, segments: tuple[Segment, ...], fetch: Callable[[int], bytes]) -> tuple[Segment, ...]:
        """`fetch` returns the payload at an offset, or raises ValueError."""
        if all(len(segment.series) == len(segment.scalars) for segment in segments):
            return segments
        for key in (_LAYOUT, *_SETTINGS):
            series = next((segment.series[key] for segment in reversed(segments) if key in segment.series), None)
            if not series:
                continue
            offset = series.offsets.item(-1)
            if key in self._latest and self._latest[key][0] == offset:
                continue
            self._problems.pop(key, None)
            try:
                self._latest[key] = offset, _parsed(key, fetch(offset))
            except ValueError as error:
                what = "layout of charts" if key == _LAYOUT else "text"
                self._latest[key] = offset, ()
                self._problems[key] = Problem(self._path, f"the {what} at byte {offset:,} was skipped: {error}", offset)
        if not self._latest:
            return segments
        last = segments[-1]
        parsed = {key: value for key, (_, value) in self._latest.items()}
        hparams = dict(pair for key in _SETTINGS for pair in parsed.get(key, ()))
        return *segments[:-1], last._replace(layout=parsed.get(_LAYOUT, ()), hparams={**hparams, **last.hparams})


def _parsed(key: tuple[str, Kind], payload: bytes) -> Any:
    from tbdesk.formats.configs.flattening import flattened
    from tbdesk.formats.configs.markdown_table import read_markdown_table
    from tbdesk.formats.events.decoding import text_in
    from tbdesk.formats.events.layouts import layout_in
    from tbdesk.formats.text import as_text

    text = text_in(payload, key[0])
    if key == _LAYOUT:
        return layout_in(text)
    name = key[0].removesuffix("/text_summary")
    if name in _JSON_PREFIXES:
        with suppress(ValueError, RecursionError):  # Users may log ordinary text under the same tag.
            return tuple(flattened(json.loads(text[:_MAX_SIZE]), _JSON_PREFIXES[name], []).items())
    table = read_markdown_table(as_text(text[:_MAX_SIZE])) if name in _TABLE_TAGS else {}
    return tuple(flattened(table, "", []).items())
