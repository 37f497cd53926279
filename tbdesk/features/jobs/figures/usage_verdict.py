"""The sentences that sum up a log's usage."""

from tbdesk.charts.numbers import brief_duration
from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES, Accounts
from tbdesk.features.jobs.analysis.columns import noun_of
from tbdesk.features.jobs.analysis.dates import date_at, has_dates, zone_of
from tbdesk.features.jobs.analysis.waste import OUTCOMES
from tbdesk.features.jobs.figures.wait_verdict import WaitVerdict
from tbdesk.features.jobs.options import Measure
from tbdesk.features.jobs.usage_tables import hours_text
from tbdesk.model.text import counted


def usage_verdict(accounts: Accounts, waits: WaitVerdict | None) -> tuple[str, str, str]:
    """Returns the headline, the evidence and the caveat."""
    evidence = waste_sentences(accounts)
    if waits:
        evidence = f"{evidence} {waits.headline}.".lstrip()
    return usage_headline(accounts), evidence, " ".join(f"{note}." for note in accounts.notes)


def usage_headline(accounts: Accounts) -> str:
    log, measure, totals = accounts.log, accounts.measure, accounts.totals
    if not len(totals.jobs):
        return "No job ran."
    hours = totals.hours[measure]
    total = float(hours.sum())
    first, last = accounts.span
    if has_dates(log):
        days = dict.fromkeys(date_at(log, time).isoformat() for time in (first, max(first, last - 1)))
        when = f"{'from' if len(days) > 1 else 'on'} {' to '.join(days)}"
        if zone := zone_of(log):
            when += f" ({zone})"
    else:
        when = f"in {brief_duration(last - first)}"
    unit = "hours" if measure is Measure.JOBS else f"{MEASURE_NAMES[measure]}-hours"
    text = f"{counted(int(totals.jobs.sum()), 'job')} used {hours_text(total)} {unit} {when}"
    if measure in accounts.capacities and (available := float(accounts.available_hours(measure).sum())):
        text += f", which is {total / available:.0%} of the capacity"
    if total and len(hours) > 1 and (name := accounts.names[totals.groups[0]]):
        text += f". The {noun_of(log, accounts.field)} with the most hours is {name[:60]} ({hours[0] / total:.0%})"
    return f"{text}."


def waste_sentences(accounts: Accounts) -> str:
    sentences = []
    total = float(accounts.totals.hours[accounts.measure].sum())
    if accounts.losses and total and (lost := accounts.losses.hours[accounts.measure].sum(axis=0)).any():
        parts = [f"{name} {_share(hours / total)}" for name, hours in zip(OUTCOMES, lost, strict=True) if hours]
        sentences.append(
            f"{_share(lost.sum() / total)} of the hours went to jobs that did not succeed: {', '.join(parts)}."
        )
    if asked := accounts.time_asked:
        sentences.append(f"The median job used {_share(asked.median_fraction)} of the time that it asked for.")
    return " ".join(sentences)


def _share(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"
