"""Whether a file is a table of metrics, and not a data set, a file of settings or a table of jobs."""

import os
import re
from collections.abc import Iterable

from tbdesk.formats.lines.layout import TableLayout, candidates, folded
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.spelling import MIN_UNIX_TIME
from tbdesk.formats.metrics import headers, names
from tbdesk.formats.metrics.plan import TablePlan, TableWriter, make_plan
from tbdesk.formats.metrics.sample import TableSample
from tbdesk.formats.metrics.start import TableStart, csv_start, cut_document_start, json_lines_start
from tbdesk.model.answers import Answers
from tbdesk.model.previews import MetricsChoice

_CHECKED_ROWS = 60
_USUAL_STEP = re.compile("step|epoch|iter", re.IGNORECASE)
_KEY_OF_NUMBERS = re.compile(r'"([^"\n]{1,600})"\s*:[\s\[{"]{0,200}[-0-9Nt]')
_PROSE_FILE = re.compile(r"readme|licen[cs]e|changelog|changes|notice|requirements", re.IGNORECASE)
_DATA_WORDS = frozenset(
    """
    label labels text prompt question answer instruction response completion sentence caption image filename url
    bbox action actions obs observation target
    """.split()  # noqa: SIM905
)
_EVERYDAY_WORDS = ("return", "returns", "ret", "val", "top")
_MIN_ROWS_OF_A_LIST = 10
_MAX_TITLE = 4
_JOB_WORDS = re.compile("job|arriv|queue|gpus|cpus|nodes|duration|runtime|user|start|finish|wait")


def has_usual_step(head: Head) -> bool:
    """Whether the file has a column such as `step` or `epoch`, and is no table of jobs."""
    start = json_lines_start(head)
    if start:
        return any(folded(name) in names.USUAL_STEPS for row in start.rows.values() for name in row)
    return _layout_with_usual_step(head) is not None


def find_start(head: Head) -> TableStart | None:
    """For a file that is known to be a table of metrics. Returns None for JSON that is not JSON Lines."""
    if start := json_lines_start(head):
        return start
    if is_json(head) and not _layout_with_usual_step(head):
        return None
    layout = _layout_with_usual_step(head) or headers.find_layout(head)
    return csv_start(head, layout) if layout else None


def is_json(head: Head) -> bool:
    return re.match(r'\s*(?:\{\s*["}]|\[\s*[{\]])', head.text) is not None


def looks_like_metrics(head: Head, is_likely: bool) -> bool:
    """Less evidence is needed if the file `is_likely` to be a log, because of its name or as the user opened it."""
    if not is_likely and _PROSE_FILE.match(os.path.basename(head.path)):
        return False
    answers = head.answers()
    has_choices = bool(answers.metrics_by_header or answers.metrics.step)
    if is_json(head) and not (is_likely or has_choices or _has_keys_of_metrics(head.text)):
        return False
    start = json_lines_start(head, _CHECKED_ROWS, share=0.8)
    if start is None and is_json(head):
        start = cut_document_start(head, _CHECKED_ROWS)
    elif start is None and (layout := headers.find_layout(head)):
        if not (is_likely or has_choices or "t_start" in head.text[:1000] or any(map(_is_hint, layout.names))):
            return False
        if layout.names in answers.by_header or _has_job_roles(layout.names, answers):
            return False
        start = csv_start(head, layout, _CHECKED_ROWS)
    if start is None or not start.rows:
        return False
    if _is_chosen(start.header, answers, is_likely):
        return True
    if any(map(names.is_job_column, start.header)):
        return False
    if not (is_likely or start.monitor_start is not None or any(map(_is_hint, _all_names(start)))):
        return False
    sample = start.sample()
    plan = make_plan(start, sample, MetricsChoice())
    if plan.writer is not TableWriter.ANY:
        return True
    return _is_plausible(start, sample, plan) if is_likely else _is_convincing(head, start, sample, plan)


def _has_keys_of_metrics(text: str) -> bool:
    """This takes a small part of the time that parsing does. A data set of JSON files has many like this one."""
    keys = set(_KEY_OF_NUMBERS.findall(text))
    has_step = any(map(names.is_training_counter, keys))
    return has_step or ("bbox" not in keys and any(map(names.is_metric, keys)))


def _all_names(start: TableStart) -> Iterable[str]:
    return {name for row in start.rows.values() for name in row}


def _is_hint(name: str) -> bool:
    return names.counter_rank(name) is not None or names.is_metric(name) or name.endswith("__MAX")


def _is_chosen(header: tuple[str, ...], answers: Answers, is_likely: bool) -> bool:
    """In a folder, only a step column marks a table as a log: data sets have a `model` or a `time` too."""
    choice = answers.metrics_choice_for(header)
    return header in answers.metrics_by_header or bool(choice.step) or (is_likely and choice != MetricsChoice())


def _curves(sample: TableSample, plan: TablePlan) -> list[str]:
    roles = {plan.step, plan.clock, *plan.labels}
    return [
        name
        for name, column in sample.columns.items()
        if name not in roles and not names.is_unnamed(name) and column.starts_with_number
    ]


def _metrics(sample: TableSample, plan: TablePlan) -> list[str]:
    tags = set(sample.columns[plan.tag].texts.values()) if plan.tag else _curves(sample, plan)
    return list(filter(names.is_metric, tags))


