"""The names of files and runs."""

from tbdesk.model.text import encodable, encodable_text

MAX_NAME_LENGTH = 1000
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


def is_image(path: str) -> bool:
    return path.lower().endswith(_IMAGE_SUFFIXES)


def as_name(value: object) -> str:
    """Takes a value from JSON or from a database, which gives text as bytes."""
    if isinstance(value, bytes):
        return value[: 4 * MAX_NAME_LENGTH].decode(errors="backslashreplace")[:MAX_NAME_LENGTH]
    if isinstance(value, str | int | float):
        return encodable_text(str(value)[:MAX_NAME_LENGTH])
    return ""


def as_one_word(name: str) -> str:
    """Returns an id as one word of a run's key. Different ids give different words."""
    word = name.replace("%", "%25").replace("/", "%2F").replace("\\", "%5C")
    return word if word.strip(".") else f"%{word}"


def tag_of_file(path: str, prefix: str, suffix: str = "") -> str:
    return encodable(path.removeprefix(prefix).removesuffix(suffix))
