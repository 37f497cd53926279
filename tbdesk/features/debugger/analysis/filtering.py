"""Which tensors a table lists."""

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


def listed(history: TensorHistory, scope: TensorScope, alert: TensorAlert | None, text: str) -> Indices:
    """Each word of `text` must be found in one of a tensor's columns."""
    sites = [
        scope not in (TensorScope.EAGER, TensorScope.GRAPH) or site.is_eager == (scope is TensorScope.EAGER)
        for site in history.sites
    ]
    values = [
        (scope is not TensorScope.BAD or bool(value.is_bad)) and (alert is None or alert.is_in(value))
        for value in history.values
    ]

    def of_sites(chosen: list[bool]) -> NDArray[np.bool_]:
        return np.array(chosen, np.bool_).take(history.site_codes)

    def of_values(chosen: list[bool]) -> NDArray[np.bool_]:
        return np.array(chosen, np.bool_).take(history.value_codes)

    kept = of_sites(sites) & of_values(values)
    if words := text.casefold().split():
        site_texts = [
            " ".join(
                (
                    wording.op_text(one),
                    wording.output_text(one),
                    wording.graph_text(history, one),
                    wording.device_text(one.device),
                )
            ).casefold()
            for one in history.sites
        ]
        value_texts = [
            " ".join(
                say(one) for say in (_spelled_out, wording.health_text, wording.dtype_text, wording.shape_text)
            ).casefold()
            for one in history.values
        ]
        for word in words:
            kept &= of_sites([word in own for own in site_texts]) | of_values([word in own for own in value_texts])
    return np.flatnonzero(kept)


def _spelled_out(value: TensorValue) -> str:
    """No keyboard has ∞."""
    return wording.health_text(value).replace("∞", "inf").replace("−", "-")
