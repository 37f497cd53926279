"""The table that compares policies."""

from collections.abc import Callable, Sequence

from tbdesk.features.jobs.analysis import statistics

_PLAIN_HEADINGS = {
    **{f"JCT\n{kind}": f"Completion time\n(JCT), {kind}" for kind in statistics.DurationStatistics._fields},
    "\nMakespan": "First to last job\n(makespan)",
}


def with_plain_headings(rows: list[list[str]]) -> list[list[str]]:
    """Spells out the terms in the table of a single log. That of several has no room, as it also has ratios."""
    return [[_PLAIN_HEADINGS.get(heading, heading) for heading in rows[0]], rows[1]] if len(rows) == 2 else rows


def _ratio_text(ratio: float | None) -> str:
    """An extreme ratio is shown as a bound, because one of its two values is almost zero and the digits are noise."""
    if ratio is None:
        return "–"
    if 0 < ratio < 0.005:
        return "<0.01×"
    return ">1,000×" if ratio > 1000 else f"{ratio:,.2f}×"


def comparison_rows(
    entries: Sequence[tuple[str, statistics.JobFigures]],
    baseline: int,
    duration: Callable[[float, float], str],
    unit: str = "",
) -> list[list[str]]:
    """Returns a header row, whose cells have two lines, and a row for each policy.

    `duration` formats a time. Its second argument is the largest time in the column, or 0 if units need not match.
    """
    has_baseline = len(entries) > 1
    all_figures = [figures for _, figures in entries]
    ratios = [statistics.ratios(figures, all_figures[baseline]) for figures in all_figures]

    def time_column(heading: str, values: list[float | None]) -> list[str]:
        nonzero = [value for value in values if value]
        largest = max(nonzero, default=0)
        # A short time would be a tiny fraction in the unit of a much longer one, so such times do not share a unit.
        reference = largest if min(nonzero, default=0) >= largest / 10 else 0
        return [heading + unit, *("–" if value is None else duration(value, reference) for value in values)]

    def statistics_columns(name: str, durations: list[statistics.DurationStatistics | None]) -> list[list[str]]:
        return [
            time_column(f"{name}\n{kind}", [getattr(values, kind, None) for values in durations])
            for kind in statistics.DurationStatistics._fields
        ]

    def ratio_columns(name: str, index: int) -> list[list[str]]:
        return [[f"{name}\nratio", *(_ratio_text(row[index]) for row in ratios)]] if has_baseline else []

    names = [name for name, _ in entries]
    if has_baseline:
        names[baseline] += " (baseline)"
    columns = [["\nPolicy", *names], ["\nJobs", *(f"{figures.jobs:,}" for figures in all_figures)]]
    if any(figures.finished < figures.jobs for figures in all_figures):
        columns.append(["\nFinished", *(f"{figures.finished:,}" for figures in all_figures)])
    columns += [
        *statistics_columns("JCT", [figures.jct for figures in all_figures]),
        *ratio_columns("JCT", 1),
        *statistics_columns("Queuing", [figures.queuing for figures in all_figures]),
        *ratio_columns("Queuing", 0),
        time_column("\nMakespan", [figures.makespan for figures in all_figures]),
        *ratio_columns("Makespan", 2),
    ]
    return [list(row) for row in zip(*columns, strict=True)]
