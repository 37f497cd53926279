"""`tbdesk export --images` and `--meshes`"""

import argparse

from tbdesk.console import reading
from tbdesk.console.messages import CommandError, Progress
from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind
from tbdesk.model.snapshot import Snapshot


def export_media(snapshot: Snapshot, options: argparse.Namespace) -> int:
    """Returns the exit status."""
    from tbdesk.features.media.export import chosen_tracks, write_images
    from tbdesk.features.meshes.export import write_meshes

    problems: list[Problem] = []
    missing = []
    for noun, kind, write in (("images", Kind.IMAGE, write_images), ("meshes", Kind.MESH, write_meshes)):
        if (folder := getattr(options, noun)) is not None:
            with Progress("Writing") as bar:
                if not write(
                    chosen_tracks(snapshot.runs, kind, options.runs, options.tags), folder, problems, bar.show
                ):
                    missing.append(noun)
    snapshot = reading.with_later_problems(snapshot, problems)
    if missing:
        message = f"found no {' or '.join(missing)}"
        raise CommandError(f"{message} that match --runs and --tags" if options.runs or options.tags else message)
    return reading.exit_status(snapshot, options.strict)
