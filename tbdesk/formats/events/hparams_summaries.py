"""The three summaries in which TensorBoard's hparams plugin expects a session."""

import time
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from tbdesk.formats.events import schema
from tbdesk.formats.messages import build_messages

_TYPES = {"text": 1, "flag": 2, "number": 3}
_SUCCESS = 1


@cache
def _plugin_data() -> Any:
    return build_messages("hparams", schema.HPARAMS)["PluginData"]


def hparams_values(hparams: Mapping[str, Any], metrics: Iterable[str]) -> list[dict[str, Any]]:
    """Returns the fields of each Summary.Value."""
    typed = {str(name): _typed(value) for name, value in hparams.items()}
    messages = {
        "experiment": {
            "hparam_infos": [{"name": name, "type": _TYPES[kind]} for name, (kind, _) in typed.items()],
            "metric_infos": [{"name": {"tag": tag}} for tag in metrics],
        },
        "session_start_info": {
            "hparams": [{"key": name, "value": {kind: value}} for name, (kind, value) in typed.items()],
            "start_time_secs": time.time(),
        },
        "session_end_info": {"status": _SUCCESS, "end_time_secs": time.time()},
    }
    contents = {name: _plugin_data()(**{name: fields}).SerializeToString() for name, fields in messages.items()}
    return [
        {"tag": f"_hparams_/{name}", "metadata": {"plugin_data": {"plugin_name": "hparams", "content": content}}}
        for name, content in contents.items()
    ]


def _typed(value: Any) -> tuple[str, Any]:
    if getattr(value, "shape", None) == ():  # A NumPy or PyTorch scalar.
        value = value.item()
    if isinstance(value, bool):
        return "flag", value
    return ("number", float(value)) if isinstance(value, int | float) else ("text", str(value))
