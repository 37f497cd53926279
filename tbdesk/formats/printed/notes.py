"""Says what was assumed in reading a printed log, and what was left out."""

from collections.abc import Callable, Mapping

from tbdesk.formats.lines.parser import quoted
from tbdesk.formats.printed import words
from tbdesk.formats.printed.curves import BuildState
from tbdesk.formats.printed.forms import POSITION, BarStyle
from tbdesk.formats.printed.planning import Plan, StepRule, StepSource
from tbdesk.formats.printed.rows import BAR, EPOCH, HEADING, LineCount, Stream
from tbdesk.formats.printed.trends import StreamSummary
from tbdesk.model.text import counted, listed

_MAX_NAMED_TAGS = 4
Describe = Callable[[LineCount], str]
"""Returns a text such as “3 lines (the first is line 12)”."""


def step_notes(plan: Plan, summaries: Mapping[Stream, StreamSummary], is_pattern: bool) -> list[str]:
    if not plan:
        return []
    main, main_plan = next(iter(plan.items()))
    source = main_plan.step
    parts = [f"the step is {_step_text(main, source)}"]
    if tags := _tags([one for one in plan if plan[one].step.rule is StepRule.MAIN], plan):
        parts.append(f"the points of {tags} are at the step of the training line before them")
    if tags := _tags([one for one in plan if plan[one].only_complete_bars], plan):
        parts.append(f"for {tags}, only the finished progress bar of each epoch is used")
    loops = [one for one in plan if plan[one].uses_means and not plan[one].only_complete_bars]
    if tags := _tags(loops, plan):
        mean = ", with the mean in brackets" if any(summaries[one].has_means for one in loops) else ""
        parts.append(f"for {tags}, only the last line of each pass is used{mean}")
    if any(summaries[one].has_means and not plan[one].uses_means for one in plan):
        parts.append("of a pair such as “0.5 (0.6)”, the first number is used")
    is_named = words.step_rank(source.key.name) is not None and len(main.kind.counters) == 1
    is_own_epoch = source.key == EPOCH and bool(main.kind.epoch_name)
    is_obvious = source.rule is StepRule.COUNTER and (is_named or is_own_epoch or is_pattern)
    return [] if is_obvious and len(parts) == 1 else ["; ".join(parts)]


def _step_text(stream: Stream, source: StepSource) -> str:
    if source.rule is StepRule.LINE_COUNT:
        return "a count of the lines, as no counter in them rises"
    if source.key == EPOCH:
        return "the epoch" if stream.kind.epoch_name else "the epoch that was last printed above each line"
    if source.key == HEADING:
        return "the counter that was last printed above each line"
    if source.key == BAR:
        return "the position of the progress bar that was last drawn before each line"
    name = quoted(source.key.name)
    if source.key.name == POSITION:
        name = (
            "the counter that has no name" if stream.kind.bar is BarStyle.NONE else "the position of the progress bar"
        )
    return name if source.rule is StepRule.COUNTER else f"{name}, added up over the epochs, as it starts again in each"


def _tags(streams: list[Stream], plan: Plan) -> str:
    tags = [tag for stream in streams for _, tag in plan[stream].tags]
    return listed(tags, _MAX_NAMED_TAGS, quoted)


def order_notes(state: BuildState, describe: Describe) -> list[str]:
    notes = []
    if restarts := state.launch_starts[1:]:
        lines = describe(LineCount(len(restarts), restarts[0]))
        notes.append(f"the step goes back at {lines}, which was taken for {counted(len(restarts), 'restart')}")
    if state.going_back.lines:
        notes.append(f"the step goes back at {describe(state.going_back)}, so a curve may mix several series")
    if state.at_same_step.lines:
        lines = describe(state.at_same_step)
        notes.append(f"the step is the same as before at {lines}, as when several processes print; all points are kept")
    return notes
