"""The rows that `tbdesk plot` draws in a timeline: the ranks and the folding that a workspace or a flag asks for."""

from tbdesk.console.messages import warn
from tbdesk.console.plotting import PlotRequest
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.aligned_ranks import MAX_RANKS, aligned_ranks, run_with, stored_ranks, trace_names
from tbdesk.features.traces.figures.rows import RowLayout, TimelineSource, stored_folds
from tbdesk.features.traces.files import has_several_ranks
from tbdesk.features.traces.loading import read_trace
from tbdesk.features.traces.ranks.command import read_runs_and_warn
from tbdesk.features.traces.ranks.reading import possible_ranks


def requested_layout(request: PlotRequest, name: str, trace: Trace) -> RowLayout:
    """`name` and `trace` are those of the chosen trace."""
    choices = request.panel_view.choices
    folds, ranks = stored_folds(choices), stored_ranks(choices)
    if not (ranks or request.flags.all_ranks) or not has_several_ranks(request.snapshot):
        return RowLayout([TimelineSource(trace)], folds)
    files = possible_ranks(request.snapshot)
    runs, _ = read_runs_and_warn(request.session, request.snapshot, files)
    traces = {name: trace}
    if run := run_with(name, runs.values()):
        if request.flags.all_ranks:
            matching = zip(run.numbers, map(request.matches_runs, run.trace_names), strict=True)
            numbers = [number for number, matches in matching if matches]
            ranks = frozenset(numbers[:MAX_RANKS])
            if len(numbers) > MAX_RANKS:
                warn(f"drawing the first {MAX_RANKS} of {len(numbers):,} ranks; use --runs to choose others")
        for other in trace_names(run, ranks):
            if other != name and (other_trace := read_trace(request.session, files[other]).trace):
                traces[other] = other_trace
    sources, notes = aligned_ranks(name, traces, run, ranks)
    return RowLayout(sources, folds, notes)
