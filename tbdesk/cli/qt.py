"""What to say when Qt does not load."""

from collections.abc import Iterator
from contextlib import contextmanager

from tbdesk.cli.console import CommandError
from tbdesk.ui.requirements import install_hint


@contextmanager
def explaining_missing_qt() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        hint = "" if isinstance(error, ModuleNotFoundError) else install_hint()
        raise CommandError(f"Qt could not be loaded: {error}. {hint}".strip()) from None
