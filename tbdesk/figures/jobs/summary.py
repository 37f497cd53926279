"""The table that compares policies."""

from collections.abc import Callable, Sequence

from tbdesk.analysis import jobs


def comparison_rows(
    entries: Sequence[tuple[str, jobs.JobFigures]], baseline: int, duration: Callable[[float], str], unit: str = ""
) -> list[list[str]]:
    """A heading, whose cells have two lines, and a row for each policy."""
    compares = len(entries) > 1
    heading = ["\nPolicy", "\nJobs", "\nFinished"]
    heading += [f"{name}\n{kind}{unit}" for name in ("Queuing", "JCT") for kind in jobs.Spread._fields]
    heading += [f"\nMakespan{unit}", *(f"{name}\nratio" for name in ("Queuing", "JCT", "Makespan") if compares)]
    rows = [heading]
    for index, (name, figures) in enumerate(entries):
        times = [*(figures.queuing or [None] * 3), *(figures.jct or [None] * 3), figures.makespan]
        ratios = jobs.ratios(figures, entries[baseline][1]) if compares else []
        rows.append(
            [
                name + " (baseline)" * (compares and index == baseline),
                f"{figures.jobs:,}",
                f"{figures.finished:,}",
                *("–" if time is None else duration(time) for time in times),
                *(
                    "–" if ratio is None else f"{ratio:,.2f}×" if not 0 < ratio < 0.005 else "<0.01×"
                    for ratio in ratios
                ),
            ]
        )
    return rows
