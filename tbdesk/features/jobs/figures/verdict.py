"""The sentence that says which policy is best."""

from collections.abc import Sequence

from tbdesk.features.jobs.analysis.statistics import JobFigures

JOB_GLOSSARY = (
    "JCT: job completion time, from a job’s submission to its end\n"
    "Queuing: the time from a job’s submission to its start"
)
GLOSSARY = (
    f"{JOB_GLOSSARY}\n"
    "Makespan: the time from the first submission until the last job ends\n"
    "p95: the 95th percentile\n"
    "Ratio: the mean or the makespan, divided by that of the baseline. Lower is better."
)
NOT_COMPARABLE = (
    "The logs have different numbers of finished jobs, so their job completion times (JCT) are only roughly comparable"
)


def policy_verdict(entries: Sequence[tuple[str, JobFigures]], baseline: int) -> str:
    """Returns "" unless there are several policies and each has finished jobs."""
    means = [figures.jct.mean for _, figures in entries if figures.jct]
    if len(entries) < 2 or len(means) < len(entries):
        return ""
    if len({figures.finished for _, figures in entries}) > 1:
        return NOT_COMPARABLE
    best = [index for index, mean in enumerate(means) if mean - min(means) <= abs(mean) / 200]
    if len(best) == len(entries):
        return "The mean job completion time (JCT) is about the same for all policies"
    names = " and ".join(entries[index][0] for index in best)
    text = f"{names} {'has' if len(best) == 1 else 'have'} the shortest mean job completion time (JCT)"
    if baseline in best or min(means) <= 0:
        return text
    return f"{text}, {min(1 - min(means) / means[baseline], 0.99):.0%} shorter than {entries[baseline][0]}"
