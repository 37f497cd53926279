"""The lines and names of Salus's logs, and how a file is recognised by them."""

import os
import re
from itertools import pairwise

from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.words import loose_numbers
from tbdesk.storage.compression import plain_name

_STAMP = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,9})?"
_NUMBER = r"[-+]?(?:\d{1,40}(?:\.\d{0,40})?(?:e[-+]?\d{1,3})?|nan|inf)"
_FLAGS = re.MULTILINE | re.IGNORECASE | re.ASCII

JOB_NAME = re.compile(r"(?P<job>.+\.\d+iter\.(?P<number>\d{1,15}))(?:\.output)?", re.IGNORECASE)
EVENT = re.compile(
    rf"^[ \t\"]*({_STAMP}):[ \t]+(Queued|Started|Finished) workload (\S+\.\d+iter\.\d{{1,15}})[ \t\",;]*$", _FLAGS
)
TIMED_STEP = re.compile(
    rf"({_STAMP}): +step (\d{{1,15}}), *(?:loss|perplexity) *= *({_NUMBER}) +"
    rf"\(({_NUMBER}) (examples/sec|wps); *({_NUMBER}) sec/batch",
    _FLAGS,
)
UNTIMED_STEP = re.compile(
    rf"^ *(\d{{1,15}})[ \t]+(?:images/sec: ({_NUMBER}) \+/- \S+ \(jitter = \S+\)[ \t]+({_NUMBER})"
    rf"|({_NUMBER}) examples/sec)",
    _FLAGS,
)
_POLICY = re.compile(r"\[I\] +Policy: (\w{1,20})$", re.MULTILINE)
_POLICY_NAMES = {"preempt": "SRTF"}
_MIN_EVENTS = 4


def is_iteration_name(name: str) -> bool:
    name = plain_name(name)
    return name.lower().endswith(".output") and JOB_NAME.fullmatch(name) is not None


def is_job_log(head: Head) -> bool:
    if " workload " not in head.text[:4096].lower():
        return False
    lines = [line for line in head.lines(50) if line.strip()]
    return bool(lines) and 3 * sum(1 for line in lines if EVENT.match(line)) >= len(lines)


def is_iteration_log(head: Head) -> bool:
    text = head.text
    if "sec/batch" in text and TIMED_STEP.search(text):
        return True
    has_speeds = "images/sec: " in text or "examples/sec" in text
    return (has_speeds and UNTIMED_STEP.search(text) is not None) or is_iteration_name(os.path.basename(head.path))


def scheduler_policy(head: Head) -> str | None:
    if "] Scheduling parameters:" in head.text and (match := _POLICY.search(head.text)):
        return _POLICY_NAMES.get(match[1], match[1].upper())
    return None


def is_memory_trace(head: Head) -> bool:
    """Any table of three numbers looks like a memory trace, so in a folder the changes must also add up."""
    events = []
    bad_lines = 0
    for line in head.lines(200):
        if line.lstrip(' "')[:1].isdigit():
            numbers = loose_numbers(line) or []
            if len(numbers) == 3 and numbers[1] >= 0 and numbers[1].is_integer() and numbers[2].is_integer():
                events.append(numbers)
            elif len(numbers) != 1 and " " in line:
                bad_lines += 1
                if bad_lines > 4 + len(events):
                    return False
    if not events or bad_lines > 1 + len(events) / 4:
        return False
    if plain_name(head.path).endswith("_output.txt"):
        return True
    if head.is_alone and not any(mark in head.text for mark in ",;\t"):
        return len(events) > 1 or head.text.count("\n") < 4
    adding_up = sum(1 for before, now in pairwise(events) if now[2] and now[1] - before[1] == now[2])
    # Any running total adds up too, but memory is sometimes released, or else is allocated in blocks.
    is_memory = any(event[2] < 0 for event in events) or not any(event[2] % 256 for event in events)
    return is_memory and adding_up >= max(_MIN_EVENTS, len(events) // 2) and max(event[1] for event in events) >= 1024
