"""A comparison in words, for the window and the command line."""

from tbdesk.features.traces.comparison.changes import CostChange, StepChanges, TraceComparison
from tbdesk.features.traces.figures.texts import kernel_name, length_text

_SAME_SHARE = 0.01
"""A change of less than this share of the step is not worth a sentence."""
_MAX_NAME_LENGTH = 70


def change_text(nanoseconds: float) -> str:
    sign = "+" if nanoseconds > 0 else "−"
    return sign + length_text(abs(nanoseconds)) if round(nanoseconds) else "0"


def share_text(row: CostChange) -> str:
    """Returns the change as a percentage, or says that the name is new or gone."""
    if row.status or not row.before:
        return row.status or ""
    share = row.change / row.before
    return "0%" if abs(share) < 0.0005 else f"{share:+,.{1 if abs(share) < 0.1 else 0}%}".replace("-", "−")


def calls_text(row: CostChange) -> str:
    before, after = (f"{calls:,.2f}".rstrip("0").removesuffix(".") for calls in (row.calls_before, row.calls_after))
    return before if before == after else f"{before} → {after}"


def comparison_verdict(comparison: TraceComparison, pair: int | None = None) -> tuple[str, str]:
    """Returns a headline and the evidence for it: for one pair of traces, or by default for all."""
    pairs = comparison.pairs if pair is None else [comparison.pairs[pair]]
    changes = comparison.overall if pair is None else pairs[0].changes
    step = changes.median_step
    subject = "The median step" if any(one.before.steps or one.after.steps for one in pairs) else "The trace"
    threshold = _SAME_SHARE * max(step.before, step.after)
    if abs(step.change) <= threshold:
        headline = f"{subject} takes about as long as before"
    else:
        share = f" ({share_text(step)})" if step.before else ""
        headline = f"{subject} is {length_text(abs(step.change))} {'longer' if step.change > 0 else 'shorter'}{share}"
    average = f", on average over {len(pairs):,} ranks" if len(pairs) > 1 else ""
    sentences = [f"It took {length_text(step.before)} before and takes {length_text(step.after)} after{average}."]
    part = max(changes.parts, key=lambda row: abs(row.change))
    if abs(part.change) > threshold:
        sentences.append(f"The part that changed most is {part.name.lower()} ({change_text(part.change)}).")
    sentences += _largest_change(changes, threshold)
    if len(pairs) > 1:
        changed = max(pairs, key=lambda one: abs(one.changes.parts[0].change))
        if abs(compute := changed.changes.parts[0].change) > threshold:
            sentences.append(f"Compute changed most on rank {changed.after.rank} ({change_text(compute)}).")
    if abs(communication := sum(row.change for row in changes.communication)) > threshold:
        sentences.append(f"Communication changed by {change_text(communication)}; it includes waiting for other ranks.")
    return headline, " ".join(sentences)


def comparison_caveat(comparison: TraceComparison) -> str:
    text = "; ".join(comparison.notes)
    return text[:1].upper() + text[1:]


def _largest_change(changes: StepChanges, threshold: float) -> list[str]:
    noun, rows = changes.work
    if not rows:
        return []
    if abs(rows[0].change) <= threshold:
        return [f"No {noun} changed by more than {_SAME_SHARE:.0%} of a step."]
    name = kernel_name(rows[0].name[:1000]).partition("(")[0] if noun == "kernel" else rows[0].name
    if len(name) > _MAX_NAME_LENGTH:
        name = name[:_MAX_NAME_LENGTH] + "…"
    amount = ", ".join(filter(None, (f"{change_text(rows[0].change)} per step", share_text(rows[0]))))
    return [f"The {noun} that changed most is {name} ({amount})."]
