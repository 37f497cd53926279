"""The table that compares policies."""

from collections.abc import Callable, Sequence

from tbdesk.features.jobs.analysis import statistics


def _ratio_text(ratio: float | None) -> str:
    """Past these bounds one of the two is next to nothing, and the digits are noise."""
    if ratio is None:
        return "–"
    return "<0.01×" if 0 < ratio < 0.005 else ">1,000×" if ratio > 1000 else f"{ratio:,.2f}×"


def comparison_rows(
    entries: Sequence[tuple[str, statistics.JobFigures]],
    baseline: int,
    duration: Callable[[float, float], str],
    unit: str = "",
) -> list[list[str]]:
    """A heading, whose cells have two lines, and a row for each policy. `duration` also gets its column's largest."""
    compares, figures = len(entries) > 1, [one for _, one in entries]
    ratios = [statistics.ratios(one, figures[baseline]) for one in figures]

    def times(heading: str, values: list[float | None]) -> list[str]:
        largest = max(filter(None, values), default=0)
        # In the unit of a far longer one, a time would be a small fraction. Then each has its own.
        is_alike = min(filter(None, values), default=0) >= largest / 10
        texts = ("–" if one is None else duration(one, largest * is_alike) for one in values)
        return [heading + unit, *texts]

    def spread(name: str, spreads: list[statistics.DurationStatistics | None]) -> list[list[str]]:
        return [
            times(f"{name}\n{kind}", [getattr(one, kind, None) for one in spreads])
            for kind in statistics.DurationStatistics._fields
        ]

    def ratio(name: str, index: int) -> list[list[str]]:
        return [[f"{name}\nratio", *(_ratio_text(one[index]) for one in ratios)]] * compares

    columns = [
        ["\nPolicy", *(name + " (baseline)" * (compares and row == baseline) for row, (name, _) in enumerate(entries))],
        ["\nJobs", *(f"{one.jobs:,}" for one in figures)],
        *[["\nFinished", *(f"{one.finished:,}" for one in figures)]] * any(one.finished < one.jobs for one in figures),
        *spread("JCT", [one.jct for one in figures]),
        *ratio("JCT", 1),
        *spread("Queuing", [one.queuing for one in figures]),
        *ratio("Queuing", 0),
        times("\nMakespan", [one.makespan for one in figures]),
        *ratio("Makespan", 2),
    ]
    return [list(row) for row in zip(*columns, strict=True)]
