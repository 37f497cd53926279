"""Writes meshes to a folder."""

from collections.abc import Callable, Sequence

from tbdesk.features.meshes.ply import write_ply
from tbdesk.features.meshes.samples import all_samples
from tbdesk.model.problem import Problem
from tbdesk.runs.sample_files import SampleFiles
from tbdesk.runs.tracks import Track


def write_meshes(
    chosen: Sequence[tuple[str, Track]], folder: str, problems: list[Problem], report: Callable[[int, int], None]
) -> int:
    """Takes pairs of a run's name and a track. Returns the number of files, without the index."""
    files = SampleFiles(folder)
    for done, (run, track) in enumerate(chosen):
        for point, number, mesh in all_samples(track, problems):
            with files.new(run, track, point._replace(tag=track.name), number, "ply") as file:
                write_ply(mesh, file)
            report(done, len(chosen))
    return files.write_index()
