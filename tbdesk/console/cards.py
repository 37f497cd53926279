"""Chooses the tags and runs that `tbdesk plot` draws, for kinds of data other than scalars."""

from collections.abc import Iterable, Sequence

from tbdesk.charts.cards import MediaCard, cards_of
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, checked_matcher, selection_for
from tbdesk.model.run import Kind, Run


def chosen_cards(
    request: PlotRequest, kinds: Sequence[Kind], noun: str, overlaid: bool = False
) -> dict[str, MediaCard]:
    """Returns the cards by title. Raises CommandError, which names the data as `noun`, if there is none."""

    def has_data(runs: Iterable[Run]) -> bool:
        return any(not run.kinds.isdisjoint(kinds) for run in runs)

    selection = selection_for(request)
    if not request.has_workspace:
        hparam_runs = selection.hparam_runs
        selection.narrow(
            {shown.key for shown in selection.shown if has_data([shown.run, *hparam_runs.get(shown.key, ())])}
        )
        selection.recolour()
    matches = request.flags.tags.search if request.flags.tags else checked_matcher(request.view.tags)
    if cards := cards_of(selection.drawn, kinds, matches, overlaid).by_title:
        return cards
    if has_data(request.snapshot.runs):
        raise CommandError(f"found no {noun} for the chosen runs and tags; `tbdesk info` lists the names")
    raise CommandError(f"found no {noun}")
