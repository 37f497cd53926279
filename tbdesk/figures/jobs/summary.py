"""The table that compares policies."""

from collections.abc import Callable, Sequence

from tbdesk.analysis import jobs


def comparison_rows(
    entries: Sequence[tuple[str, jobs.JobFigures]],
    baseline: int,
    duration: Callable[[float, float], str],
    unit: str = "",
) -> list[list[str]]:
    """A heading, whose cells have two lines, and a row for each policy. `duration` also gets its column's largest."""
    compares, figures = len(entries) > 1, [one for _, one in entries]
    ratios = [jobs.ratios(one, figures[baseline]) for one in figures]

    def times(heading: str, values: list[float | None]) -> list[str]:
        largest = max(filter(None, values), default=0)
        # In the unit of a far longer one, a time would round to nothing.
        texts = ("–" if one is None else duration(one, largest * (not 0 < one < largest / 100)) for one in values)
        return [heading + unit, *texts]

    def spread(name: str, spreads: list[jobs.Spread | None]) -> list[list[str]]:
        return [times(f"{name}\n{kind}", [getattr(one, kind, None) for one in spreads]) for kind in jobs.Spread._fields]

    def ratio(name: str, index: int) -> list[list[str]]:
        own = (one[index] for one in ratios)
        return [
            [
                f"{name}\nratio",
                *("–" if one is None else "<0.01×" if 0 < one < 0.005 else f"{one:,.2f}×" for one in own),
            ]
        ] * compares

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
