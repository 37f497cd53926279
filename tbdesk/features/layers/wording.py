"""The sentences that say which tag went wrong first, and when."""

import math

from tbdesk.charts.numbers import value_text
from tbdesk.features.layers.anomalies import GROWTH, AnomalyKind, LayerAnomaly
from tbdesk.features.layers.reading import FamilyMap, FamilyRow
from tbdesk.model.chunks import size_of
from tbdesk.model.text import counted
from tbdesk.series.spikes import BLOCK

_MAX_NAMED = 3


def anomaly_rank(row: FamilyRow) -> tuple[float, float]:
    """Among rows that go wrong at the same step, the one that is farthest from its usual level comes first."""
    if row.anomaly is None:
        return math.inf, 0
    value = row.anomaly.value
    return row.anomaly.step, -abs(value) / (row.usual or 1) if math.isfinite(value) else -math.inf


def in_order_of_anomaly(found: FamilyMap) -> list[tuple[str, LayerAnomaly]]:
    return [(row.tag, row.anomaly) for row in sorted(found.rows, key=anomaly_rank) if row.anomaly]


def what_happened(anomaly: LayerAnomaly) -> str:
    if anomaly.kind is AnomalyKind.NON_FINITE:
        return "became NaN" if math.isnan(anomaly.value) else "became infinite"
    if anomaly.kind is AnomalyKind.SPIKE:
        return f"spiked to {value_text(anomaly.value, 3)}"
    return f"rose above {GROWTH} times its usual level"


def layers_verdict(found: FamilyMap) -> tuple[str, str]:
    """Returns a headline and its evidence."""
    if not found.has_anomalies:
        return "Looking for the first anomaly…", f"{counted(len(found.rows), 'tag is', 'tags are')} being searched."
    ordered = in_order_of_anomaly(found)
    if not ordered:
        evidence = f"No spike, lasting growth, NaN or infinity was found in {counted(len(found.rows), 'tag')}."
        if any(max(map(size_of, row.lines)) <= BLOCK for row in found.rows):
            evidence += f" Spikes are looked for only in tags of more than {BLOCK} points."
        return f"No anomaly in {found.family.name}.", evidence
    first_tag, first = ordered[0]
    rise = f", and later reached {value_text(first.later_peak, 3)}" if first.later_peak else ""
    tied = [tag for tag, anomaly in ordered if anomaly.step == first.step]
    if len(tied) == 1:
        headline = f"{first_tag} went wrong first: it {what_happened(first)} at step {first.step:,}{rise}."
    elif len(tied) == len(found.rows):
        headline = f"All {len(tied):,} tags went wrong together, at step {first.step:,}."
    else:
        headline = f"{_listed(found, tied)} went wrong first, together, at step {first.step:,}."
    sentences = [f"{first_tag} {what_happened(first)}{rise}."] if len(tied) > 1 else []
    if later := ordered[len(tied) :]:
        step = later[0][1].step
        following = [tag for tag, anomaly in later if anomaly.step == step]
        sentences.append(f"{_listed(found, following)} followed at step {step:,}.")
    sentences.append(
        f"{len(ordered):,} of {len(found.rows):,} tags {'has' if len(ordered) == 1 else 'have'} an anomaly."
    )
    steps = {row.tag: row.non_finite.step for row in found.rows if row.non_finite}
    if steps and first.kind is not AnomalyKind.NON_FINITE:
        step = min(steps.values())
        tags = [tag for tag in steps if steps[tag] == step]
        where = "all tags" if len(tags) == len(found.rows) else _listed(found, tags)
        sentences.append(f"The first NaN or infinity is at step {step:,}, in {where}.")
    return headline, " ".join(sentences)


def _listed(found: FamilyMap, tags: list[str]) -> str:
    names = list(map(found.family.row_name, tags[:_MAX_NAMED]))
    if len(tags) > _MAX_NAMED:
        names[-1] = f"{len(tags) - _MAX_NAMED + 1:,} others"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
