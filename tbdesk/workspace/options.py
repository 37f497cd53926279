"""How the options of features are stored in a workspace.

An options type is anything that msgspec converts from JSON, and that can be made with no arguments. It may also have:
- a method `with_keys(rename)`, if it holds keys of datasets, which differ when the logs are somewhere else;
- a class attribute `NOT_STORED`, with the names of fields that are never read from a file or written to one.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

OptionTypes = Mapping[str, type]
Rename = Callable[[str], Sequence[str]]
"""Returns the new keys for a dataset's key, which may be none or several."""


def without_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value != type(value)()}


def options_with_keys(options: Mapping[str, Any], rename: Rename) -> dict[str, Any]:
    renamed = {key: value.with_keys(rename) if hasattr(value, "with_keys") else value for key, value in options.items()}
    return without_defaults(renamed)


def options_from_json(view: dict[str, Any], option_types: OptionTypes) -> dict[str, Any]:
    """Raises msgspec.ValidationError, which names the place in the file."""
    import msgspec

    present = {key: _stored_fields(view[key], kind) for key, kind in option_types.items() if key in view}
    view_type = msgspec.defstruct("View", [(key, option_types[key]) for key in present])
    file: Any = msgspec.convert({"view": present}, msgspec.defstruct("File", [("view", view_type)]))
    return without_defaults(msgspec.structs.asdict(file.view))


def options_as_json(options: Mapping[str, Any], option_types: OptionTypes) -> dict[str, Any]:
    """Includes the defaults, so that a saved workspace shows every key that can be set."""
    import msgspec

    return {
        key: _stored_fields(msgspec.to_builtins(options.get(key, kind())), kind) for key, kind in option_types.items()
    }


def _stored_fields(value: Any, option_type: type) -> Any:
    if not isinstance(value, dict):
        return value
    not_stored = getattr(option_type, "NOT_STORED", ())
    return {name: item for name, item in value.items() if name not in not_stored}