def _is_plausible(start: TableStart, sample: TableSample, plan: TablePlan) -> bool:
    curves = _curves(sample, plan)
    if not curves or _is_mostly_settings(start):
        return False
    if _metrics(sample, plan):
        return names.counter_rank(plan.step or plan.fractional_step) is not None or not _has_data_columns(sample)
    if any(_JOB_WORDS.search(folded(name)) for name in sample.columns) or _has_data_columns(sample):
        return False
    if names.counter_rank(plan.step or plan.fractional_step) is not None:
        return True
    return _is_only_a_series(start, sample, plan)


def _is_only_a_series(start: TableStart, sample: TableSample, plan: TablePlan) -> bool:
    """With no name to go by, the file must hold nothing else. An index or a clock suggests a data set, or jobs."""
    has_other_parts = (start.document and start.document.left_out) or (start.layout and start.layout.line > _MAX_TITLE)
    if has_other_parts or sample.size < 2 or plan.clock or (plan.runs and not plan.step):
        return False
    if any(names.is_unnamed(name) or names.is_identifier(name) for name in sample.columns):
        return False
    columns = [column for name, column in sample.columns.items() if name not in plan.runs]
    are_numbers = all(column.is_numeric and min(column.numbers.values()) < MIN_UNIX_TIME for column in columns)
    return are_numbers and not all(column.is_whole for column in columns)


def _is_convincing(head: Head, start: TableStart, sample: TableSample, plan: TablePlan) -> bool:
    curves, metrics = _curves(sample, plan), _metrics(sample, plan)
    step = plan.step or plan.fractional_step
    is_markdown = start.layout and start.layout.separator == "|" and not start.layout.names[0]
    is_one_object = sample.size == 1 and not start.layout and not head.path.lower().endswith((".jsonl", ".ndjson"))
    if not curves or is_markdown or is_one_object or _is_mostly_settings(start):
        return False
    if _has_data_columns(sample) and not (names.is_training_counter(step) and "loss" in " ".join(metrics).lower()):
        return False
    if names.counter_rank(step) is not None:
        # A table of final results may have an `epoch` too, but has only one row for each run.
        if plan.runs and sample.columns[step].distinct_count == 1:
            return False
        if metrics:
            return True
        is_rising = sample.size > 1 and plan.is_ordered and sample.columns[step].distinct_count > 1
        has_fractions = any(not sample.columns[name].is_whole for name in curves)
        is_a_log = is_rising and has_fractions and (_has_only_numbers(sample, plan) or not _repeats(sample, step))
        may_be_settings = start.document and (start.document.left_out or sample.size < _MIN_ROWS_OF_A_LIST)
        return is_a_log and names.is_training_counter(step) and not may_be_settings
    metrics = [name for name in metrics if folded(name) not in _EVERYDAY_WORDS]
    has_identifier = any(names.is_identifier(name) and name not in plan.labels for name in sample.columns)
    is_mostly_metrics = bool(metrics) and (bool(plan.tag) or 3 * len(metrics) >= len(curves))
    has_long_runs = all(2 * sample.columns[name].distinct_count <= sample.size for name in plan.runs)
    is_a_series = sample.size > 1 and has_long_runs and _has_only_numbers(sample, plan)
    return is_mostly_metrics and is_a_series and not has_identifier


def _repeats(sample: TableSample, name: str) -> bool:
    return 2 * sample.columns[name].distinct_count < len(sample.columns[name].texts)


def _has_only_numbers(sample: TableSample, plan: TablePlan) -> bool:
    """Text that is the same in every row, such as the name of the task, does not count."""
    others = (column for name, column in sample.columns.items() if name not in (plan.clock, *plan.labels))
    return all(column.distinct_count <= 1 or column.starts_with_number for column in others)


def _has_data_columns(sample: TableSample) -> bool:
    return any(
        not _DATA_WORDS.isdisjoint(names.words_of(name)[:1]) and not names.is_metric(name) for name in sample.columns
    )


def _is_mostly_settings(start: TableStart) -> bool:
    """Settings may have a few short lists, such as the epochs at which the learning rate changes. So may a report."""
    table = start.document
    if table is None or len(table.left_out) <= len(start.header):
        return False
    is_deeply_nested = 2 * sum(name.count("/") > 2 for name in start.header) > len(start.header)
    has_steps = any(map(names.is_training_counter, start.header)) and any(map(names.is_metric, start.header))
    is_short = len(table.rows) < min(_MIN_ROWS_OF_A_LIST, len(table.left_out) - len(start.header))
    return is_deeply_nested or (is_short and (table.is_ragged or not has_steps))


def _has_job_roles(header: tuple[str, ...], answers: Answers) -> bool:
    return not set(map(folded, filter(None, answers.roles.values()))).isdisjoint(map(folded, header))


def _layout_with_usual_step(head: Head) -> TableLayout | None:
    answers = head.answers()
    for layout in candidates(head, _USUAL_STEP, headers.MAX_COLUMNS):
        header = layout.names
        if header in answers.by_header or any(map(names.is_job_column, header)):
            return None
        keys = list(map(folded, header))
        steps = [keys.index(key) for key in names.USUAL_STEPS if key in keys]
        if not steps or len(header) < 2 or _has_job_roles(header, answers):
            continue
        if not layout.spans:
            layout = layout._replace(rejoin=headers.with_tensors_joined)
        rows = [cells for cells in map(layout.cells, head.lines(layout.line + 30)[layout.line :]) if any(cells)]
        rows = [cells for cells in rows if tuple(cells) != header]
        cells = [row[steps[0]].lstrip("'=\"") for row in rows if len(row) == len(header)]
        numeric = sum(cell.lstrip("-")[:1].isdigit() for cell in cells)
        if 2 * numeric >= sum(map(bool, cells)) and (cells or len(rows) < 2):
            return layout
    return None
