"""The Embeddings panel, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts.picture import LegendPlace
from tbdesk.console import pictures
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, Plotter
from tbdesk.features.embeddings.model import Embedding, chosen_embedding, embeddings_in, has_embeddings
from tbdesk.features.embeddings.options import MAX_SEED, PERPLEXITY_RANGE, Distance, EmbeddingOptions, ProjectionMethod
from tbdesk.model.pausing import finish
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import view_of

if TYPE_CHECKING:
    from tbdesk.features.embeddings.points import EmbeddedPoints
    from tbdesk.ui.charts.saving import PictureContents


class EmbeddingsPlotter(Plotter):
    panels: Mapping[str, str] = {"embeddings": "embedding"}

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("embeddings; --step and --colour-by apply too").add_argument
        add("--projection", choices=[method.value for method in ProjectionMethod], type=str.lower, help="default: pca")
        add("--dimensions", choices=[2, 3], type=int, help="of the projection; default: 2")
        add("--perplexity", type=pictures.number_between(float, *PERPLEXITY_RANGE), metavar="P", help="default: 30")
        add("--tsne-seed", type=pictures.number_between(int, 0, MAX_SEED), metavar="N", help="default: 0")
        add("--label-by", metavar="COLUMN", help="the column to write beside the points, or none")
        add("--find-points", metavar="TEXT", help="highlight the points whose labels have this text")
        add("--neighbours-of", metavar="POINT", help="highlight the nearest neighbours of a label or a point's number")
        add("--distance", choices=[distance.value for distance in Distance], type=str.lower, help="default: cosine")
        add("--no-sprites", action="store_true", help="draw dots, also where there is a sprite sheet")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return has_embeddings(snapshot) and (panel is not None or not any(run.holds_data for run in snapshot.runs))

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        from tbdesk.features.embeddings.cloud import point_cloud
        from tbdesk.features.embeddings.projecting import StepProjector, UnreadableStep

        flags, options = request.flags, _with_flags(request.view.option("embeddings", EmbeddingOptions), request.flags)
        if (embedding := _embedding_to_draw(request, options.embedding)) is None:
            return None
        step = embedding.at(request.view.step if flags.step is None else flags.step)
        try:
            projected = finish(StepProjector().project(embedding, step, options.projection, lambda text, part: None))
        except UnreadableStep as error:
            raise CommandError(str(error)) from None
        if projected.tsne_failure:
            raise CommandError(projected.tsne_failure)
        cloud = finish(point_cloud(projected, _with_columns(options, flags, projected.points)))
        pictures.start_qt()
        from tbdesk.features.embeddings.ui.scene import CloudScene, cloud_figure
        from tbdesk.features.embeddings.ui.sprites import read_sprites
        from tbdesk.ui.charts.saving import PictureContents, SavedChart

        sheet = step.sprites if options.shows_sprites else None
        sprites = read_sprites(sheet, len(projected.points.vectors)) if sheet else None
        scene = CloudScene(cloud, sprites, has_legend=flags.legend != LegendPlace.NONE)
        self.problems = scene.problems
        figure = cloud_figure(embedding.name, scene, len(embedding.steps) > 1)
        return PictureContents([SavedChart(lambda: figure, view_of(request.panel_view, embedding.name))])


def _embedding_to_draw(request: PlotRequest, stored_name: str) -> Embedding | None:
    in_runs = [embedding for embedding in embeddings_in(request.snapshot) if request.matches_runs(embedding.run)]
    if not in_runs:
        return None
    matching = [embedding for embedding in in_runs if request.matches_tags(embedding.tag)]
    if not matching:
        tags = ", ".join(dict.fromkeys(embedding.tag for embedding in in_runs))
        raise CommandError(f"no embedding matches --tags; the tags are: {tags}")
    embedding = chosen_embedding(matching, stored_name)
    if len(matching) > 1 and embedding.name != stored_name:
        warn(f"drawing {embedding.name}, one of {len(matching):,} embeddings; use --runs or --tags to choose another")
    return embedding


def _with_flags(options: EmbeddingOptions, flags: argparse.Namespace) -> EmbeddingOptions:
    stored = options.projection
    projection = replace(
        stored,
        method=ProjectionMethod(flags.projection or stored.method),
        dimensions=flags.dimensions or stored.dimensions,
        perplexity=flags.perplexity or stored.perplexity,
        seed=stored.seed if flags.tsne_seed is None else flags.tsne_seed,
    )
    if flags.find_points is not None:
        options = replace(options, search=flags.find_points, point=None)
    return replace(
        options,
        projection=projection,
        distance=Distance(flags.distance or options.distance),
        shows_sprites=options.shows_sprites and not flags.no_sprites,
    )


def _with_columns(options: EmbeddingOptions, flags: argparse.Namespace, points: "EmbeddedPoints") -> EmbeddingOptions:
    if flags.colour_by is not None:
        options = replace(options, colour_by=_column(flags.colour_by, points))
    if flags.label_by is not None:
        options = replace(options, label_by=_column(flags.label_by, points))
    if flags.neighbours_of is not None:
        options = replace(options, point=_point(flags.neighbours_of, points))
    return options


def _column(name: str, points: "EmbeddedPoints") -> str:
    for column in sorted(points.labels, key=lambda column: column != name):
        if column.lower() == name.lower():
            return column
    if name.lower() in ("", "none"):
        return ""
    raise CommandError(f"the embedding has no column “{name}”; its columns are: {', '.join(points.labels) or 'none'}")


def _point(name: str, points: "EmbeddedPoints") -> int:
    """A number always counts the points, even if it is a label too."""
    if name.isascii() and name.isdigit() and len(name) < 10 and int(name) < len(points.vectors):
        return int(name)
    for column in points.labels.values():
        if name in column:
            return column.index(name)
    raise CommandError(f"no point has the label “{name}”; the points' numbers are 0 to {len(points.vectors) - 1}")
