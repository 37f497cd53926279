"""Whether a file is a table of jobs, and which column is which."""

import re
from functools import partial
from typing import NamedTuple

from tbdesk.features.jobs.formats.tables.line_breaks import RowJoiner
from tbdesk.features.jobs.formats.tables.surplus import rejoined
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import TableLayout, candidates, folded
from tbdesk.formats.lines.parser import Head, quoted
from tbdesk.formats.lines.words import loose_numbers
from tbdesk.formats.printed.recognition import is_printed_log
from tbdesk.model.answers import Answers, ColumnRole, TablePreview, UnreadFile
from tbdesk.storage.compression import plain_name

SWF_FIELDS = 18
SACCT_COMMAND = "sacct -a -S 2024-01-01 --parsable2 -o JobID,JobName,User,State,Submit,Start,End,AllocTRES"

_NAMES = {
    ColumnRole.ID: ("jobid", "jobidraw", "jobname", "name"),
    ColumnRole.SUBMIT: ("submittime", "submittedtime", "submit", "creationtime"),
    ColumnRole.START: ("starttime", "start", "scheduledtime"),
    ColumnRole.END: ("endtime", "end", "deletiontime"),
    ColumnRole.DURATION: ("duration", "runtime", "elapsedraw", "elapsed"),
    ColumnRole.GPUS: ("gpunum", "numgpu", "numgpus", "gpusreq", "gpus", "plangpu", "alloctres", "allocgres", "reqtres"),
    ColumnRole.USER: ("user",),
    ColumnRole.STATE: ("state", "status", "podphase"),
    ColumnRole.MODEL: ("modelname", "model"),
}
_HINT = re.compile("submit|creation|jobid", re.IGNORECASE)
_IN_SECONDS = re.compile(r"[(\[](?:s|secs?|seconds)[)\]]\s*$", re.IGNORECASE)
_SACCT_COLUMNS = {"exitcode", "alloccpus", "alloctres", "maxrss", "jobidraw", "nodelist", "elapsed"}
_TIMES = (ColumnRole.START, ColumnRole.END, ColumnRole.DURATION)
_ROWS_SHOWN = 8
_TIME_NAME = re.compile(
    "start|beg[aiu]n|launch|finish|(?<![a-z])end|complet|stop|duration|elapsed|runtime", re.IGNORECASE
)
_HOW_TO_CHOOSE = "choose with Edit › Preview a File, or"


class JobTable(NamedTuple):
    layout: TableLayout
    roles: dict[ColumnRole, int]
    is_sacct: bool
    sample: list[list[str]]
    preview: TablePreview
    day_first: bool | None
    note: str


def is_swf(head: Head) -> bool:
    rows = []
    for line in head.lines(400):
        if line.strip() and not line.lstrip(' "').startswith((";", "```")):
            numbers = loose_numbers(line) or []
            rows.append(len(numbers) == SWF_FIELDS and numbers[0].is_integer() and numbers[10] in range(-1, 6))
            if len(rows) > 20 or (len(rows) > 5 and not any(rows)):
                break
    if plain_name(head.path).lower().endswith(".swf"):
        return any(rows) or (not rows and head.text.startswith(";"))
    return any(rows) and sum(rows) >= 0.75 * len(rows) - 1 and re.search(r"[\s,;]-1[\s,;]", head.text) is not None


def find_table(file_head: Head) -> JobTable | UnreadFile | None:
    answers = file_head.answers()
    for layout in candidates(file_head, None if answers.by_header or answers.roles else _HINT):
        head = file_head
        roles, is_chosen = _roles(layout.names, answers)
        if is_sacct := _is_sacct(layout, roles):
            rejoin = partial(rejoined, list(map(folded, layout.names)), layout.separator)
            layout = layout._replace(has_quotes=layout.separator != "|" or '"JobID' in head.text, rejoin=rejoin)
            head = RowJoiner(layout).joined_head(file_head)
        if ColumnRole.SUBMIT not in roles:
            if is_sacct and (head.is_alone or (ColumnRole.ID in roles and ColumnRole.STATE in roles)):
                missing = "submit times" if ColumnRole.START in roles else "times"
                message = f"this sacct output has no {missing}; export it with: {SACCT_COMMAND}"
                preview = _preview(head, layout, roles) if ColumnRole.START in roles and head.is_alone else None
                return UnreadFile(head.path, message, preview)
        elif head.is_alone or (is_chosen and len(layout.names) > 1) or _is_surely_jobs(layout, roles, head):
            sample = layout.sample(head)
            preview = _preview(head, layout, roles)
            if len(layout.names) == 1 or (not sample and len(layout.rows(head)) > 2 and not is_sacct):
                continue  # This line is a title that contains "submit".
            if not (is_chosen or is_sacct) and (time_column := _likely_time(layout, roles, sample)):
                return UnreadFile(
                    head.path,
                    f"{quoted(time_column)} may say when jobs started or ended; {_HOW_TO_CHOOSE} --column ROLE=NAME",
                    preview,
                )
            return JobTable(
                layout, roles, is_sacct, sample, preview, answers.is_day_first(head.path), _overrides_note(preview)
            )
    # A printed log may have bars or commas between its numbers, and so look like a table.
    unknown = _unknown_table(file_head, answers) if file_head.is_alone else None
    return None if unknown and is_printed_log(file_head) else unknown


