"""The flags that `tbdesk jobs` and `tbdesk plot` share."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from tbdesk.console.messages import CommandError, warn
from tbdesk.expressions.filtering import refusal
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.selection import check_dates, condition_error
from tbdesk.features.jobs.options import JobOptions, Measure, Period


def add_job_flags(add: Callable[..., object]) -> None:
    filter_help = "only jobs with this text in any column, or that meet a condition such as 'gpus >= 8'"
    add("--filter", default="", metavar="TEXT", help=filter_help)
    add("--since", type=_date, metavar="DATE", help="the first day, such as 2024-03-01")
    add("--until", type=_date, metavar="DATE", help="the last day, which is included")
    add("--usage-by", metavar="COLUMN", help="show GPU-hours and CPU-hours by this column, such as user or account")
    add("--per", choices=[period.value for period in Period], type=str.lower, help="split the usage into periods")
    measures = [measure.value for measure in Measure]
    add("--measure", choices=measures, type=str.lower, help="the hours that rank the usage (default: the first used)")
    add("--gpu-capacity", type=float, metavar="N", help="the number of GPUs in the cluster")
    add("--cpu-capacity", type=float, metavar="N", help="the number of CPUs in the cluster")


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a date such as 2024-03-01, not {text!r}") from None


def with_job_flags(options: JobOptions, flags: argparse.Namespace) -> JobOptions:
    """Raises CommandError."""
    given: dict[str, Any] = {name: getattr(flags, name) for name in ("since", "until", "gpu_capacity", "cpu_capacity")}
    given |= {
        "filter": flags.filter or None,
        "period": Period(flags.per) if flags.per else None,
        "measure": Measure(flags.measure) if flags.measure else None,
    }
    try:
        return replace(options, **{name: value for name, value in given.items() if value is not None})
    except ValueError as error:
        raise CommandError(error) from None


def check_selection(policy: Policy, options: JobOptions) -> None:
    """Call once the jobs have been selected, as only then is a slow filter known. Raises CommandError."""
    assert policy.log is not None
    if cause := refusal(options.filter):
        raise CommandError(cause)
    try:
        check_dates(policy.log, options)
    except ValueError as error:
        raise CommandError(f"{policy.name}: {error}") from None
    if cause := condition_error(policy.log, options.filter):
        warn(f"{policy.name}: the filter is matched as plain text, as it is not a valid condition: {cause}")
