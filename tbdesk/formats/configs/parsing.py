"""Parses one file of hyperparameters."""

import json
from typing import Any

from tbdesk.formats.configs.flattening import flattened
from tbdesk.formats.text import as_text
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem, json_fault
from tbdesk.model.run import ConfigFile

MODEL_PREFIX = "model_config."
_NOT_SETTINGS = ("distributed_state", "deepspeed_plugin", "hf_deepspeed_config", "fsdp_plugin_args")


def parse_config(name: str, path: str, data: bytes, problems: list[Problem]) -> Pausable[ConfigFile]:
    messages: list[str] = []
    try:
        settings = _settings(name, data, messages)
    except (ValueError, RecursionError) as error:
        settings = None
        messages = [json_fault(error)]
    yield
    hparams = flattened(settings, MODEL_PREFIX if name == "config.json" else "", messages)
    problems += [Problem(path, f"hyperparameters: {message}") for message in messages]
    return ConfigFile(path, hparams, is_inherited=name == "config.yaml")


def _settings(name: str, data: bytes, messages: list[str]) -> Any:
    if name.endswith(".bin") and data:
        from tbdesk.formats.configs.inert_pickle import read_pickle

        if not isinstance(fields := read_pickle(data), dict):
            return fields
        # The Trainer masks tokens when it logs its arguments, but not here.
        return {key: value for key, value in fields.items() if not _is_private(str(key))}
    if not (text := as_text(data)).strip():
        return None
    if name.endswith(".json"):
        return json.loads(text)
    from tbdesk.formats.configs.inert_yaml import read_yaml

    return read_yaml(text, messages)


def _is_private(key: str) -> bool:
    return key.startswith("_") or key.endswith("_token") or key in _NOT_SETTINGS
