"""Reads and writes workspaces with all of tbdesk's features."""

from tbdesk.feature_spec import option_types_of
from tbdesk.features.registry import FEATURES
from tbdesk.workspace import files

OPTION_TYPES = option_types_of(FEATURES)


def read_workspace(path):
    return files.read_workspace(str(path), OPTION_TYPES)


def write_workspace(workspace, path):
    files.write_workspace(workspace, str(path), OPTION_TYPES)
