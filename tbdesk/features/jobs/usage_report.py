"""What `tbdesk jobs` prints about usage and about the longest waits."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tbdesk.charts.numbers import brief_duration
from tbdesk.features.jobs.analysis.accounts import Accounts
from tbdesk.features.jobs.analysis.columns import fields_of, owner_fields, title_of
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.waits import longest_waits, partition_field
from tbdesk.features.jobs.figures.fields import field_text
from tbdesk.features.jobs.figures.usage_verdict import usage_headline, waste_sentences
from tbdesk.features.jobs.figures.wait_verdict import wait_verdict
from tbdesk.features.jobs.options import JobField
from tbdesk.features.jobs.report import aligned
from tbdesk.features.jobs.usage_tables import TABLE_TITLES, usage_tables
from tbdesk.model.text import printable

_LONGEST_WAITS = 5
_MAX_CELL_LENGTH = 60


def usage_json(all_accounts: Sequence[tuple[Policy, Accounts]], names_logs: bool) -> dict[str, list[dict[str, Any]]]:
    result: dict[str, list[dict[str, Any]]] = {key: [] for key in TABLE_TITLES}
    for policy, accounts in all_accounts:
        name = {"policy": policy.name} if names_logs else {}
        for key, table in usage_tables(accounts).items():
            keys = [column.key for column in table]
            rows = zip(*(map(_json_value, column.values.tolist()) for column in table), strict=True)
            result[key] += [dict(zip(keys, row, strict=True)) | name for row in rows]
    return result


def _json_value(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return round(value, 6) if math.isfinite(value) else None


def usage_paragraphs(policy: Policy, accounts: Accounts) -> list[list[str]]:
    sentences = (f"{policy.label}: {usage_headline(accounts)}", waste_sentences(accounts))
    paragraphs = [[printable(text) for text in (*sentences, *(f"{note}." for note in accounts.notes)) if text]]
    for key, table in usage_tables(accounts).items():
        shown = [column for column in table if column.is_shown]
        if len(shown[0].values):
            columns = ([column.title, *map(column.text, column.values.tolist())] for column in shown)
            rows = [[_cell(text) for text in row] for row in zip(*columns, strict=True)]
            paragraphs.append([TABLE_TITLES[key], *aligned(rows, sum(not column.is_numeric for column in shown))])
    return paragraphs


def _cell(text: str) -> str:
    return printable(text if len(text) <= _MAX_CELL_LENGTH else f"{text[: _MAX_CELL_LENGTH - 1]}…")


def longest_waits_json(policies: Sequence[Policy]) -> list[dict[str, Any]]:
    return [
        {
            "policy": policy.name,
            "name": log.name(row),
            "queuing_s": _json_value(float(log.start[row] - log.submit[row])),
        }
        for policy in policies
        if (log := policy.log) is not None
        for row in longest_waits(log, _LONGEST_WAITS).tolist()
    ]


def longest_waits_lines(policy: Policy) -> list[str]:
    """Returns no lines if no job waited."""
    if (log := policy.log) is None or not len(rows := longest_waits(log, _LONGEST_WAITS)):
        return []
    wanted = (JobField.JOB, JobField.NAME, *owner_fields(log), partition_field(log), JobField.SUBMIT, JobField.GPUS)
    fields = [field for field in wanted if field in fields_of(log)]
    table = [[*(_cell(title_of(log, field)) for field in fields), "Waited"]]
    for row in rows.tolist():
        cells = (_cell(field_text(log, row, field)) for field in fields)
        table.append([*cells, brief_duration(log.start[row] - log.submit[row])])
    texts = sum(field != JobField.GPUS for field in fields)
    lines = [printable(f"Longest waits: {policy.label}"), *aligned(table, texts)]
    if (verdict := wait_verdict([(policy, np.arange(len(log)))])) and verdict.evidence:
        lines.append(printable(verdict.evidence))
    return lines
