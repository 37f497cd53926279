"""Chooses the tensors that the table lists."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.findings import TensorAlert
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.model import TensorValue
from tbdesk.series.reduction import Indices


class TensorScope(Enum):
    ALL = "All tensors"
    EAGER = "Eager executions"
    GRAPH = "Graph traces"
    BAD = "NaN or ∞ only"


def matching_tensors(history: TensorHistory, scope: TensorScope, alert: TensorAlert | None, text: str) -> Indices:
    """Each word of `text` must appear in one of a tensor's columns."""
    sites = [
        scope not in (TensorScope.EAGER, TensorScope.GRAPH) or site.is_eager == (scope is TensorScope.EAGER)
        for site in history.sites
    ]
    values = [
        (scope is not TensorScope.BAD or bool(value.is_bad)) and (alert is None or alert.is_in(value))
        for value in history.values
    ]

    def site_mask(chosen: list[bool]) -> NDArray[np.bool_]:
        return np.array(chosen, np.bool_).take(history.site_codes)

    def value_mask(chosen: list[bool]) -> NDArray[np.bool_]:
        return np.array(chosen, np.bool_).take(history.value_codes)

    mask = site_mask(sites) & value_mask(values)
    if words := text.casefold().split():
        site_texts = [
            " ".join(
                (
                    wording.op_text(site),
                    wording.output_text(site),
                    wording.graph_text(history, site),
                    wording.device_text(site.device),
                )
            ).casefold()
            for site in history.sites
        ]
        value_texts = [
            " ".join(
                describe(value)
                for describe in (_health_in_ascii, wording.health_text, wording.dtype_text, wording.shape_text)
            ).casefold()
            for value in history.values
        ]
        for word in words:
            mask &= site_mask([word in columns for columns in site_texts]) | value_mask(
                [word in columns for columns in value_texts]
            )
    return np.flatnonzero(mask)


def _health_in_ascii(value: TensorValue) -> str:
    """Lets the user type `inf` for ∞."""
    return wording.health_text(value).replace("∞", "inf").replace("−", "-")