def _likely_time(layout: TableLayout, roles: dict[ColumnRole, int], sample: list[list[str]]) -> str:
    """Returns an unrecognised column that looks like times, if the start or the end is still unknown."""
    if ColumnRole.START in roles and (ColumnRole.END in roles or ColumnRole.DURATION in roles):
        return ""
    for index, name in enumerate(layout.names):
        if index not in roles.values() and _TIME_NAME.search(name) and any(_is_time(row[index]) for row in sample):
            return name
    return ""


def _overrides_note(preview: TablePreview) -> str:
    """Returns a note on the recognised columns that the user has replaced."""
    changed = [
        f"{role} = {preview.roles.get(role, 'none')}"
        for role, name in preview.recognised.items()
        if preview.roles.get(role) != name
    ]
    return f"Columns chosen by hand: {', '.join(changed)}" if changed else ""


def usual_roles(names: tuple[str, ...]) -> dict[ColumnRole, int]:
    return _roles(names, Answers())[0]


def _roles(names: tuple[str, ...], answers: Answers) -> tuple[dict[ColumnRole, int], bool]:
    """Returns the column index of each role, and whether the user has chosen any of them."""
    keys = [folded(_IN_SECONDS.sub("", name)) for name in names]

    def index_of(name: str) -> int | None:
        if name in names:
            return names.index(name)
        return next((index for index, column in enumerate(names) if folded(column) == folded(name)), None)

    chosen = dict(answers.by_header.get(names, {}))
    if all(index_of(name) is not None for name in answers.roles.values() if name):
        chosen |= answers.roles
    roles = {role: index for role, name in chosen.items() if name and (index := index_of(name)) is not None}
    is_chosen = bool(chosen)
    for role, usual_keys in _NAMES.items():
        free = (keys.index(key) for key in usual_keys if key in keys and keys.index(key) not in roles.values())
        if role not in chosen and (index := next(free, None)) is not None:
            roles[role] = index
    return roles, is_chosen


def _is_sacct(layout: TableLayout, roles: dict[ColumnRole, int]) -> bool:
    names = {name.lower() for name in layout.names}
    if not names.isdisjoint(("jobid", "jobidraw")):
        return "submit" in names or bool(layout.spans) or layout.separator == "|" or bool(names & _SACCT_COLUMNS)
    return "submit" in names and (bool(layout.spans) or layout.separator == "|")


def _is_surely_jobs(layout: TableLayout, roles: dict[ColumnRole, int], head: Head) -> bool:
    """A submit column is not enough: homework is submitted too, and videos have a creation time and a duration."""
    keys = {role: folded(layout.names[index]) for role, index in roles.items()}
    if keys[ColumnRole.SUBMIT] == "creationtime":
        has_job_columns = keys.get(ColumnRole.START) == "scheduledtime" or (
            ColumnRole.GPUS in roles and ColumnRole.END in roles
        )
    else:
        has_job_columns = any(role in roles for role in _TIMES) or keys.get(ColumnRole.ID, "").startswith("job")
    cells = [row[roles[ColumnRole.SUBMIT]] for row in layout.sample(head)[:20]] if has_job_columns else []
    return 2 * sum(map(_is_time, cells)) >= len(cells) > 0


def _is_time(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[\d.,' \u00a0]*(?:[eE][-+]?\d+)?", cell) or spelling.moment(cell))


def _preview(head: Head, layout: TableLayout, roles: dict[ColumnRole, int]) -> TablePreview:
    rows = tuple(map(tuple, layout.sample(head)[:_ROWS_SHOWN]))
    chosen = {role: layout.names[index] for role, index in roles.items()}
    recognised = {role: layout.names[index] for role, index in usual_roles(layout.names).items()}
    return TablePreview(head.path, layout.names, rows, chosen, recognised)


def _unknown_table(head: Head, answers: Answers) -> UnreadFile | None:
    """Asks about any regular table that has a column that could hold times."""
    if head.text.lstrip().startswith(("{", "[", "<")):
        return None
    for layout in candidates(head):
        rows, sample = layout.rows(head), layout.sample(head)
        named = sum(map(bool, layout.names))
        if named < max(2, len(layout.names) / 2) or not sample or len(sample) < 0.8 * len(rows) - 1:
            continue
        if not any(2 * sum(map(_is_time, column)) >= len(sample) for column in zip(*sample, strict=True)):
            return None
        if any(map(_is_time, layout.names)):
            message = "this table has no row of column names; add one (with sacct, leave out --noheader)"
            return UnreadFile(head.path, message)
        absent = [name for name in answers.roles.values() if name and folded(name) not in map(folded, layout.names)]
        listed = ", ".join(name[:40] for name in layout.names[:30] if name)
        if named > 30:
            listed += ", …"
        cause = f"it has no column {quoted(absent[0])}" if absent else "no column was recognised as the submit time"
        message = f"{cause}; {_HOW_TO_CHOOSE} --column submit=NAME. Its columns are {listed}"
        return UnreadFile(head.path, message, _preview(head, layout, _roles(layout.names, answers)[0]))
    return None
