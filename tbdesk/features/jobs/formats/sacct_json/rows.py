"""Turns a job of `sacct --json` into the row that `sacct --parsable2` prints for it.

The layouts differ in small ways. From Slurm 23.02, a number that may be missing is an object with `set`, `infinite` and
`number`. From 23.11, a state is a list, and a signal has an object as its id.
"""

import re
import time
from typing import Any

from tbdesk.model.text import encodable_text

SEPARATOR = "\x1f"
_NO_VALUE = 0xFFFFFFFE  # Older versions print Slurm's marks for "not set", and this plus one for "infinite".
_CONTROL = re.compile("[\x00-\x1f]")
_TEXTS = {
    "JobName": ("name",),
    "User": ("user",),
    "Account": ("account",),
    "Partition": ("partition",),
    "QOS": ("qos",),
    "Reason": ("state", "reason"),
    "NodeList": ("nodes",),
    "Group": ("group",),
    "Cluster": ("cluster",),
    "Constraints": ("constraints",),
    "Reservation": ("reservation", "name"),
    "WCKey": ("wckey", "wckey"),
    "Comment": ("comment", "job"),
    "WorkDir": ("working_directory",),
    "SubmitLine": ("submit_line",),
}
_TIMES = {"Submit": "submission", "Eligible": "eligible", "Start": "start", "End": "end"}
_NUMBERS = {
    "NNodes": ("allocation_nodes",),
    "ReqCPUS": ("required", "CPUs"),
    "Priority": ("priority",),
    "JobIDRaw": ("job_id",),
}
NAMES = ("JobID", *_TEXTS, *_TIMES, "State", "Elapsed", "Timelimit", "ExitCode", "AllocTRES", "ReqTRES", *_NUMBERS)


def is_job(value: Any) -> bool:
    return _number(value, "job_id") is not None and isinstance(value.get("time"), dict)


def row_of(job: dict[str, Any]) -> list[str]:
    """The cells are in the order of NAMES."""
    texts = {name: _text(job, *path) for name, path in _TEXTS.items()}
    for name in ("User", "Account"):
        texts[name] = texts[name] or _text(job, "association", name.lower())
    numbers = (_number(job, *path) for path in _NUMBERS.values())
    return [
        _job_id(job),
        *texts.values(),
        *(_stamp(_number(job, "time", key)) for key in _TIMES.values()),
        _state(_at(job, "state", "current")),
        _duration(_number(job, "time", "elapsed")),
        _time_limit(job),
        _exit_code(job),
        *(_resources(_at(job, "tres", key)) for key in ("allocated", "requested")),
        *("" if number is None else str(number) for number in numbers),
    ]


def _at(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _text(value: Any, *path: str) -> str:
    text = _at(value, *path)
    return _CONTROL.sub(" ", encodable_text(text)) if text and isinstance(text, str) else ""


def _number(value: Any, *path: str) -> int | None:
    number = _at(value, *path)
    if isinstance(number, dict):
        number = number.get("number") if number.get("set", True) and not number.get("infinite") else None
    if isinstance(number, str) and re.fullmatch("[0-9]{1,10}", number):
        number = int(number)
    return int(number) if type(number) in (int, float) and 0 <= number < _NO_VALUE else None


def _job_id(job: dict[str, Any]) -> str:
    if array := _number(job, "array", "job_id"):
        if (task := _number(job, "array", "task_id")) is not None:
            return f"{array}_{task}"
        if tasks := _text(job, "array", "task"):
            return f"{array}_[{_task_list(tasks)}]"
    leader, offset = _number(job, "het", "job_id"), _number(job, "het", "job_offset")
    return f"{leader}+{offset}" if leader and offset is not None else str(_number(job, "job_id"))


def _task_list(tasks: str) -> str:
    """The database keeps the waiting tasks of an array as a bit mask, which some versions print as it is."""
    if not re.fullmatch("0x[0-9A-Fa-f]+", tasks):
        return tasks
    runs = re.finditer("1+", f"{int(tasks, 16):b}"[::-1])
    return ",".join(f"{run.start()}-{run.end() - 1}" if len(run[0]) > 1 else str(run.start()) for run in runs)


def _stamp(seconds: int | None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else ""


def _state(current: Any) -> str:
    """A list has the basic state and then flags. sacct shows these two flags in place of the state."""
    states = current if isinstance(current, list) else [current]
    return next((flag for flag in ("REQUEUED", "RESIZING") if flag in states), _text(states[0]) if states else "")


def _duration(seconds: int | None) -> str:
    if seconds is None:
        return ""
    days, rest = divmod(seconds, 86400)
    clock = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    return f"{days}-{clock}" if days else clock


def _time_limit(job: dict[str, Any]) -> str:
    if minutes := _number(job, "time", "limit"):
        return _duration(60 * minutes)
    is_infinite = _at(job, "time", "limit", "infinite") or _at(job, "time", "limit") == _NO_VALUE + 1
    return "UNLIMITED" if is_infinite else ""


def _exit_code(job: dict[str, Any]) -> str:
    if not isinstance(code := job.get("exit_code"), dict):
        return ""
    signal = _number(code, "signal", "id") or _number(code, "signal", "signal_id") or 0
    return f"{_number(code, 'return_code') or 0}:{signal}"


def _resources(entries: Any) -> str:
    texts = []
    for entry in entries if isinstance(entries, list) else ():
        kind, name, count = _text(entry, "type"), _text(entry, "name"), _number(entry, "count")
        if kind and kind != "energy" and count is not None:  # The energy is a measurement, and differs for each job.
            resource = f"{kind}/{name}" if name else kind
            texts.append(f"{resource}={count}M" if kind == "mem" else f"{resource}={count}")
    return ",".join(sorted(texts))
