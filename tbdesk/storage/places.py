"""The platform's usual folders for tbdesk's settings, error log and cache."""

import os


def config_file(name: str) -> str:
    from platformdirs import user_config_dir

    return os.path.join(user_config_dir("tbdesk", appauthor=False), name)


def log_file() -> str:
    from platformdirs import user_log_dir

    return os.path.join(user_log_dir("tbdesk", appauthor=False), "errors.log")


def windows_folder() -> str:
    """Each open window leaves its address here."""
    from platformdirs import user_state_dir

    return os.path.join(user_state_dir("tbdesk", appauthor=False), "windows")


def cache_folder() -> str:
    from platformdirs import user_cache_dir

    return user_cache_dir("tbdesk", appauthor=False)
