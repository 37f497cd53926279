"""Metrics as JSON objects: one to a line, or in the `log_history` of the Trainer's state."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tbdesk.formats.configs.flattening import MAX_DEPTH, flattened
from tbdesk.formats.configs.parsing import cause_of
from tbdesk.formats.lines.parser import Columns, Lines, quoted
from tbdesk.formats.metrics.points import TagCodes, clock_time, point_columns
from tbdesk.formats.metrics.recognition import roles_of
from tbdesk.formats.text import as_text
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.run import MetricsFile

_Point = tuple[int, float, float, int, float]
_NUMBER = re.compile(r"-?(?:nan|inf(?:inity)?|(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)", re.IGNORECASE)
_MAX_LISTED = 20
_SETTINGS = ("train_batch_size", "max_steps", "num_train_epochs")


def _is_number(value: Any) -> bool:
    """Strict writers put NaN in quotes, and some quote every number."""
    return isinstance(value, int | float) or (isinstance(value, str) and _NUMBER.fullmatch(value) is not None)


def _numbers(row: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, float]]:
    for key, value in row.items():
        if _is_number(value):
            yield prefix + key, float(value)
        elif isinstance(value, dict) and depth < MAX_DEPTH:
            yield from _numbers(value, f"{prefix}{key}/"[:1000], depth + 1)


def _step(value: Any) -> float | None:
    return float(value) if _is_number(value) and abs(float(value)) < 2**63 else None


def _columns(points: Sequence[_Point]) -> Columns:
    return point_columns(*zip(*points, strict=True)) if points else point_columns((), (), (), (), ())


def _decoded(text: str) -> Any:
    return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 20 else float(digits))


class JsonLinesParser:
    def __init__(self, path: str, sample: list[dict[str, Any]]) -> None:
        self._path = path
        self._tags = TagCodes()
        self._roles = roles_of(key for row in sample for key in row)

    def parse(self, lines: Lines) -> Columns:
        points: list[_Point] = []
        roles = self._roles
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if not line.strip():
                continue
            try:
                row = _decoded(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                lines.skip(number, "is not a JSON object")
            elif (step := _step(row.get(roles.step))) is None:
                lines.skip(number, f"has no number as {quoted(roles.step)}")
            else:
                time = clock_time(row.get(roles.clock))
                run, row_tag = row.get(roles.run), row.get(roles.tag)
                prefix = f"{run}/" if isinstance(run, str | int) and run not in ("", ".") else ""
                for name, value in _numbers(row):
                    tag = row_tag if name == roles.value and isinstance(row_tag, str) else roles.tag_of(name)
                    if tag and (name != roles.clock or math.isnan(time)):
                        points.append((number, step, time, self._tags.code(prefix + tag), value))
        return _columns(points)

    def build(self, columns: Columns, problems: list[str]) -> MetricsFile:
        return MetricsFile(self._tags.segments(self._path, columns, self._roles.step, problems))


def _trainers_tag(key: str) -> str:
    """Returns the tag that the Trainer's TensorBoard callback would use."""
    return f"{key[:4]}/{key[5:]}" if key.startswith(("eval_", "test_")) else f"train/{key}"


def parse_trainer_state(path: str, data: bytes, problems: list[Problem]) -> Pausable[MetricsFile]:
    text = as_text(data)
    points: list[_Point] = []
    tags = TagCodes()
    messages: list[str] = []
    try:
        state = _decoded(text)
    except (ValueError, RecursionError) as error:
        state = {"log_history": _rows_before_damage(text)}
        messages.append(f"{cause_of(error)}; {len(state['log_history']):,} entries before that were read")
    if not isinstance(state, dict) or not isinstance(history := state.get("log_history"), list):
        state, history = {}, []
        messages.append("it has no log_history")
    for number, row in enumerate(history, 1):
        if not isinstance(row, dict) or (step := _step(row.pop("step", None))) is None:
            if len(messages) < _MAX_LISTED:
                messages.append(f"entry {number:,} of log_history has no step, and was skipped")
            continue
        points += [(number, step, math.nan, tags.code(_trainers_tag(key)), value) for key, value in _numbers(row)]
        yield
    *earlier, last = tags.segments(path, _columns(points), "step", messages)
    settings = {key: state[key] for key in _SETTINGS if key in state}
    hparams = flattened(settings, "", messages) | flattened(state.get("trial_params"), "", [])
    problems += [Problem(path, message) for message in messages]
    return MetricsFile((*earlier, last._replace(hparams=hparams)), is_whole_history=True)


def _rows_before_damage(text: str) -> list[Any]:
    rows = []
    decoder = json.JSONDecoder(parse_int=float)
    at = text.find('"log_history"')
    while at >= 0 and (start := text.find("{", at)) >= 0 and "]" not in text[at:start]:
        try:
            row, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            break
        rows.append(row)
    return rows
